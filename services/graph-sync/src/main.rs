fn main() -> std::process::ExitCode {
    seongbun_graph_sync::main()
}
