//! Searches what was said in transcripts.

use super::rows::{Row, Speaker, each_line};
use crate::text::one_line;
use crate::wire::mend_json;
use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;
use std::cmp::Reverse;
use std::path::Path;

const MOST_WORDS: usize = 32;
const EXCERPT: usize = 320;
/// Of the excerpt, how much comes before the first word found.
const LEAD_IN: usize = 100;

#[derive(Debug, Serialize)]
pub struct Excerpt {
    pub session: String,
    pub at: Option<DateTime<Utc>>,
    pub speaker: String,
    pub text: String,
    /// How many of the words it has.
    pub words: usize,
}

pub struct Search {
    words: Vec<String>,
    /// Finds each word in a row's raw bytes, so that most rows are never parsed.
    sieves: Vec<Regex>,
    most: usize,
    /// The best so far: most words first, then the newest.
    pub found: Vec<Excerpt>,
    /// How many messages have as many words as the best.
    pub matches: usize,
}

impl Search {
    pub fn new(query: &str, most: usize) -> Result<Self> {
        let words: Vec<String> = query.split_whitespace().map(str::to_lowercase).collect();
        ensure!((1..=MOST_WORDS).contains(&words.len()), "give 1 to {MOST_WORDS} words to search for");
        let sieve = |word: &String| {
            let spellings = |c: char| {
                let escaped = serde_json::to_string(&c).unwrap_or_default();
                let forms = [
                    escaped[1..escaped.len() - 1].to_owned(),
                    c.to_uppercase().collect(),
                    c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
                ];
                if c.is_ascii_alphanumeric() {
                    c.to_string()
                } else {
                    format!("(?:{})", forms.map(|form| regex::escape(&form)).join("|"))
                }
            };
            RegexBuilder::new(&word.chars().map(spellings).collect::<String>())
                .unicode(false)
                .case_insensitive(true)
                .build()
        };
        Ok(Self {
            sieves: words.iter().map(sieve).collect::<Result<_, _>>()?,
            words,
            most,
            found: Vec::new(),
            matches: 0,
        })
    }

    pub fn scan(&mut self, session: &str, transcript: &Path, redact: impl Fn(&str) -> String) -> Result<()> {
        each_line(transcript, |line| {
            // A message with fewer words than the best is not shown, and half of them is the least.
            let needed = self.found.first().map_or(self.words.len().div_ceil(2), |best| best.words);
            if self
                .sieves
                .iter()
                .filter(|sieve| !sieve.is_match(line))
                .nth(self.words.len() - needed)
                .is_some()
            {
                return;
            }
            let line = mend_json(line);
            let Some(row) = Row::parse(&line) else { return };
            let Some((speaker, text)) = row.speech(&row.blocks()) else { return };
            let speaker = match speaker {
                Speaker::User => "user".to_owned(),
                Speaker::Assistant => "assistant".to_owned(),
                Speaker::Summary => "summary".to_owned(),
                Speaker::Peer(name) => name,
                Speaker::Task => return,
            };
            let words = self.places(&text).len();
            if words < needed {
                return;
            }
            if words > needed {
                (self.found, self.matches) = (Vec::new(), 0);
            }
            self.matches += 1;
            let rank = self.found.partition_point(|kept| Reverse(kept.at) < Reverse(row.timestamp));
            if rank < self.most {
                // Redacted before it is cut: half a secret would no longer be known for one.
                let text = self.excerpt(&redact(&text));
                self.found.insert(
                    rank,
                    Excerpt { session: session.into(), at: row.timestamp, speaker, text, words },
                );
                self.found.truncate(self.most);
            }
        })
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// The length of each word that `text` has, and roughly where.
    fn places(&self, text: &str) -> Vec<(usize, usize)> {
        let lower = text.to_lowercase();
        self.words.iter().filter_map(|word| Some((word.len(), lower.find(word)?))).collect()
    }

    /// Around the longest word, which is likely the rarest.
    fn excerpt(&self, text: &str) -> String {
        let at = self.places(text).into_iter().max().map_or(0, |(_, at)| at);
        let start = text.floor_char_boundary(at.saturating_sub(LEAD_IN));
        format!("{}{}", if start > 0 { "…" } else { "" }, one_line(&text[start..], EXCERPT))
    }
}
