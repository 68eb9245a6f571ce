fn main() -> std::process::ExitCode {
    seongbun_ingest_gate::main()
}
