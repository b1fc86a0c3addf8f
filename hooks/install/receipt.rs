//! What an install did, so that an upgrade or an uninstall can undo exactly that.

use super::entries::Added;
use crate::host::file::{self, MIB, PRIVATE};
use crate::host::paths::Paths;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    format: u32,
    pub settings: Option<Settings>,
    /// Where each foreign skill of one of our names was moved.
    pub displaced_skills: BTreeMap<String, PathBuf>,
    /// The digest of each `SKILL.md` as we wrote it, to tell whether the user has edited it.
    pub skills: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// `settings.json` without our entries; `None` if there was no such file.
    pub original: Option<String>,
    /// The digest of the file as we left it.
    pub installed: String,
    pub added: Added,
}

impl Receipt {
    pub fn path(paths: &Paths) -> PathBuf {
        paths.root().join("receipt.json")
    }

    pub fn read(paths: &Paths) -> Result<Self> {
        let path = Self::path(paths);
        let Some(bytes) = file::read(&path, 64 * MIB)? else { return Ok(Self::default()) };
        let receipt: Self = serde_json::from_slice(&bytes).with_context(|| {
            format!(
                "{} is damaged; remove it and try again (permission rules will then be left in place)",
                path.display()
            )
        })?;
        ensure!(
            receipt.format <= FORMAT,
            "{} was written by a later release of handoff; use that release",
            path.display()
        );
        Ok(receipt)
    }

    pub fn write(&self, paths: &Paths) -> Result<()> {
        file::replace(
            &Self::path(paths),
            &serde_json::to_vec_pretty(&Self { format: FORMAT, ..self.clone() })?,
            PRIVATE,
        )
    }
}
