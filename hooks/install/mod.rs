//! Installs into the client's folder, takes itself out again, and checks that it works.

pub mod doctor;
pub mod entries;
mod receipt;
mod skills;
pub mod splice;

use crate::host::file::{self, MIB, PRIVATE};
use crate::host::lock;
use crate::host::paths::{self, Paths};
use crate::text::digest;
use anyhow::{Context, Result};
use chrono::Local;
use entries::Entries;
use receipt::Receipt;
use std::path::{Path, PathBuf};

const EXECUTABLES: [&str; 4] = ["handoff", "handoff-stop", "handoff-tool", "handoff-session"];
const MOST_SETTINGS: u64 = 8 * MIB;

/// What was done, or with `dry_run` what would be.
#[derive(Debug, Default)]
pub struct Log {
    pub dry_run: bool,
    pub changes: Vec<String>,
    pub remarks: Vec<String>,
}

impl Log {
    fn change(&mut self, what: String, make: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.dry_run {
            make()?;
        }
        self.changes.push(what);
        Ok(())
    }
}

/// The text of `settings.json`, or `None` if there is no such file.
fn read_settings(paths: &Paths) -> Result<Option<String>> {
    let bytes = file::read(&paths.client_settings(), MOST_SETTINGS)?;
    bytes.map(|bytes| String::from_utf8(bytes).ok().context("it is not UTF-8; save it as UTF-8")).transpose()
}

fn refusal(paths: &Paths) -> String {
    format!("nothing was changed: cannot edit {}", paths.client_settings().display())
}

fn link(paths: &Paths) -> PathBuf {
    paths.home.join(".local/bin/handoff")
}

/// A name in the backups folder that is not taken.
fn backup_path(paths: &Paths, name: &str) -> PathBuf {
    let stem = format!("{name}.{}", Local::now().format("%Y%m%d-%H%M%S"));
    let numbered = (2..).map(|nth| format!("{stem}-{nth}"));
    [stem.clone()]
        .into_iter()
        .chain(numbered)
        .map(|name| paths.backups().join(name))
        .find(|path| path.symlink_metadata().is_err())
        .unwrap_or_default()
}

fn back_up_settings(paths: &Paths, text: &str) -> Result<()> {
    file::private_dir(&paths.backups())?;
    file::replace(&backup_path(paths, "settings.json"), text.as_bytes(), PRIVATE)
}

pub fn install(paths: &Paths, with_settings: bool, log: &mut Log) -> Result<()> {
    // Planned before the lock too, so that a refusal creates nothing at all.
    let plan = |receipt: &Receipt| {
        if with_settings { plan_settings(paths, receipt).with_context(|| refusal(paths)) } else { Ok(None) }
    };
    plan(&Receipt::read(paths)?)?;
    let _lock = (!log.dry_run)
        .then(|| file::private_dir(&paths.root()).and_then(|()| lock::hold(&paths.root())))
        .transpose()?;
    let mut receipt = Receipt::read(paths)?;

    for name in EXECUTABLES {
        let (source, target) = (paths::executable(name)?, paths.bin().join(name));
        let bytes = file::read(&source, 512 * MIB)?.with_context(|| {
            format!("{} is missing; build all four executables, or run ./install", source.display())
        })?;
        if file::read(&target, 512 * MIB)?.as_ref() != Some(&bytes)
            || crate::host::run::find(&target).is_none()
        {
            // By a rename, so that a hook that is running keeps its old file.
            log.change(format!("write {}", target.display()), || {
                file::private_dir(&paths.bin()).and_then(|()| file::replace_executable(&target, &bytes))
            })?;
        }
    }
    skills::install(paths, &mut receipt, log)?;
    let (link, cli) = (link(paths), paths.bin().join("handoff"));
    if link.symlink_metadata().is_err() {
        let linked = log.change(format!("link {}", link.display()), || {
            file::ordinary_dir(link.parent().unwrap_or(&link))?;
            Ok(std::os::unix::fs::symlink(&cli, &link)?)
        });
        log.remarks.extend(linked.err().map(|error| {
            format!("{} could not be linked ({error:#}); the command is {}.", link.display(), cli.display())
        }));
    } else if !is_our_link(&link, paths) {
        log.remarks.push(format!(
            "{} is something else and was left; the command is {}.",
            link.display(),
            cli.display()
        ));
    }
    if let Some((old, new, settings)) = plan(&receipt)? {
        receipt.settings = Some(settings);
        log.change(
            format!("add the hooks and permission rules to {}", paths.client_settings().display()),
            || {
                old.map_or(Ok(()), |old| back_up_settings(paths, &old))?;
                // The receipt goes first: one that claims too much is harmless, one that claims too little is not.
                receipt.write(paths)?;
                file::replace(&paths.client_settings(), new.as_bytes(), PRIVATE).context(
                    "the hooks are not active; `handoff install --no-settings` prints the entries to add \
                     yourself",
                )
            },
        )?;
    }
    Ok(())
}

