use seongbun_runtime::Channel;

fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-gold-builder", |env, server| {
        let has_normalizer = env.settings.network.peers.contains_key("normalizer");
        let normalizer = has_normalizer
            .then(|| Channel::to_peer("normalizer", &env.settings))
            .transpose()?;
        seongbun_gold_builder::register_with(&seongbun_lake::Lake::new(env), server, normalizer);
        Ok(())
    })
}
