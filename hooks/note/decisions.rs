//! Decisions pass from note to note, word for word, until one is retired by name.

use super::document::{Document, INHERITED};
use super::secrets::redact;
use crate::markdown;
use crate::rules::heritage::Decision;
use pulldown_cmark::{Event, Tag};

/// Every decision that a note holds, the oldest first.
pub fn standing(note: &Document) -> Vec<Decision> {
    let mut all = entries(note.section_text(INHERITED));
    all.extend(entries(note.section_text("Decisions")));
    let mut seen = std::collections::HashSet::new();
    all.retain(|decision| seen.insert(decision.wording()));
    all
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Carried {
    /// For the tool's section: inherited, not retired, and not repeated by the author.
    pub decisions: Vec<Decision>,
    pub retired: Vec<String>,
    /// Names that the draft retires and no inherited decision has.
    pub unknown: Vec<String>,
}

pub fn carry(inherited: &[Decision], draft: &Document) -> Carried {
    let authored = draft.authored();
    let retirements: Vec<&str> = authored.lines().filter_map(retirement).collect();
    let names: Vec<&str> = retirements.iter().flat_map(|line| retired_names(line)).collect();
    let is_retired = |decision: &Decision| {
        names.contains(&decision.name().as_str())
            || retirements
                .iter()
                .any(|line| Decision(line.trim_matches('"').into()).wording() == decision.wording())
    };
    let own: Vec<String> = entries(draft.section_text("Decisions")).iter().map(Decision::wording).collect();
    Carried {
        decisions: inherited
            .iter()
            .filter(|decision| !is_retired(decision) && !own.contains(&decision.wording()))
            .cloned()
            .collect(),
        retired: inherited.iter().filter(|decision| is_retired(decision)).map(Decision::name).collect(),
        unknown: names
            .iter()
            .filter(|name| !inherited.iter().any(|decision| decision.name() == **name))
            .map(|&name| name.to_owned())
            .collect(),
    }
}

/// `[D-1a2b3c] text`, as an entry of a list.
pub fn labelled(decision: &Decision) -> String {
    let gap = if decision.0.starts_with(['`', '~', '>']) && decision.0.contains('\n') { '\n' } else { ' ' };
    format!("[{}]{gap}{}", decision.name(), decision.0)
}

/// What follows `Retired:` on a line that starts with it.
fn retirement(line: &str) -> Option<&str> {
    let (word, rest) = line.trim_start_matches(['-', '*', '_', ' ']).split_once([':', ' '])?;
    let rest = rest.trim_start_matches(['*', '_', ' ']);
    let is_marked = line.contains(&format!("{word}:")) || retired_names(rest).next().is_some();
    (["retired", "retire"].contains(&word.trim_end_matches('*').to_lowercase().as_str()) && is_marked)
        .then_some(rest)
}

/// The names that open a retirement. One in its reason, such as `replaced by D-…`, is not retired.
fn retired_names(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .filter(|word| !word.is_empty() && *word != "and")
        .take_while(|word| is_name(word))
}

fn is_name(word: &str) -> bool {
    word.strip_prefix("D-").is_some_and(|hex| hex.len() == 6 && hex.bytes().all(|b| b.is_ascii_hexdigit()))
}

/// Each top-level list entry or paragraph. A code block or quote belongs to the entry before it.
fn entries(section: &str) -> Vec<Decision> {
    let mut found: Vec<String> = Vec::new();
    for (depth, event, range) in markdown::events(section) {
        let source = section[range].trim_end();
        match (depth, event) {
            (1, Event::Start(Tag::Item)) => {
                let (marker, rest) = source.trim_start().split_once([' ', '\t']).unwrap_or_default();
                let dedent = |line: &'_ str| {
                    line[line.bytes().take(marker.len() + 1).take_while(|&b| b == b' ').count()..].to_owned()
                };
                found.push(rest.lines().map(dedent).collect::<Vec<_>>().join("\n"));
            }
            (0, Event::Start(Tag::Paragraph)) => found.push(source.to_owned()),
            (0, Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_))) => match found.last_mut() {
                Some(last) => *last = format!("{last}\n\n{source}"),
                None => found.push(source.to_owned()),
            },
            _ => {}
        }
    }
    let decision = |entry: String| {
        // In a list entry, the lines after a retirement are its reason.
        let kept: Vec<&str> = if entry.lines().next().and_then(retirement).is_some() {
            Vec::new()
        } else {
            entry.lines().filter(|line| retirement(line).is_none()).collect()
        };
        let entry = kept.join("\n");
        let label =
            entry.strip_prefix('[').and_then(|rest| rest.split_once(']')).filter(|(name, _)| is_name(name));
        let decision = Decision(redact(label.map_or(entry.as_str(), |(_, rest)| rest).trim()));
        (!["", "none", "n/a", "none yet", "none new", "nothing new"]
            .contains(&decision.wording().trim_matches(['*', '_', '(', ')', '`', '.'])))
        .then_some(decision)
    };
    found.into_iter().filter_map(decision).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decision_survives_being_written_out_and_read_again() {
        let first = entries(
            "1. Use SQLite,\n   not Postgres.\n   - one file\n\n```sh\nmake db\n```\n\nKeep `v1`.\n\n- none\n- Retired: D-123abc, why\n- Retired users keep their data.\n",
        );
        let texts: Vec<&str> = first.iter().map(|decision| decision.0.as_str()).collect();
        assert_eq!(
            texts,
            [
                "Use SQLite,\nnot Postgres.\n- one file\n\n```sh\nmake db\n```",
                "Keep `v1`.",
                "Retired users keep their data."
            ]
        );
        assert_eq!(entries(&markdown::bullets(first.iter().map(labelled))), first);
    }

    #[test]
    fn a_name_in_the_reason_is_not_retired() {
        let [old, new] = ["Use CSV.", "Use JSON."].map(|text| Decision(text.into()));
        let draft =
            Document::parse(format!("## Decisions\n- Retired: {}, replaced by {}\n", old.name(), new.name()));
        assert_eq!(
            carry(&[old.clone(), new.clone()], &draft),
            Carried { decisions: vec![new], retired: vec![old.name()], unknown: vec![] }
        );
    }
}
