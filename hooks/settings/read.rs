//! Walks a TOML file key by key, so that each problem has a line and spoils nothing else.

use super::{Problem, Scope, Settings, keys};
use crate::text::{line_at, one_line};
use std::path::Path;
use toml::de::{DeTable, DeValue};

/// `counters.NAME.KEY` is the deepest setting.
const MOST_DEPTH: usize = 3;
const MOST_PROBLEMS: usize = 20;

impl Settings {
    pub fn read(&mut self, text: &str, file: &Path, scope: Scope) {
        let mut problems = Vec::new();
        match DeTable::parse(text) {
            Ok(table) => {
                let mut entries = Vec::new();
                flatten(table.get_ref(), &[], &mut entries);
                entries.sort_by_key(|(offset, ..)| *offset);
                for (offset, key, value) in entries {
                    match keys::set(self, &key, value, scope) {
                        Ok(()) => self.origins.push((
                            key.join("."),
                            format!("{}, line {}", file.display(), line_at(text, offset)),
                        )),
                        Err(message) => {
                            problems.push((offset, format!("`{}` {message}", one_line(&key.join("."), 60))))
                        }
                    }
                    if problems.len() >= MOST_PROBLEMS {
                        break;
                    }
                }
            }
            Err(error) => problems.push((
                error.span().unwrap_or_default().start,
                format!("{}; the whole file is ignored until this is mended", one_line(error.message(), 200)),
            )),
        }
        self.problems.extend(problems.into_iter().map(|(offset, message)| Problem {
            file: file.into(),
            line: line_at(text, offset),
            message,
        }));
    }
}

fn flatten<'a>(
    table: &'a DeTable,
    above: &[&'a str],
    entries: &mut Vec<(usize, Vec<&'a str>, &'a DeValue<'a>)>,
) {
    for (name, value) in table {
        let key = [above, &[name.get_ref().as_ref()]].concat();
        match value.get_ref() {
            DeValue::Table(inner) if key.len() < MOST_DEPTH => flatten(inner, &key, entries),
            value => entries.push((name.span().start, key, value)),
        }
    }
}
