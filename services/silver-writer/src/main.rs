fn main() -> std::process::ExitCode {
    seongbun_silver_writer::main()
}
