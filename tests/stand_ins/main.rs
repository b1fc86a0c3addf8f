//! Stand-ins for programs that tests cannot use for real. The name it is run under picks one.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod gh;
mod herdr;
#[path = "../support/system.rs"]
mod system;

use serde_json::{Value, json};
use std::path::PathBuf;

fn main() {
    let mut arguments: Vec<String> = std::env::args().collect();
    let name = arguments.remove(0).rsplit('/').next().unwrap().to_owned();
    std::process::exit(match name.as_str() {
        "gh" => gh::run(&arguments),
        "herdr" => herdr::run(&arguments),
        _ => resident(&name, &arguments),
    });
}

fn home() -> PathBuf {
    system::path_variable("HOME").unwrap()
}

/// Any other program, such as `claude`: it writes down how it was started, and stays. The test then
/// plays its hooks.
fn resident(name: &str, arguments: &[String]) -> i32 {
    if arguments == ["--version"] {
        println!("2.1.358 (Claude Code)");
        return 0;
    }
    if home().join("exit-at-once").exists() {
        eprintln!("error: unknown option");
        return 1;
    }
    let record = json!({
        "name": name,
        "pid": std::process::id(),
        "arguments": arguments,
        "env": std::env::vars().map(|(name, value)| (name, Value::from(value))).collect::<serde_json::Map<_, _>>(),
        "cwd": std::env::current_dir().unwrap(),
    });
    println!("{}", std::fs::read_to_string(home().join("screen")).unwrap_or_default());
    let path = home().join(format!("residents/{}.json", std::process::id()));
    if name == "claude" {
        let given_name = arguments.windows(2).find(|pair| pair[0] == "-n").map(|pair| pair[1].as_str());
        let entry = system::client_entry(std::process::id(), given_name, "idle");
        system::write_whole(&home().join(format!(".claude/sessions/{}.json", std::process::id())), &entry);
    }
    system::write_whole(&path, &record);
    while path.exists() {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    0
}
