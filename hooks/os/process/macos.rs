//! The table of processes on macOS.

use super::Stat;
use std::ffi::OsString;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

fn read(which: ProcessesToUpdate, details: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, details);
    Some(system)
}

fn stat_of(process: &Process) -> Stat {
    Stat {
        name: process.name().to_string_lossy().into_owned(),
        parent: process.parent().map_or(0, Pid::as_u32),
        is_zombie: process.status() == ProcessStatus::Zombie,
        is_suspended: process.status() == ProcessStatus::Stop,
        started: process.start_time(),
    }
}

pub fn stat(pid: u32) -> Option<Stat> {
    let pid = Pid::from_u32(pid);
    read(ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing())?.process(pid).map(stat_of)
}

pub fn all() -> Option<Vec<Stat>> {
    let system = read(ProcessesToUpdate::All, ProcessRefreshKind::nothing())?;
    Some(system.processes().values().map(stat_of).collect::<Vec<_>>()).filter(|all| !all.is_empty())
}

pub fn arguments_and_environment(pid: u32) -> Option<(Vec<String>, Vec<String>)> {
    let details = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
    let pid = Pid::from_u32(pid);
    let system = read(ProcessesToUpdate::Some(&[pid]), details)?;
    let texts = |all: &[OsString]| all.iter().map(|text| text.to_string_lossy().into_owned()).collect();
    system.process(pid).map(|process| (texts(process.cmd()), texts(process.environ())))
}
