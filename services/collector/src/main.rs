use seongbun_runtime::Channel;

fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-collector", |env, server| {
        let peer = |name| Channel::to_peer(name, &env.settings);
        let lake = seongbun_lake::Lake::new(env);
        let health =
            seongbun_collector::register(&lake, server, peer("normalizer")?, peer("gold_builder")?);
        let address = env.settings.collector.http;
        server.add_http(health, address.unwrap_or(seongbun_collector::DEFAULT_HTTP));
        Ok(())
    })
}
