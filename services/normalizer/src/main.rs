fn main() -> std::process::ExitCode {
    seongbun_normalizer::main()
}
