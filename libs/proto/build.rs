//! Compiles `proto/` into messages, clients, servers and their JSON form, with no `protoc`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

const GRPC_ONLY: &str = r#"#[cfg(feature = "grpc")]"#;

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new("../../proto");
    println!("cargo::rerun-if-changed={}", root.display());
    let mut files = Vec::new();
    for package in fs::read_dir(root.join("seongbun"))? {
        for file in fs::read_dir(package?.path().join("v1"))? {
            files.push(file?.path());
        }
    }
    files.sort();

    let mut compiler = protox::Compiler::new([root])?;
    compiler
        .include_source_info(true)
        .include_imports(true)
        .open_files(files)?;
    let descriptors = compiler.encode_file_descriptor_set();
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), &descriptors)?;

    tonic_prost_build::configure()
        .btree_map(".")
        .boxed(".seongbun.coordinator.v1.RunBatchResponse.event.summary")
        .build_transport(false)
        .client_mod_attribute(".", GRPC_ONLY)
        .server_mod_attribute(".", GRPC_ONLY)
        .compile_fds(compiler.file_descriptor_set())?;
    // Facts are most of a reply, so each is encoded once. Rust clients rely on the field's type,
    // for which prost has no setting.
    let normalizer = out.join("seongbun.normalizer.v1.rs");
    fs::write(
        &normalizer,
        fs::read_to_string(&normalizer)?.replace("Option<Facts>", "Option<crate::Shared<Facts>>"),
    )?;
    pbjson_build::Builder::new()
        .register_descriptors(&descriptors)?
        .btree_map(["."])
        .preserve_proto_field_names()
        .emit_fields()
        .ignore_unknown_fields()
        .build(&[".seongbun"])?;
    Ok(())
}
