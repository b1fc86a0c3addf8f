//! Links the unwinder into the executables on Linux. Loading `libgcc_s.so` at every tool call would
//! otherwise cost more than a hook's own work.

#[expect(clippy::disallowed_methods, reason = "cargo describes the target in the environment")]
fn main() {
    let target = |key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    println!("cargo::rerun-if-changed=hooks/build.rs");
}
