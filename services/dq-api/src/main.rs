use seongbun_dq_api::Peers;
use seongbun_runtime::Channel;

fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-dq-api", |env, server| {
        let peer = |name| Channel::to_peer(name, &env.settings);
        let peers = Peers {
            collector: peer("collector"),
            coordinator: peer("coordinator"),
            ingest_gate: peer("ingest_gate"),
            normalizer: peer("normalizer"),
        };
        seongbun_dq_api::register(&seongbun_lake::Lake::new(env), server, peers);
        Ok(())
    })
}
