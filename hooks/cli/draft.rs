//! `handoff draft`.

use super::out::Out;
use crate::scope::Scope;
use crate::session::ids::Slug;
use crate::succession::draft::{self, Instructions};
use anyhow::Result;
use serde_json::json;

pub fn run(scope: &Scope, slug: Option<Slug>, out: &Out) -> Result<()> {
    let Instructions { path, text } = draft::draft(scope, slug)?;
    out.report(&json!({"path": path, "text": text}), || text)
}
