//! Prints what gh 2.102.0 prints without a terminal, and logs each post that it really made.
//! An argument that holds `FAIL` fails the call, and issue 9 is already closed.

use std::io::Write;

const ISSUES: &str = "https://github.com/acme/app/issues";
const DENIED: &str = "GraphQL: Resource not accessible (createIssue)";

/// Gives a number for a new issue.
fn log(what: &str) -> usize {
    let path = super::home().join("gh.log");
    let mut log = std::fs::OpenOptions::new().append(true).create(true).open(&path).unwrap();
    log.write_all(format!("{what}\n").as_bytes()).unwrap();
    40 + std::fs::read_to_string(path).unwrap().lines().count()
}

pub fn run(arguments: &[String]) -> i32 {
    let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.split('=').next().unwrap()));
    let fails = arguments.iter().any(|word| word.contains("FAIL"));
    let takes_a_value =
        |word: &str| word.starts_with('-') && !word.contains('=') && word != "--silent" && word != "-";
    let is_operand = |&(at, word): &(usize, &String)| {
        !word.starts_with('-') && (at == 0 || !takes_a_value(&arguments[at - 1]))
    };
    let operands: Vec<&str> =
        arguments.iter().enumerate().filter(is_operand).map(|(_, word)| word.as_str()).collect();
    let number = |target: &str| target.rsplit('/').next().unwrap().to_owned();
    match operands[..] {
        _ if has(&["--help"]) => {
            println!("Create an issue on GitHub.\n\nEXAMPLES\n  $ gh issue create --label bug")
        }
        _ if has(&["--web"]) => {}
        ["issue", "edit", target, ..] if fails => {
            eprintln!("failed to update {ISSUES}/{}: {DENIED}\nfailed to update 1 issue", number(target))
        }
        _ if fails => eprintln!("{DENIED}"),
        ["issue", "create" | "new"] => println!("{ISSUES}/{}", log("post")),
        ["issue", "edit", ref targets @ ..] => {
            for target in targets {
                if has(&["-b", "--body", "-F", "--body-file"]) {
                    log("post");
                }
                println!("{ISSUES}/{}", number(target));
            }
        }
        ["issue", "close", "9"] => eprintln!("! Issue acme/app#9 (T) is already closed"),
        ["issue", "close", target] => {
            log("close");
            eprintln!("✓ Closed issue acme/app#{} (T)", number(target));
        }
        ["issue", "list"] => {
            let made = std::fs::read_to_string(super::home().join("gh.log")).unwrap().lines().count();
            (38..=40 + made).rev().for_each(|number| println!("{ISSUES}/{number}"));
        }
        ["issue", "comment", target] => println!("{ISSUES}/{target}#issuecomment-1"),
        ["issue", "view", target] => println!("title:\tT\nnumber:\t{target}\n--\nSee {ISSUES}/2 for more."),
        ["pr", ..] => println!("https://github.com/acme/app/pull/7"),
        ["api", path] => {
            let writes = has(&["-f", "-F", "--input"]) && !has(&["GET"]) && !path.ends_with("comments");
            let issue = match path.ends_with("/issues") {
                true if writes => log("post").to_string(),
                true => "3".into(),
                false if writes && has(&["body", "body.json"]) => (log("post"), number(path)).1,
                false => number(path),
            };
            if has(&["--jq"]) {
                println!("{issue}");
            } else {
                println!(
                    r#"{{"url":"https://api.github.com/repos/acme/app/issues/{issue}","html_url":"{ISSUES}/{issue}","body":"after {ISSUES}/2"}}"#
                );
            }
        }
        _ => {
            eprintln!("unknown command {operands:?}");
            return 1;
        }
    }
    i32::from(fails)
}
