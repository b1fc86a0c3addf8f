//! Reads a message that may answer items. Where it is unclear, a question stays open.

use super::message::{DECORATION, ids_of, indent, names_id, number_range, numbered, prose};
use crate::session::ids::ItemId;
use std::collections::BTreeMap;

/// What may stand before the id at the head of an item's part, in lower case.
const LEAD_INS: [&str; 9] =
    ["", "re", "on", "for", "item", "answer", "answer to", "answers to", "answers for"];
/// An entry that is only one of these is no answer.
const NON_ANSWERS: [&str; 5] = ["open", "pending", "tbd", "not yet", "waiting"];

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

/// The part of `message` that answers `id`. A line that starts with any of the sender's ids begins that
/// item's part. An id elsewhere is a mention, unless it is the first and the message has no such line.
pub fn answer_to(message: &str, id: &ItemId) -> Option<Answer> {
    let (sender, _) = id.parts()?;
    let id = id.as_str();
    let known: &[&str] =
        &ids_of(message, sender).map(|(start, end)| &message[start..end]).collect::<Vec<_>>();
    let lines: Vec<(&str, Option<Head>)> = prose(message).map(|line| (line, Head::of(line, known))).collect();
    let is_strict = lines.iter().any(|(_, head)| head.as_ref().is_some_and(|head| head.leads));
    let first =
        lines.iter().position(|(_, head)| head.as_ref().is_some_and(|head| head.leads || !is_strict))?;
    let mut ours = lines[first].1.as_ref().is_some_and(|head| head.ids.contains(&id));
    let mut part = Vec::new();
    for (at, (line, head)) in lines.iter().enumerate() {
        let head = head.as_ref().filter(|head| head.leads || at == first);
        ours = head.map_or(ours, |head| head.ids.contains(&id));
        if ours {
            part.push(head.filter(|head| head.leads).map_or(*line, |head| head.rest));
        }
    }
    (!part.is_empty()).then(|| read_answer(&part))
}

/// The first id on a line, with any that are listed straight after it.
struct Head<'a> {
    ids: Vec<&'a str>,
    /// Nothing but a lead-in comes before them.
    leads: bool,
    rest: &'a str,
}

impl<'a> Head<'a> {
    fn of(line: &'a str, known: &[&'a str]) -> Option<Self> {
        let named = known.iter().filter(|id| names_id(line, id));
        let start = named.filter_map(|id| line.find(id)).min()?;
        let lead_in = line[..start].trim_matches(|c: char| !c.is_alphanumeric()).to_ascii_lowercase();
        let mut head =
            Self { ids: Vec::new(), leads: LEAD_INS.contains(&lead_in.as_str()), rest: &line[start..] };
        let mut ahead = head.rest;
        while let Some(id) =
            known.iter().filter(|id| ahead.starts_with(**id) && names_id(line, id)).max_by_key(|id| id.len())
        {
            head.ids.push(id);
            head.rest = &ahead[id.len()..];
            ahead = head.rest.trim_start_matches([',', '&', '*', '`', ' ']).trim_start_matches("and ");
        }
        head.rest = head.rest.trim_start_matches(['*', '`', ']', ':', ',', '.', '-', '—', ' ']);
        Some(head)
    }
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
    /// Takes `text` as said of the questions `numbers`, or of none in particular.
    fn add(&mut self, numbers: &[u32], text: &str) {
        let mark = open_mark(text);
        let clause = text
            .split([',', '.', ';', ':', '(', '—'])
            .next()
            .unwrap_or_default()
            .trim_matches(DECORATION)
            .to_ascii_lowercase();
        match mark.map(|(at, after)| (&text[..at], after)) {
            Some((_, after))
                if ["none", "nothing"]
                    .contains(&after.trim_matches(['.', '*', ' ']).to_ascii_lowercase().as_str()) => {}
            Some((before, after)) => {
                // `Still open: 2, 3`, `Q2 is still open`, or `2. Still open`.
                let listed = [numbers_opening(after), numbers.to_vec(), numbers_opening(before)]
                    .into_iter()
                    .find(|listed| !listed.is_empty());
                self.rest_open |= listed.is_none();
                self.open.extend(listed.unwrap_or_default());
            }
            None if NON_ANSWERS.contains(&clause.as_str()) => self.open.extend(numbers),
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

/// The question numbers that `text` starts with, as in `1, Q3 and 5-6, which need the user`.
fn numbers_opening(text: &str) -> Vec<u32> {
    let text = text.to_ascii_lowercase();
    let words =
        text.split([',', ' ', ';', '&']).filter(|word| !["", "and", "question", "questions"].contains(word));
    words.map_while(|word| number_range(word.trim_matches(['.', '*', ':', '#', 'q']))).flatten().collect()
}

/// Where entry `number` begins later on the same line, as in `1. CSV; 2. No`. Only after
/// punctuation: in `1. Use version 2. It is newer` there is no second entry.
fn next_entry(text: &str, number: u32) -> Option<usize> {
    let starts = text.match_indices(['.', ';', ',']).map(|(at, _)| at + 1);
    starts.take(200).find(|&at| {
        text[at..].starts_with(' ') && numbered(&text[at..]).is_some_and(|(numbers, _)| numbers == [number])
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::session::items::Item;

    fn sent(item: &str, message: &str) -> Vec<u32> {
        let item = Item::new("x-1".into(), "x".into(), item.into());
        let answer = answer_to(message, &item.id).map(|answer| item.answered_by(&answer));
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

    #[test]
    fn a_mention_or_an_acknowledgement_closes_nothing() {
        for (item, message) in [
            ("x-1 Ship?", "x-2 (x-1 comes later)\n1. CSV."),
            ("x-1 Ship?", "Re x-2:\n1. CSV.\nI am waiting on the user for x-1."),
            ("x-1 Ship?", "x-1"),
            ("x-1 Ship?", "x-1\nStill open: no answer from the user yet"),
            ("x-1 Ship?", "x-1\nStill open: #41 must land first"),
            ("x-1\n1. Ship?", "x-1: got it, asking the user now."),
            ("x-1\n1. Ship?", "x-1\n1. Open, the user has not decided."),
            ("x-1\n1. Ship?", "x-1\n1. The user is thinking; still open until 5 pm."),
        ] {
            assert_eq!(sent(item, message), [0; 0], "{message:?}");
        }
        assert_eq!(sent("x-1 Ship?", "x-2 and x-1: approved"), [1]);
        assert_eq!(sent("x-1\n1. How?", "Thanks for x-1.\n1. Open a pull request."), [1]);
    }
}