/// The file's text now, its text with our entries, and the record of that; `None` if they are in place.
fn plan_settings(
    paths: &Paths,
    receipt: &Receipt,
) -> Result<Option<(Option<String>, String, receipt::Settings)>> {
    let (mut entries, old) = (Entries::new(paths), read_settings(paths)?);
    let known = receipt.settings.clone().unwrap_or_default();
    let text = old.as_deref().unwrap_or_default();
    if entries.missing(text)?.is_empty()
        && !entries.wants_status_line(text)?
        && known.added.rules.iter().all(|rule| entries::rules().contains(rule))
    {
        return Ok(None);
    }
    entries.keep_status_line_options(text)?;
    let original = without_ours(old.as_deref(), &known)?;
    let (new, added) = entries.add(original.as_deref().unwrap_or_default())?;
    Ok(Some((old, new.clone(), receipt::Settings { original, installed: digest(new.as_bytes()), added })))
}

/// The original bytes if nothing else has changed, and else the text less our own entries.
fn without_ours(text: Option<&str>, known: &receipt::Settings) -> Result<Option<String>> {
    match text {
        Some(text) if digest(text.as_bytes()) == known.installed => Ok(known.original.clone()),
        _ => text.map(|text| entries::remove(text, &known.added)).transpose(),
    }
}

fn is_our_link(link: &Path, paths: &Paths) -> bool {
    link.read_link().is_ok_and(|target| target == paths.bin().join("handoff"))
}

pub fn uninstall(paths: &Paths, purge: bool, log: &mut Log) -> Result<()> {
    let _lock = (!log.dry_run && paths.root().is_dir()).then(|| lock::hold(&paths.root())).transpose()?;
    let receipt = Receipt::read(paths)?;
    let old = read_settings(paths).with_context(|| refusal(paths))?;
    let new = without_ours(old.as_deref(), &receipt.settings.clone().unwrap_or_default())
        .with_context(|| refusal(paths))?;
    if let Some(old) = old.filter(|old| Some(old) != new.as_ref()) {
        let settings = paths.client_settings();
        log.change(format!("take the hooks and permission rules out of {}", settings.display()), || {
            back_up_settings(paths, &old)?;
            new.map_or_else(
                || file::remove(&file::resolve(&settings)?),
                |new| file::replace(&settings, new.as_bytes(), PRIVATE),
            )
        })?;
    }
    skills::uninstall(paths, &receipt, log)?;
    let mut ours = vec![paths.bin(), paths.launches(), Receipt::path(paths)];
    ours.extend(Some(link(paths)).filter(|link| is_our_link(link, paths)));
    if purge {
        ours.extend([
            paths.sessions(),
            paths.clients(),
            paths.panes(),
            paths.faults(),
            paths.older_faults(),
            paths.prune_stamp(),
        ]);
    } else if paths.sessions().exists() {
        log.remarks.push(format!(
            "The ledgers stay in {}; --purge takes them too. Notes always stay.",
            paths.sessions().display()
        ));
    }
    ours.iter()
        .filter(|path| path.symlink_metadata().is_ok())
        .try_for_each(|path| log.change(format!("remove {}", path.display()), || file::remove(path)))
}
