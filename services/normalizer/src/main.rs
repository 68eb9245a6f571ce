fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-normalizer", |env, server| {
        seongbun_normalizer::register(&seongbun_lake::Lake::new(env), server);
        server.offer_http(([127, 0, 0, 1], 8001).into());
        Ok(())
    })
}
