fn main() -> std::process::ExitCode {
    seongbun_dq_api::main()
}
