fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-gold-builder", |env, server| {
        seongbun_gold_builder::register(&seongbun_lake::Lake::new(env), server);
        Ok(())
    })
}
