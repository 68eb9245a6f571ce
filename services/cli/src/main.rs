fn main() -> std::process::ExitCode {
    seongbun_cli::main()
}
