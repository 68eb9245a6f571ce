fn main() -> std::process::ExitCode {
    seongbun_gold_builder::main()
}
