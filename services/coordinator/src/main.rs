use seongbun_coordinator::Peers;
use seongbun_runtime::Channel;

fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-coordinator", |env, server| {
        let peers = Peers::new(|name| Channel::to_peer(name, &env.settings))?;
        seongbun_coordinator::register(&seongbun_lake::Lake::new(env), server, peers);
        Ok(())
    })
}
