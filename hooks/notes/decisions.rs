//! Decisions pass from note to note, word for word, until one is retired by name.

use super::document::{Document, INHERITED};
use super::secrets::redact;
use crate::session::inherited::Decision;
use crate::text::markdown;
use pulldown_cmark::{Event, Tag};
use std::collections::HashSet;

/// Every decision that a note holds, the oldest first.
pub fn in_force(note: &Document) -> Vec<Decision> {
    let mut all = entries(note.section_text(INHERITED));
    all.extend(authored(note));
    let mut seen = std::collections::HashSet::new();
    all.retain(|decision| seen.insert(decision.wording()));
    all
}

/// To reject something is a decision too, and the one that a later session is likeliest to undo.
fn authored(note: &Document) -> Vec<Decision> {
    let rejections = entries(note.section_text("Rejected"))
        .into_iter()
        .map(|entry| Decision(format!("Rejected: {}", entry.0)));
    entries(note.section_text("Decisions")).into_iter().chain(rejections).collect()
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
    let text = draft.authored();
    let names = text.lines().flat_map(retired_names).map(str::to_owned);
    let known: HashSet<String> = inherited.iter().map(Decision::name).collect();
    let (retired, unknown): (Vec<String>, _) = names.partition(|name| known.contains(name));
    let gone: HashSet<&String> = retired.iter().collect();
    let own: HashSet<String> = authored(draft).iter().map(Decision::wording).collect();
    let is_carried =
        |decision: &&Decision| !gone.contains(&decision.name()) && !own.contains(&decision.wording());
    Carried { decisions: inherited.iter().filter(is_carried).cloned().collect(), retired, unknown }
}

/// `[D-1a2b3c] text`, as an entry of a list.
pub fn labelled(decision: &Decision) -> String {
    let gap = if decision.0.starts_with(['`', '~', '>']) && decision.0.contains('\n') { '\n' } else { ' ' };
    format!("[{}]{gap}{}", decision.name(), decision.0)
}

/// The names on a line that starts `Retired: D-1a2b3c`. One in its reason, such as `replaced by D-…`,
/// is not retired, and a line with no name is an ordinary decision.
fn retired_names(line: &str) -> Vec<&str> {
    let mut words = line
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .filter(|word| word.contains(char::is_alphabetic) && *word != "and");
    let retires =
        words.next().is_some_and(|word| ["retired", "retire"].contains(&word.to_ascii_lowercase().as_str()));
    words.take_while(|word| retires && is_name(word)).collect()
}

fn is_name(word: &str) -> bool {
    word.strip_prefix("D-").is_some_and(|hex| hex.len() == 6 && hex.bytes().all(|b| b.is_ascii_hexdigit()))
}

/// Each top-level list entry or paragraph. A code block or quote belongs to the entry before it, and
/// a subheading to each entry under it.
fn entries(section: &str) -> Vec<Decision> {
    let mut found: Vec<(&str, String)> = Vec::new();
    let mut subheading = "";
    for (depth, event, range) in markdown::events(section) {
        let source = section[range].trim_end();
        match (depth, event) {
            (1, Event::Start(Tag::Item)) => {
                let (marker, rest) = source.trim_start().split_once(char::is_whitespace).unwrap_or_default();
                let dedent = |line: &'_ str| {
                    line[line.bytes().take(marker.len() + 1).take_while(|&b| b == b' ').count()..].to_owned()
                };
                found.push((subheading, rest.lines().map(dedent).collect::<Vec<_>>().join("\n")));
            }
            (0, Event::Start(Tag::Heading { .. })) if source.starts_with('#') => {
                subheading = source.trim_matches(['#', ':', ' '])
            }
            // With a `---` rule straight under it, a paragraph is a heading to Markdown.
            (0, Event::Start(Tag::Heading { .. })) => {
                found.push((subheading, source.trim_end_matches(['-', '=']).to_owned()))
            }
            (0, Event::Start(Tag::Paragraph)) => found.push((subheading, source.to_owned())),
            (0, Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_))) => match found.last_mut() {
                Some((_, last)) => last.extend(["\n\n", source]),
                None => found.push((subheading, source.to_owned())),
            },
            _ => {}
        }
    }
    found.into_iter().filter_map(|(subheading, entry)| decision(subheading, &entry)).collect()
}

fn decision(subheading: &str, entry: &str) -> Option<Decision> {
    let text = entry.lines().take_while(|line| retired_names(line).is_empty()).collect::<Vec<_>>().join("\n");
    let label =
        text.strip_prefix('[').and_then(|rest| rest.split_once(']')).filter(|(name, _)| is_name(name));
    let decision = Decision(redact(label.map_or(text.as_str(), |(_, rest)| rest).trim()));
    let says_nothing =
        ["", "none", "n/a", "none yet", "none new", "none so far", "nothing", "nothing new", "nothing yet"]
            .contains(&decision.wording().trim_matches(['*', '_', '(', ')', '`', '.']));
    match subheading {
        _ if says_nothing => None,
        "" => Some(decision),
        _ => Some(Decision(format!("{subheading}: {}", decision.0))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decision_survives_being_written_out_and_read_again() {
        let first = entries(
            "1. Use SQLite,\n   not Postgres.\n   - one file\n\n```sh\nmake db\n```\n\nKeep `v1`.\n\n- \
             none\n- Retired: D-123abc, why\n- Retired users keep their data.\n",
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
    fn a_subheading_stays_with_its_decisions_and_retiring_an_api_is_a_decision() {
        assert_eq!(
            entries("- Retire: the v1 API.\n### On Windows\n- No symlinks."),
            ["Retire: the v1 API.", "On Windows: No symlinks."].map(|text| Decision(text.into()))
        );
    }

    #[test]
    fn a_rejection_is_carried_unless_the_author_repeats_it() {
        let inherited =
            in_force(&Document::parse("## Decisions\nnone\n## Rejected\n- xlsx\n- pandas".into()));
        let carried = carry(&inherited, &Document::parse("## Rejected\n- pandas".into()));
        assert_eq!(carried.decisions, [Decision("Rejected: xlsx".into())]);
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
