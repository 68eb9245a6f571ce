fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-ingest-gate", |env, server| {
        seongbun_ingest_gate::register(&seongbun_lake::Lake::new(env), server);
        Ok(())
    })
}
