fn main() -> std::process::ExitCode {
    seongbun_collector::main()
}
