//! The command line.

fn main() -> std::process::ExitCode {
    handoff::run_command()
}
