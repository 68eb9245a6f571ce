//! Compiles in every file of `data/lists`, so that a new list is a new file and nothing else.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../data/lists");
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut paths: Vec<PathBuf> = fs::read_dir(&folder)?
        .map(|file| Ok(file?.path()))
        .collect::<std::io::Result<_>>()?;
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "toml")
    });
    paths.sort();

    let mut source = String::from("&[\n");
    for path in paths {
        let id = path.file_stem().unwrap_or_default();
        writeln!(source, "    ({id:?}, include_str!({path:?})),")?;
    }
    source.push(']');
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("lists.rs"),
        source,
    )?)
}
