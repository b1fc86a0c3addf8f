//! What git says about a folder. Outside a repository, or with no git, every answer is empty.

use super::run::run;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(10);

pub struct Repository {
    pub root: PathBuf,
}

fn git(folder: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(super::run::find("git")?);
    // A repository's own config could otherwise run a monitor or a signature checker.
    command.args([
        "--no-optional-locks",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "log.showSignature=false",
        "-c",
        "core.quotePath=false",
    ]);
    let ran = run(command.args(arguments).current_dir(folder), "", LIMIT).ok()?;
    ran.succeeded.then(|| ran.stdout.trim_end_matches('\n').to_owned())
}

impl Repository {
    pub fn containing(folder: &Path) -> Option<Self> {
        git(folder, &["rev-parse", "--show-toplevel"]).map(|root| Self { root: root.into() })
    }

    fn ask(&self, arguments: &[&str]) -> Option<String> {
        git(&self.root, arguments)
    }

    fn lines(&self, arguments: &[&str]) -> Vec<String> {
        self.ask(arguments).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// `None` on a detached HEAD.
    pub fn branch(&self) -> Option<String> {
        self.ask(&["symbolic-ref", "--quiet", "--short", "HEAD"])
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<String> {
        self.ask(&["rev-parse", "--quiet", "--verify", "--short", "HEAD"])
    }

    /// The lines of `git status --porcelain`, apart from those about the folder `except`.
    pub fn uncommitted(&self, except: &Path) -> Vec<String> {
        self.lines(&["status", "--porcelain", "--", &format!(":(exclude){}", except.display())])
    }

    pub fn diff_summary(&self) -> Option<String> {
        self.ask(&["diff", "--shortstat", "--no-ext-diff", "HEAD"]).filter(|summary| !summary.is_empty())
    }

    /// The commits that only HEAD has and the count that only `hash` has, or `None` for a hash
    /// that is not one of this repository.
    pub fn divergence(&self, hash: &str) -> Option<(Vec<String>, usize)> {
        if !is_hash(hash) {
            return None;
        }
        let lost = self.ask(&["rev-list", "--count", &format!("HEAD..{hash}"), "--"])?.parse().ok()?;
        Some((self.lines(&["log", "--format=%h %s", &format!("{hash}..HEAD"), "--"]), lost))
    }

    /// Whether `file`, relative to the root, was in commit `hash`.
    pub fn had_file(&self, hash: &str, file: &str) -> bool {
        is_hash(hash) && self.ask(&["cat-file", "-e", &format!("{hash}:{file}")]).is_some()
    }

    pub fn ignores(&self, path: &Path) -> bool {
        self.ask(&["check-ignore", "--quiet", "--", &path.to_string_lossy()]).is_some()
    }

    /// Shared by all worktrees of one repository.
    pub fn common_dir(&self) -> Option<PathBuf> {
        self.root.join(self.ask(&["rev-parse", "--git-common-dir"])?).canonicalize().ok()
    }

    /// The worktree that holds `folder`, if it is one of this repository.
    pub fn sibling(&self, folder: &Path) -> Option<Self> {
        Self::containing(folder)
            .filter(|other| other.root != self.root && other.common_dir() == self.common_dir())
    }
}

/// A hash comes from a note, so anything else could be a flag.
fn is_hash(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}
