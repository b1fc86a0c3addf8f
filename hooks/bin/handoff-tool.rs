//! The hook for tool calls.
//!
//! It runs far more often than the others. With glibc, Rust's own start-up reads `/proc/self/maps` to find the
//! stack, which would be a tenth of this hook's time, so there the C library calls our `main` directly.
#![cfg_attr(target_env = "gnu", no_main)]

#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "with `no_main`, nothing else has this name")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    // Rust's start-up would have seen to it that a write to a closed pipe is an error, and does not kill us.
    let unread_flag = std::sync::Arc::new(false.into());
    let _ = signal_hook::flag::register(signal_hook::consts::SIGPIPE, unread_flag);
    handoff::run_hook("handoff-tool");
    0
}

#[cfg(not(target_env = "gnu"))]
fn main() {
    handoff::run_hook("handoff-tool");
}
