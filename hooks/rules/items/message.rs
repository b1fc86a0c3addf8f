//! Reads the messages that sessions send each other: ids, questions and answers.

use crate::rules::role::answers_to;
use std::collections::BTreeMap;

/// An id counts only this near the top; further down it is a mention.
const OPENING_LINES: usize = 3;
/// Markdown that may stand before the first word of a line.
const DECORATION: [char; 8] = ['*', '_', '#', '`', '[', '-', ' ', '\t'];

#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    Report,
    Questions(Vec<u32>),
}

/// The `<sender>` and `<n>` of the id that opens a message from the session registered as `name`.
pub fn opening_id<'a>(message: &str, name: &'a str) -> Option<(&'a str, u64)> {
    let senders = || name.match_indices('-').map(|(at, _)| &name[..at]).chain([name]).rev();
    let mut first_mention = None;
    for line in message.lines().filter(|line| !line.trim().is_empty()).take(OPENING_LINES) {
        for (sender, (start, end)) in
            senders().flat_map(|sender| ids_of(line, sender).map(move |span| (sender, span)))
        {
            // `planner-7` looks like an id, but in a message from `planner-7` it is the name.
            let is_the_name = name
                .strip_prefix(&line[start..end])
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
            let Some(number) = line[start + sender.len() + 1..end].parse().ok().filter(|_| !is_the_name)
            else {
                continue;
            };
            if line[..start].chars().chain(line[end..].chars()).all(|c| !c.is_alphanumeric()) {
                return Some((sender, number));
            }
            first_mention.get_or_insert((sender, number));
        }
    }
    first_mention
}

fn ids_of<'a>(line: &'a str, sender: &'a str) -> impl Iterator<Item = (usize, usize)> + 'a {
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
pub fn reaches(to: &str, id: &str, sender: &str) -> bool {
    to == sender || id.rsplit_once('-').is_some_and(|(plain, _)| answers_to(to, plain))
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
    Kind::Questions(if numbers.is_empty() { vec![1] } else { numbers })
}

/// What one message says about one item.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub entries: BTreeMap<u32, String>,
    /// The questions marked as still open.
    pub open: Vec<u32>,
    /// It says that something is still open, and gives no number.
    pub rest_open: bool,
    /// Everything it says, which answers an item of one question.
    pub text: String,
}

/// The part of `message` that answers `id`. `known` are all the ids that it might answer: a line
/// that names one of them begins that item's part.
pub fn answer_to(message: &str, id: &str, known: &[&str]) -> Option<Answer> {
    let heads_a_part = |line: &str| numbered(line).is_none() && known.iter().any(|id| names_id(line, id));
    let starts_with_id =
        |line: &str| known.iter().any(|id| line.trim_start_matches(DECORATION).starts_with(id));
    // Where some line starts with an id, an id inside a sentence is only a mention.
    let strict = prose(message).any(|line| heads_a_part(line) && starts_with_id(line));
    let is_head = |line: &str| heads_a_part(line) && (!strict || starts_with_id(line));
    let first_head = prose(message).find(|line| is_head(line));
    let mut ours = names_id(first_head.unwrap_or(message), id);
    let mut part = Vec::new();
    for line in prose(message) {
        ours = if is_head(line) { names_id(line, id) } else { ours };
        if ours {
            part.push(line.split_once(id).filter(|_| is_head(line)).map_or(line, |(before, after)| {
                if open_mark(before).is_some() {
                    line
                } else {
                    after.trim_start_matches(['*', '`', ']', ':', ',', '.', '-', '—', ' '])
                }
            }));
        }
    }
    (!part.is_empty()).then(|| read_answer(&part))
}

fn read_answer(lines: &[&str]) -> Answer {
    let mut answer = Answer { text: lines.join("\n").trim().to_owned(), ..Answer::default() };
    let top = lines
        .iter()
        .filter(|line| numbered(line).is_some())
        .map(|line| indent(line))
        .min()
        .unwrap_or_default();
    let mut current = Vec::new();
    for &line in lines {
        let mut rest = Some(line).filter(|line| indent(line) <= top + 1 && numbered(line).is_some());
        if rest.is_none() {
            answer.add(if open_mark(line).is_some() { &[] } else { &current }, line);
        }
        while let Some((numbers, text)) = rest.and_then(numbered) {
            let end = numbers.last().and_then(|last| next_entry(text, last + 1));
            answer.add(&numbers, &text[..end.unwrap_or(text.len())]);
            (current, rest) = (numbers, end.map(|end| &text[end..]));
        }
    }
    answer.entries.retain(|_, text| !text.is_empty());
    answer
}

impl Answer {
    fn add(&mut self, numbers: &[u32], text: &str) {
        let mark = open_mark(text);
        match mark.map(|(_, listed)| (listed.to_ascii_lowercase(), numbers_in(listed))) {
            Some((listed, _)) if ["none", "nothing", "no "].iter().any(|word| listed.starts_with(word)) => {}
            Some((_, listed)) if !listed.is_empty() => self.open.extend(listed),
            Some(_) if numbers.is_empty() => match numbers_in(text) {
                named if named.is_empty() => self.rest_open = true,
                named => self.open.extend(named),
            },
            Some(_) => self.open.extend(numbers),
            None => {}
        }
        let said = &text[..mark.map_or(text.len(), |(at, _)| at)];
        for &number in numbers {
            let entry = self.entries.entry(number).or_default();
            *entry = format!("{entry}\n{}", said.trim()).trim().to_owned();
        }
    }
}

