fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-normalizer", |env, server| {
        seongbun_normalizer::register(&seongbun_lake::Lake::new(env), server);
        Ok(())
    })
}
