//! Links the unwinder into the executables on Linux, so that `libgcc_s.so` is not loaded at every
//! tool call.

#[expect(clippy::disallowed_methods, reason = "cargo describes the target in the environment")]
fn main() {
    let target = |key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    println!("cargo::rerun-if-changed=hooks/build.rs");
}
