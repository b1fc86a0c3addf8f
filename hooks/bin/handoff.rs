//! The command line.

fn main() -> std::process::ExitCode {
    handoff::cli::main()
}
