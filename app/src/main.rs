fn main() -> std::process::ExitCode {
    fluxline::cli::main()
}
