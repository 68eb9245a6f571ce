fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-graph-sync", |env, server| {
        seongbun_graph_sync::register(&seongbun_lake::Lake::new(env), server);
        Ok(())
    })
}
