//! Links the executables for a quick start where the toolchain can, and names this version of the rules.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// `.ci/hot-code` writes this file.
const HOT_CODE: &str = "hooks/hot_code.ld";

/// Each library that rustc asks the linker for, and the static archive that takes its place. The others
/// that it asks for have been a part of `libc.a` since glibc 2.34, and have small archives of their own.
const LIBRARIES: [(&str, &str); 7] = [
    ("c", "libc.a"),
    ("m", "libm.a"),
    ("dl", "libdl.a"),
    ("rt", "librt.a"),
    ("util", "libutil.a"),
    ("pthread", "libpthread.a"),
    ("gcc_s", "libgcc_eh.a"),
];

#[expect(clippy::disallowed_methods, reason = "cargo describes the build in the environment")]
fn var(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_tree(Path::new("hooks/session"), &mut hasher)?;
    println!("cargo::rustc-env=SESSION_SOURCE_HASH={:x}", hasher.finish());
    println!("cargo::rerun-if-changed=hooks/session");

    if var("TARGET") == var("HOST") && var("TARGET").ends_with("-linux-gnu") {
        link_for_a_quick_start(&PathBuf::from(var("OUT_DIR")))?;
    }
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        std::fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries =
        std::fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}

/// Some linkers refuse these arguments, and some make a program that crashes. So each set is tried first.
fn link_for_a_quick_start(out: &Path) -> io::Result<()> {
    let mut sets = vec![static_link(&out.join("static"))?];
    if var("PROFILE") == "release" {
        sets.push(hot_code_together(out)?);
    }
    let mut working = Vec::new();
    for set in sets {
        let more = [working.clone(), set].concat();
        if empty_program_runs(out, &more)? {
            working = more;
        }
    }
    for argument in working {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// A static hook starts about a third faster. The usual way, `-C target-feature=+crt-static`, cannot be
/// set by a package for itself. So the linker is given a folder to search first, in which each library
/// exists only as a static archive. If the system lacks one of them, the link stays dynamic.
fn static_link(folder: &Path) -> io::Result<Vec<String>> {
    std::fs::create_dir_all(folder)?;
    for (library, archive) in LIBRARIES {
        let Some(archive) = find(archive) else { return Ok(Vec::new()) };
        std::fs::write(
            folder.join(format!("lib{library}.a")),
            format!("INPUT(\"{}\")\n", archive.display()),
        )?;
    }
    let mut arguments = vec![format!("-L{}", folder.display())];
    arguments.extend(
        ["-static", "-no-pie", "-Wl,--start-group", "-lgcc_s", "-lgcc", "-lc", "-Wl,--end-group"]
            .map(String::from),
    );
    Ok(arguments)
}

/// An idle hook runs a tenth of the code. Left scattered, that costs a page fault in nearly every part of the
/// file, so a linker script gathers it.
fn hot_code_together(out: &Path) -> io::Result<Vec<String>> {
    println!("cargo::rerun-if-changed={HOT_CODE}");
    // Cargo keeps our output when the checkout is moved, and mends only the paths that lead into `out`.
    let script = out.join("hot_code.ld");
    std::fs::write(&script, std::fs::read(HOT_CODE)?)?;
    Ok(vec![format!("-T{}", script.display())])
}

/// Links a program that does nothing, with the user's linker and flags and with `arguments`, and runs it.
fn empty_program_runs(out: &Path, arguments: &[String]) -> io::Result<bool> {
    std::fs::write(out.join("empty.rs"), "fn main() {}")?;
    let mut rustc = Command::new(var("RUSTC"));
    rustc.arg(out.join("empty.rs")).arg("--out-dir").arg(out);
    rustc.args(var("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    if !var("RUSTC_LINKER").is_empty() {
        rustc.arg(format!("-Clinker={}", var("RUSTC_LINKER")));
    }
    let succeeds = |command: &mut Command| command.output().is_ok_and(|ran| ran.status.success());
    Ok(succeeds(&mut rustc) && succeeds(Command::new(out.join("empty")).current_dir(out)))
}

/// The C compiler prints the name back unchanged if it has no such file.
fn find(archive: &str) -> Option<PathBuf> {
    let printed = Command::new("cc").arg(format!("-print-file-name={archive}")).output().ok()?.stdout;
    let path = PathBuf::from(String::from_utf8(printed).ok()?.trim_end());
    path.is_absolute().then_some(path)
}
