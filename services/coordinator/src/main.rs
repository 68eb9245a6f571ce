fn main() -> std::process::ExitCode {
    seongbun_coordinator::main()
}
