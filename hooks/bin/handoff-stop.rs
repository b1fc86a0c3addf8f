//! The hook for the end of a turn: Stop, StopFailure and Interrupt.

fn main() {
    handoff::on::run("handoff-stop", handoff::on::stop::handle);
}
