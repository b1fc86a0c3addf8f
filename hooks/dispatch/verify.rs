//! Runs a Verify block one command at a time, each with a time limit and its own verdict.

use crate::host::process;
use crate::host::run::{self, poll};
use crate::text::last_lines;
use anyhow::{Context, Result, ensure};
use rustix::process::{Signal, kill_process_group};
use serde::Serialize;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const MOST_LINES: usize = 1000;
const KEPT_BYTES: usize = 4096;
const KEPT_LINES: usize = 10;

/// Each command has its own shell, so that one that hangs or exits costs no other. The folder,
/// variables, functions and `pipefail` pass from one to the next through the file in `$1`.
const WRAPPER: &str = r#"__state=$1 __command=$2; shift 2
[ -f "$__state" ] && . "$__state" 2>/dev/null
__keep() {
  __status=$?; set +eux
  { for __name in $(compgen -v); do
      case $__name in __*|BASH*|_|FUNCNAME|GROUPS|DIRSTACK|LINENO|PIPESTATUS|*RANDOM|SECONDS|EPOCH*|SHLVL|PWD) ;;
        *) declare -p "$__name" ;; esac
    done
    declare -f; shopt -po pipefail; printf 'cd %q\n' "$PWD"; } >"$__state" 2>/dev/null
  exit "$__status"
}
trap __keep EXIT
eval "$__command""#;

#[derive(Debug, Serialize)]
pub struct Check {
    pub command: String,
    pub passed: bool,
    /// `None` if it was killed.
    pub exit: Option<i32>,
    pub timed_out: bool,
    pub seconds: f64,
    pub last_lines: String,
}

fn bash() -> Result<PathBuf> {
    run::find("bash").context("bash is not on PATH, and a Verify block needs it")
}

/// Divides a block into commands. bash itself says where each is complete, without running it, so
/// a continued line, a heredoc or a loop stays whole.
pub fn commands(block: &str) -> Result<Vec<String>> {
    ensure!(
        block.lines().count() <= MOST_LINES,
        "the Verify block has over {MOST_LINES} lines; move them to a script, and call that"
    );
    let bash = bash()?;
    let parses = |script: &str| -> Result<bool> {
        let ran = run::run(
            Command::new(&bash).args(["-O", "extglob", "-n"]).env("LC_ALL", "C"),
            script,
            Duration::from_secs(10),
        )?;
        Ok(ran.succeeded && ran.stderr.is_empty())
    };
    let (mut commands, mut command) = (Vec::new(), String::new());
    for line in block.lines() {
        if command.is_empty() && (line.trim().is_empty() || line.trim_start().starts_with('#')) {
            continue;
        }
        command.extend([line, "\n"]);
        let is_continued = (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
        // Old versions of bash accept an unfinished heredoc in silence; it would swallow the `)`.
        if !is_continued
            && parses(&command)?
            && !(command.contains("<<") && parses(&format!("{command})\n"))?)
        {
            commands.push(std::mem::take(&mut command).trim_end().to_owned());
        }
    }
    commands.extend((!command.is_empty()).then(|| command.trim_end().to_owned()));
    Ok(commands)
}

/// Whatever the commands leave running is killed when this is dropped.
pub struct Runner {
    folder: PathBuf,
    limit: Duration,
    scratch: tempfile::TempDir,
    groups: Vec<u32>,
    interrupted: Arc<AtomicBool>,
}

impl Runner {
    pub fn new(folder: &Path, limit: Duration) -> Result<Self> {
        // The commands are in process groups of their own, which Ctrl-C does not reach.
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM, signal_hook::consts::SIGHUP]
        {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        Ok(Self {
            folder: folder.to_owned(),
            limit,
            scratch: tempfile::tempdir()?,
            groups: Vec::new(),
            interrupted,
        })
    }

    /// `tick` is called with the time so far while the command runs.
    pub fn run(&mut self, command: &str, mut tick: impl FnMut(Duration)) -> Result<Check> {
        let (mut reader, writer) = std::io::pipe()?;
        let mut shell = Command::new(bash()?);
        shell
            .args(["-c", WRAPPER, "verify"])
            .arg(self.scratch.path().join("state"))
            .arg(command)
            .current_dir(&self.folder)
            .process_group(0);
        let mut child = shell
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .context("cannot run bash")?;
        drop(shell);
        self.groups.push(child.id());

        let tail = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&tail);
        let reading = std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(read @ 1..) = reader.read(&mut buffer) {
                let Ok(mut kept) = kept.lock() else { return };
                kept.extend_from_slice(&buffer[read.saturating_sub(KEPT_BYTES)..read]);
                let excess = kept.len().saturating_sub(KEPT_BYTES);
                kept.drain(..excess);
            }
        });
        let start = Instant::now();
        let is_interrupted = || self.interrupted.load(Ordering::Relaxed);
        let ended = poll(self.limit, Duration::from_millis(10), || {
            tick(start.elapsed());
            (is_interrupted() || !matches!(child.try_wait(), Ok(None))).then_some(())
        });
        if ended.is_none() || is_interrupted() {
            kill(child.id());
        }
        let status = child.wait()?;
        ensure!(!is_interrupted(), "interrupted; nothing was recorded");
        // A server that the command left running keeps the pipe open.
        poll(Duration::from_millis(200), Duration::from_millis(2), || reading.is_finished().then_some(()));
        let output = tail.lock().map(|tail| String::from_utf8_lossy(&tail).into_owned()).unwrap_or_default();
        Ok(Check {
            command: command.into(),
            passed: status.success(),
            exit: status.code(),
            timed_out: ended.is_none(),
            seconds: start.elapsed().as_secs_f64(),
            last_lines: last_lines(&without_colour(&output), KEPT_LINES),
        })
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        // A group's id is free for reuse once it is empty, and then a process has that pid again.
        for &group in self.groups.iter().filter(|&&leader| !process::exists(leader)) {
            kill(group);
        }
    }
}

fn kill(group: u32) {
    let _ = process::pid(group).map(|group| kill_process_group(group, Signal::KILL));
}

fn without_colour(output: &str) -> String {
    anstream::adapter::strip_str(output).to_string()
}
