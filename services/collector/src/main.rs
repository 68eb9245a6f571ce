use seongbun_runtime::Channel;

fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-collector", |env, server| {
        let peer = |name| Channel::to_peer(name, &env.settings);
        let lake = seongbun_lake::Lake::new(env);
        let health =
            seongbun_collector::register(&lake, server, peer("normalizer")?, peer("gold_builder")?);
        server.add_http(health, env.settings.collector.http);
        Ok(())
    })
}