/// Where `text` says that something is still open, and the rest of that sentence.
fn open_mark(text: &str) -> Option<(usize, &str)> {
    let lower = text.to_ascii_lowercase();
    let (at, mark) = ["still open", "remains open", "stays open"]
        .iter()
        .find_map(|mark| Some((lower.find(mark)?, mark)))?;
    let listed = text[at + mark.len()..].trim_start_matches(['*', ':', ' ']);
    Some((at, listed.split(['(', '\n']).next().unwrap_or_default()))
}

/// The question numbers in `1, Q3 and 5-6`.
fn numbers_in(text: &str) -> Vec<u32> {
    let words =
        text.split([',', ' ', ';', '&']).map(|word| word.trim_matches(['.', '*', ':', '#', 'Q', 'q']));
    words.flat_map(|word| number_range(word).unwrap_or_default()).collect()
}

fn number_range(word: &str) -> Option<Vec<u32>> {
    let number = |text: &str| text.parse::<u32>().ok().filter(|&n| n < 1000 && !text.starts_with('+'));
    let (first, last) = word.split_once(['-', '–']).unwrap_or((word, word));
    Some((number(first)?..=number(last)?).collect())
}

/// Splits `2. text`, `2) text`, `2: text`, `1, 2: text` or `Q2 text`.
fn numbered(line: &str) -> Option<(Vec<u32>, &str)> {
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

/// Where entry `number` begins later on the same line, as in `1. CSV; 2. No`. Only after
/// punctuation: in `1. Use version 2. It is newer` there is no second entry.
fn next_entry(text: &str, number: u32) -> Option<usize> {
    let starts = text.match_indices(['.', ';', ',']).map(|(at, _)| at + 1);
    starts.take(200).find(|&at| {
        text[at..].starts_with(' ') && numbered(&text[at..]).is_some_and(|(numbers, _)| numbers == [number])
    })
}

/// The lines outside code fences.
fn prose(message: &str) -> impl Iterator<Item = &str> {
    let mut fenced = false;
    message.lines().filter(move |line| {
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        fenced ^= is_fence;
        !fenced && !is_fence
    })
}

fn indent(line: &str) -> usize {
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
    use crate::rules::items::Item;

    #[test]
    fn an_id_must_open_the_message_and_be_the_senders_own() {
        for (message, name, id) in [
            ("planner-m7 asks.\nplanner-m7-3\n1. a", "planner-m7", Some(("planner-m7", 3))),
            ("**planner-m7-3**: a?", "planner-m7-1530", Some(("planner-m7", 3))),
            ("planner-m7-3", "planner-m7-inherited-brook", Some(("planner-m7", 3))),
            ("Follows planner-m7-2.\nplanner-m7-3", "planner-m7", Some(("planner-m7", 3))),
            ("planner-7 asks.\nplanner-7-2", "planner-7-1530", Some(("planner-7", 2))),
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
            Kind::Questions(vec![1, 2])
        );
        assert_eq!(kind("x-1\nShip it?"), Kind::Questions(vec![1]));
        assert_eq!(kind("Report: done.\nx-1\n1. a"), Kind::Report);
        assert_eq!(kind("Reporting is broken?\nx-1"), Kind::Questions(vec![1]));
    }

    fn sent(item: &str, message: &str) -> Vec<u32> {
        let item = Item::new("x-1".into(), "x".into(), item.into());
        let answer = answer_to(message, "x-1", &["x-1", "x-2"]).map(|answer| item.answered_by(&answer));
        answer
            .unwrap_or_default()
            .iter()
            .filter(|question| question.is_done())
            .map(|question| question.number)
            .collect()
    }

    #[test]
    fn only_the_questions_that_a_message_answers_are_sent() {
        for (message, expected) in [
            ("x-1\n1. CSV.\n2: no\nQ3 yes", &[1, 2, 3][..]),
            ("x-1\n1. CSV.\nStill open: 2, 3", &[1]),
            ("x-1\n1. CSV.\n2. Probably.\nStill open: 2", &[1]),
            ("x-1\n1. CSV. Still open: 2", &[1]),
            ("x-1\n1. CSV\n2. still open, I will ask", &[1]),
            ("x-1\n1. a\n2. b\n3. c\nStill open: none", &[1, 2, 3]),
            ("x-1: 1. CSV; 2. No.", &[1, 2]),
            ("x-1\n1. Use version 2. It is newer", &[1]),
            ("x-1\n**1.** a\n   2. a sub-step\n3.", &[1]),
            ("x-1\n1-3: yes", &[1, 2, 3]),
            ("x-1\n1. a\nx-2\n2. b\n3. c", &[1]),
            ("x-2\n1. as in x-1\nThat follows x-1.\n2. b", &[]),
            ("x-12\n1. a", &[]),
            ("x-1 all fine", &[]),
        ] {
            assert_eq!(sent("x-1\n1. a\n2. b\n3. c", message), expected, "{message:?}");
        }
    }

    #[test]
    fn one_question_needs_no_number() {
        assert_eq!(sent("x-1 Ship?", "Re x-1: yes"), [1]);
        for open in ["x-1 is still open", "Still open: x-1", "x-1\nStill open: 1"] {
            assert_eq!(sent("x-1 Ship?", open), [0; 0], "{open}");
        }
    }
}
