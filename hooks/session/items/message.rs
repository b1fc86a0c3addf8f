//! Reads a message that may be an item: its id, and its questions.

use crate::session::ids::ItemId;
use crate::session::role::answers_to;

/// An id counts only this near the top; further down it is a mention.
const OPENING_LINES: usize = 3;
/// Starts the line of a path item that gives the note's path.
pub const PATH_LABEL: &str = "Note: ";
/// Markdown that may stand before the first word of a line.
pub(super) const DECORATION: [char; 8] = ['*', '_', '#', '`', '[', '-', ' ', '\t'];

#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    Report,
    /// One question, with no number.
    Plain,
    Numbered(Vec<u32>),
}

/// The `<sender>` and `<n>` of the id that opens a message from the session registered as `name`.
/// An id alone on its line goes before one that starts a line, and that before a mention.
pub fn opening_id<'a>(message: &str, name: &'a str) -> Option<(&'a str, u64)> {
    let senders = || name.match_indices('-').map(|(at, _)| &name[..at]).chain([name]).rev();
    let mut found = Vec::new();
    for line in message.lines().filter(|line| !line.trim().is_empty()).take(OPENING_LINES) {
        for (sender, (start, end)) in
            senders().flat_map(|sender| ids_of(line, sender).map(move |span| (sender, span)))
        {
            // `planner-7` looks like an id, but in a message from `planner-7` it is the name.
            let is_the_name = name
                .strip_prefix(&line[start..end])
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
            if is_the_name {
                continue;
            }
            let Ok(number) = line[start + sender.len() + 1..end].parse() else { continue };
            let [words_before, words_after] =
                [&line[..start], &line[end..]].map(|side| side.contains(char::is_alphanumeric));
            found.push(((words_before, words_after && !words_before), sender, number));
        }
    }
    found.into_iter().min_by_key(|(rank, ..)| *rank).map(|(_, sender, number)| (sender, number))
}

/// The sender's note that an item names, also where the model worded the item itself.
pub fn note_in_item(text: &str) -> Option<&str> {
    let labelled = text.lines().filter_map(|line| line.strip_prefix(PATH_LABEL));
    let words = text.split([' ', '\n', '`']).map(|word| word.trim_end_matches('.'));
    labelled.chain(words).find(|path| {
        let stem = path
            .strip_suffix(".md")
            .unwrap_or_default()
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
        path.starts_with('/') && (stem.ends_with("-planner") || stem.ends_with("-orchestrator"))
    })
}

/// Where each id of `sender` starts and ends in `line`.
pub(super) fn ids_of<'a>(line: &'a str, sender: &'a str) -> impl Iterator<Item = (usize, usize)> + 'a {
    line.match_indices(sender).filter_map(move |(start, _)| {
        let digits =
            line[start + sender.len()..].strip_prefix('-')?.bytes().take_while(u8::is_ascii_digit).count();
        let end = start + sender.len() + 1 + digits;
        (digits > 0 && !sender.is_empty() && stands_alone(line, start, end)).then_some((start, end))
    })
}

/// Whether `text` names exactly `id`: `x-1` is not in `x-12` or `ax-1`.
pub fn names_id(text: &str, id: &str) -> bool {
    text.match_indices(id).any(|(start, _)| stands_alone(text, start, start + id.len()))
}

fn stands_alone(text: &str, start: usize, end: usize) -> bool {
    fn continues(mut side: impl Iterator<Item = char>) -> bool {
        match side.next() {
            Some('-' | '_') => side.next().is_some_and(|c| c.is_ascii_alphanumeric()),
            next => next.is_some_and(|c| c.is_ascii_alphanumeric()),
        }
    }
    !continues(text[..start].chars().rev()) && !continues(text[end..].chars())
}

/// Whether a message addressed `to` goes to the sender of the item `id`.
pub fn reaches(to: &str, id: &ItemId, sender: &str) -> bool {
    to == sender || id.parts().is_some_and(|(plain, _)| answers_to(to, plain))
}

