//! The skills, which are embedded so that an install needs no checkout.

use super::receipt::Receipt;
use super::{Log, backup_path};
use crate::harness::Installer;
use crate::os::file::{self, MIB, ORDINARY};
use crate::say::install as say;
use crate::store::Paths;
use crate::text::digest;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

/// The templates are not installed: the CLI prints them, since reading a file beside a skill asks
/// for permission.
pub const SKILLS: [(&str, &str); 3] = [
    ("handoff", include_str!("../../skill/handoff/SKILL.md")),
    ("handoff-panes", include_str!("../../skill/handoff-panes/SKILL.md")),
    ("handoff-dispatch", include_str!("../../skill/handoff-dispatch/SKILL.md")),
];

pub fn installed_text(folder: &Path) -> Option<Vec<u8>> {
    file::read(&folder.join("SKILL.md"), MIB).ok()?
}

/// Whether the folder holds nothing but what this or an earlier release wrote.
fn is_untouched(folder: &Path, name: &str, text: &str, receipt: &Receipt) -> bool {
    let is_ours = |path: &PathBuf| match path.ends_with("SKILL.md") {
        true => installed_text(folder).is_some_and(|found| {
            found == text.as_bytes() || receipt.skills.get(name) == Some(&digest(&found))
        }),
        false => file::stem(path).starts_with(".handoff-"),
    };
    !folder.is_symlink() && file::list(folder).is_ok_and(|entries| entries.iter().all(is_ours))
}

/// The backup is kept outside the skills folder, since the client would load it from there.
fn move_aside(paths: &Paths, folder: &Path, backup: &Path, log: &mut Log) -> Result<()> {
    log.change(say::move_aside(folder, backup), || {
        file::private_dir(&paths.backups()).and_then(|()| rename(folder, backup))
    })
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    std::fs::rename(from, to).with_context(|| say::cannot_move(from, to))
}

pub fn install(paths: &Paths, agent: &dyn Installer, receipt: &mut Receipt, log: &mut Log) -> Result<()> {
    for (name, text) in SKILLS {
        let folder = agent.skills_folder().join(name);
        if installed_text(&folder).is_some_and(|found| found == text.as_bytes()) {
            continue;
        }
        if !is_untouched(&folder, name, text, receipt) {
            let backup = backup_path(paths, &format!("skill-{name}"));
            if !receipt.skills.contains_key(name) && !log.dry_run {
                receipt.displaced_skills.insert(name.into(), backup.clone());
                receipt.write(paths)?;
            }
            move_aside(paths, &folder, &backup, log)?;
        }
        receipt.skills.insert(name.into(), digest(text.as_bytes()));
        let path = folder.join("SKILL.md");
        log.change(say::write(&path), || {
            file::ordinary_dir(&folder)?;
            file::replace(&path, text.as_bytes(), ORDINARY)?;
            receipt.write(paths)
        })?;
    }
    Ok(())
}

pub fn uninstall(paths: &Paths, agent: &dyn Installer, receipt: &Receipt, log: &mut Log) -> Result<()> {
    for (name, text) in SKILLS {
        let folder = agent.skills_folder().join(name);
        let mut is_free = folder.symlink_metadata().is_err();
        if !is_free && is_untouched(&folder, name, text, receipt) {
            log.change(say::remove(&folder), || file::remove(&folder))?;
            is_free = true;
        } else if !is_free && receipt.skills.contains_key(name) {
            move_aside(paths, &folder, &backup_path(paths, &format!("skill-{name}-edited")), log)?;
            is_free = true;
        }
        if let Some(backup) =
            receipt.displaced_skills.get(name).filter(|backup| is_free && backup.symlink_metadata().is_ok())
        {
            log.change(say::put_back(&folder), || rename(backup, &folder))?;
        }
    }
    Ok(())
}
