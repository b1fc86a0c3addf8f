//! Whether a process lives, and whom it descends from.

use super::run::run;
use crate::session::client::Process;
use rustix::process::{Pid, test_kill_process};
use std::process::Command;
use std::time::Duration;

struct Stat {
    name: String,
    parent: u32,
    zombie: bool,
    stopped: bool,
    started: Option<u64>,
}

fn from_proc(pid: u32) -> Option<Stat> {
    let line = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The program's name comes before the fields, in parentheses, and may hold anything.
    let (start, end) = (memchr::memchr(b'(', &line)?, memchr::memrchr(b')', &line)?);
    let fields: Vec<&str> = str::from_utf8(&line[end + 1..]).ok()?.split_whitespace().collect();
    Some(Stat {
        name: crate::text::decode(line.get(start + 1..end)?).text.into_owned(),
        zombie: *fields.first()? == "Z",
        stopped: *fields.first()? == "T",
        parent: fields.get(1)?.parse().ok()?,
        started: fields.get(19)?.parse().ok(),
    })
}

fn from_ps(pid: u32) -> Option<Stat> {
    let ran = run(
        Command::new("ps").args(["-o", "ppid=", "-o", "stat=", "-p", &pid.to_string()]),
        "",
        Duration::from_secs(2),
    )
    .ok()?;
    let (parent, state) = ran.stdout.trim().split_once(' ')?;
    Some(Stat {
        name: String::new(),
        parent: parent.parse().ok()?,
        zombie: state.trim_start().starts_with('Z'),
        stopped: state.trim_start().starts_with('T'),
        started: None,
    })
}

fn stat(pid: u32) -> Option<Stat> {
    if cfg!(target_os = "linux") { from_proc(pid) } else { from_ps(pid) }
}

/// Adds the start time to a pid. Hooks call this and may not start `ps`, so on a system without `/proc`
/// the time stays unknown.
pub fn identify(pid: u32) -> Process {
    Process { pid, started: from_proc(pid).and_then(|stat| stat.started) }
}

pub fn pid(raw: u32) -> Option<Pid> {
    Pid::from_raw(raw.try_into().ok()?)
}

pub fn is_alive(process: Process) -> bool {
    let exists = pid(process.pid).is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH));
    let is_the_same =
        |stat: Stat| !stat.zombie && process.started.is_none_or(|started| stat.started == Some(started));
    exists && stat(process.pid).is_none_or(is_the_same)
}

/// The nearest process above this one that runs the program `name`.
pub fn ancestor_named(name: &str) -> Option<u32> {
    let with_stat = |pid| Some((pid, stat(pid)?));
    let mut above = std::iter::successors(with_stat(std::os::unix::process::parent_id()), |(_, stat)| {
        with_stat(stat.parent)
    })
    .take(64);
    above.find(|(_, stat)| stat.name == name).map(|(pid, _)| pid)
}

pub fn is_suspended(pid: u32) -> bool {
    stat(pid).is_some_and(|stat| stat.stopped)
}

pub fn exists(pid: u32) -> bool {
    is_alive(Process { pid, started: None })
}

/// Whether anything runs under `parent`. Yes, if that cannot be told.
pub fn has_children(parent: u32) -> bool {
    if !cfg!(target_os = "linux") {
        let ran = run(Command::new("pgrep").args(["-P", &parent.to_string()]), "", Duration::from_secs(2));
        return !ran.is_ok_and(|ran| ran.stdout.is_empty() && ran.stderr.is_empty());
    }
    let Ok(entries) = std::fs::read_dir("/proc") else { return true };
    let mut all = entries.flatten().filter_map(|entry| from_proc(entry.file_name().to_str()?.parse().ok()?));
    all.any(|stat| stat.parent == parent && !stat.zombie)
}

/// The process itself, then its parent, and so on. Empty if it is gone.
pub fn lineage(pid: u32) -> Vec<u32> {
    let with_parent = |pid| Some((pid, stat(pid)?.parent));
    std::iter::successors(with_parent(pid), |&(_, parent)| with_parent(parent))
        .map(|(pid, _)| pid)
        .take(64)
        .collect()
}

/// How a process was started.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// Without the program's own name.
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
}

impl Invocation {
    /// `None` if the process is gone, or the system does not say.
    pub fn of(pid: u32) -> Option<Self> {
        let read = |name: &str| -> Option<Vec<String>> {
            let bytes = std::fs::read(format!("/proc/{pid}/{name}")).ok()?;
            Some(crate::text::decode(&bytes).text.split_terminator('\0').map(str::to_owned).collect())
        };
        let variable =
            |entry: &String| entry.split_once('=').map(|(name, value)| (name.into(), value.into()));
        Some(Self {
            arguments: read("cmdline")?.get(1..)?.to_vec(),
            environment: read("environ")?.iter().filter_map(variable).collect(),
        })
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_pid_is_another_process() {
        let me = identify(std::process::id());
        assert!(is_alive(me));
        assert!(!is_alive(Process { started: Some(me.started.unwrap_or_default() + 1), ..me }));
    }

    #[test]
    #[ignore = "needs ps"]
    fn ps_gives_the_parent_where_there_is_no_proc() {
        assert_eq!(
            from_ps(std::process::id()).map(|stat| stat.parent),
            Some(std::os::unix::process::parent_id())
        );
    }
}
