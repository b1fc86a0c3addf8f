//! The table of processes on Linux.

use super::Stat;
use procfs::process::{Process, all_processes};

fn stat_of(process: Process) -> Option<Stat> {
    let stat = process.stat().ok()?;
    Some(Stat {
        parent: stat.ppid.try_into().ok()?,
        is_zombie: stat.state == 'Z',
        is_suspended: stat.state == 'T',
        started: stat.starttime,
        name: stat.comm,
    })
}

pub fn stat(pid: u32) -> Option<Stat> {
    stat_of(Process::new(pid.try_into().ok()?).ok()?)
}

pub fn all() -> Option<Vec<Stat>> {
    Some(all_processes().ok()?.flatten().filter_map(stat_of).collect())
}

/// The crate would drop an empty argument, and `--tools ''` is a restriction.
pub fn arguments_and_environment(pid: u32) -> Option<(Vec<String>, Vec<String>)> {
    let read = |name: &str| {
        let bytes = std::fs::read(format!("/proc/{pid}/{name}")).ok()?;
        Some(crate::text::decode(&bytes).text.split_terminator('\0').map(str::to_owned).collect())
    };
    read("cmdline").zip(read("environ"))
}
