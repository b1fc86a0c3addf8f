//! What an install did, so that an upgrade or an uninstall can undo exactly that.

use crate::harness::Added;
use crate::os::file::{self, MIB, PRIVATE};
use crate::say::install as say;
use crate::store::Paths;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    format: u32,
    pub settings: Option<SettingsEdit>,
    /// Where each foreign skill of one of our names was moved.
    pub displaced_skills: BTreeMap<String, PathBuf>,
    /// The digest of each `SKILL.md` as we wrote it, to tell whether the user has edited it.
    pub skills: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SettingsEdit {
    /// The settings file without our entries. `None` if there was no such file.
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
        let receipt: Self = serde_json::from_slice(&bytes).with_context(|| say::receipt_damaged(&path))?;
        ensure!(receipt.format <= FORMAT, say::receipt_too_new(&path));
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
