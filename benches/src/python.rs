//! The Python package, which `make bench` installs, against the library and the command.

use std::process::Command;
use std::time::Instant;

use seongbun_label::Matcher;
use seongbun_runtime::{Context, Kind, Result, median, thousands};
use tempfile::TempDir;

use crate::input::Input;
use crate::{matcher, report};

const PYTHON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../.tools/bench/bin/python");
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/python.py");
const LABEL: &str = "정제수, 글리세린, 리날룰";
const COPIES: usize = 10;

/// Its seconds, and what it printed.
fn run(command: &mut Command) -> Result<(f64, String)> {
    let started = Instant::now();
    let output = command.output().context(command.get_program().display())?;
    if !output.status.success() {
        return Err(Kind::Internal.error(String::from_utf8_lossy(&output.stderr)));
    }
    Ok((
        started.elapsed().as_secs_f64(),
        String::from_utf8(output.stdout)?,
    ))
}

pub async fn package(input: &Input) -> Result<()> {
    let home = input.home(None)?;
    let library = Matcher::new(&matcher::dictionary(&home).await?)?;
    let labels = input
        .listings
        .iter()
        .map(matcher::label)
        .map(|label| [label.text, label.title, label.brand]);
    let labels = Vec::from_iter(labels).repeat(COPIES);
    let folder = TempDir::new()?;
    let file = folder.path().join("labels.json");
    std::fs::write(&file, serde_json::to_vec(&labels)?)?;
    let mut rates = Vec::new();
    let mut alone = Vec::new();
    for _ in 0..input.runs {
        let (_, seconds) = run(Command::new(PYTHON).arg(SCRIPT).arg(&file))?;
        rates.push(labels.len() as f64 / seconds.trim().parse::<f64>()?);
        alone.push(input.listings.len() as f64 / matcher::read_all(&library, input));
    }
    let [rate, alone] = [rates, alone].map(median);
    let figures = format!(
        "{} labels a second: {:.2} of the library's {}",
        thousands(rate),
        rate / alone,
        thousands(alone)
    );
    report("normalize_many", figures);

    // Both on the built-in lists.
    let mut command = home.command("seongbun")?;
    command
        .args(["normalize", LABEL, "--home"])
        .arg(folder.path());
    let mut python = Command::new(PYTHON);
    python.args([
        "-c",
        &format!("import seongbun; print(seongbun.normalize({LABEL:?}))"),
    ]);
    let mut of_python = Vec::new();
    let mut of_command = Vec::new();
    for _ in 0..input.runs {
        of_python.push(run(&mut python)?.0);
        of_command.push(run(&mut command)?.0);
    }
    let [python, command] = [of_python, of_command].map(median);
    let figures = format!(
        "{python:.3} s: {:.2} times the command's {command:.3} s",
        python / command
    );
    report("Python, from its start to a first answer", figures);
    Ok(())
}
