use seongbun_runtime::Channel;

fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-silver-writer", |env, server| {
        let normalizer = Channel::to_peer("normalizer", &env.settings)?;
        seongbun_silver_writer::register(&seongbun_lake::Lake::new(env), server, normalizer);
        Ok(())
    })
}