pub fn kind(message: &str) -> Kind {
    if strip_word(message.trim_start().trim_start_matches(DECORATION), "report")
        .is_some_and(|rest| rest.trim_start_matches('*').starts_with(':'))
    {
        return Kind::Report;
    }
    let entries: Vec<(usize, u32)> =
        prose(message).filter_map(|line| Some((indent(line), *numbered(line)?.0.first()?))).collect();
    let top = entries.iter().map(|&(indent, _)| indent).min().unwrap_or_default();
    let mut numbers: Vec<u32> =
        entries.iter().filter(|&&(indent, _)| indent <= top + 1).map(|&(_, number)| number).collect();
    numbers.sort_unstable();
    numbers.dedup();
    if numbers.is_empty() { Kind::Plain } else { Kind::Numbered(numbers) }
}

pub(super) fn number_range(word: &str) -> Option<Vec<u32>> {
    let number = |text: &str| text.parse::<u32>().ok().filter(|&n| n < 1000 && !text.starts_with('+'));
    let (first, last) = word.split_once(['-', '–']).unwrap_or((word, word));
    Some((number(first)?..=number(last)?).collect())
}

/// Splits `2. text`, `2) text`, `2: text`, `1, 2: text` or `Q2 text`.
pub(super) fn numbered(line: &str) -> Option<(Vec<u32>, &str)> {
    let line = line.trim_start_matches(DECORATION);
    let after_q = line.strip_prefix(['Q', 'q']);
    let line = after_q.unwrap_or(line);
    let label = line
        .find(|c: char| !c.is_ascii_digit() && (after_q.is_some() || !matches!(c, ',' | ' ' | '-')))
        .unwrap_or(line.len());
    let numbers = line[..label]
        .split(',')
        .map(|word| number_range(word.trim_start()))
        .collect::<Option<Vec<_>>>()?
        .concat();
    let rest = line[label..].trim_start_matches('*');
    let rest = rest.strip_prefix(['.', ')', ':']).or(after_q.and(Some(rest)))?.trim_start_matches('*');
    (!numbers.is_empty() && (rest.is_empty() || rest.starts_with(char::is_whitespace)))
        .then(|| (numbers, rest.trim_start()))
}

/// The lines outside code fences.
pub(super) fn prose(message: &str) -> impl Iterator<Item = &str> {
    let mut fenced = false;
    message.lines().filter(move |line| {
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        fenced ^= is_fence;
        !fenced && !is_fence
    })
}

pub(super) fn indent(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.split_at_checked(word.len())
        .filter(|(head, _)| head.eq_ignore_ascii_case(word))
        .map(|(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_must_open_the_message_and_be_the_senders_own() {
        for (message, name, id) in [
            ("planner-m7 asks.\nplanner-m7-3\n1. a", "planner-m7", Some(("planner-m7", 3))),
            ("**planner-m7-3**: a?", "planner-m7-1530", Some(("planner-m7", 3))),
            ("planner-m7-3", "planner-m7-inherited-brook", Some(("planner-m7", 3))),
            ("Follows planner-m7-2.\nplanner-m7-3", "planner-m7", Some(("planner-m7", 3))),
            ("planner-7 asks.\nplanner-7-2", "planner-7-1530", Some(("planner-7", 2))),
            ("After planner-m7-3.\nplanner-m7-4: the export", "planner-m7", Some(("planner-m7", 4))),
            ("planner-7 says hello", "planner-7", None),
            ("planner-m7-3\n1. CSV", "operator-m7", None),
            ("a\nb\nc\nplanner-m7-3", "planner-m7", None),
        ] {
            assert_eq!(opening_id(message, name), id, "{message:?}");
        }
    }

    #[test]
    fn an_id_is_not_found_inside_a_longer_one() {
        assert!(names_id("see (x-1).", "x-1"));
        for text in ["x-12", "ax-1", "a-x-1", "x-1-2"] {
            assert!(!names_id(text, "x-1"), "{text}");
        }
    }

    #[test]
    fn questions_are_the_top_level_numbered_entries() {
        assert_eq!(
            kind("x-1\n1. a\n   1. sub\n   3. sub\n2) b\n```\n4. code\n```\n2.5 GB"),
            Kind::Numbered(vec![1, 2])
        );
        assert_eq!(kind("x-1\nShip it?"), Kind::Plain);
        assert_eq!(kind("Report: done.\nx-1\n1. a"), Kind::Report);
        assert_eq!(kind("Reporting is broken?\nx-1"), Kind::Plain);
    }
}
