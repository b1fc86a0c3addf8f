//! Finds credentials in text. The list is short on purpose: a false alarm blocks a handoff.

use regex::bytes::{Regex, RegexBuilder};
use std::ops::Range;
use std::sync::LazyLock;

/// Where a pattern has a group, the group is the secret.
const PATTERNS: [(&str, &str); 16] = [
    (
        "a private key",
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.*?-----END [A-Z0-9 ]*-----|[A-Za-z0-9+/=\s]*)",
    ),
    ("an Anthropic key", r"\bsk-ant-[A-Za-z0-9_-]{20,}"),
    ("an OpenAI key", r"\bsk-(?:(?:proj|svcacct|admin|or-v1)-[A-Za-z0-9_-]{32,}|[A-Za-z0-9]{32,})"),
    ("a GitHub token", r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,})"),
    ("a GitLab token", r"\bglpat-[A-Za-z0-9_-]{20,}"),
    ("an AWS key", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("an AWS secret", r#"(?i:aws_?secret_?(?:access_?)?key)["']?\s*[:=]\s*["']?([A-Za-z0-9+/]{40})"#),
    (
        "a Slack token",
        r"\b(?:xox[abeprs]|xapp)-[0-9][A-Za-z0-9-]{10,}|hooks\.slack\.com/services/T[A-Za-z0-9/]{30,}",
    ),
    ("a Google key", r"\b(?:AIza[A-Za-z0-9_-]{30,}|ya29\.[A-Za-z0-9_-]{30,}|GOCSPX-[A-Za-z0-9_-]{20,})"),
    ("a Stripe key", r"\b(?:[sr]k_(?:live|test)_|whsec_)[A-Za-z0-9]{16,}"),
    ("an npm token", r"\bnpm_[A-Za-z0-9]{30,}"),
    ("a PyPI token", r"\bpypi-Ag[A-Za-z0-9_-]{30,}"),
    ("a Hugging Face token", r"\bhf_[A-Za-z0-9]{30,}"),
    ("a SendGrid key", r"\bSG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}"),
    ("a DigitalOcean token", r"\bdo[opr]_v1_[a-f0-9]{40,}"),
    ("a JSON web token", r"\beyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{10,}"),
];
/// These forms say little, so the value itself must look random too.
const LOOSE_PATTERNS: [(&str, &str); 4] = [
    ("a password in a URL", r"://[^\s:/@]*:([^\s:/@$<{*]{6,})@"),
    ("a bearer token", r"\b(?i:bearer|authorization: basic) +([A-Za-z0-9._~+/-]{20,})"),
    // A name, then whatever quotes, Markdown or table cell lie between it and its value.
    (
        "a credential",
        concat!(
            r"(?i:secret|token|pass(?:word|wd|phrase)|[_-]pass\b|\bpwd|credentials?",
            r"|(?:api|access|account|app|auth|client|encryption|licen[sc]e|master|private|signing)[ _-]?key)",
            r"(?i:[ _-]?(?:key|base|value|prod|production|staging|live|dev|test|\d+))*",
            r#"["'`*_\]) ]*(?:[:=|]|:=|=>|\bis\b|`)["'`* \t]*([A-Za-z0-9+/_-][A-Za-z0-9+/_!@#$%^&*.~=-]{15,})"#,
        ),
    ),
    (
        "a credential",
        r#"--[a-z-]*(?:password|token|secret|api-key) +["']?([A-Za-z0-9+/_][A-Za-z0-9+/_!@#%^&*.~=-]{15,})"#,
    ),
];

/// Compiled on first use, and without Unicode, which would add 50 ms.
static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |(_, pattern): &(&str, &str)| {
        RegexBuilder::new(pattern).unicode(false).build().expect("the patterns are constant and tested")
    };
    PATTERNS.iter().chain(&LOOSE_PATTERNS).map(compile).collect()
});

/// Each secret's place and kind, in order and not overlapping.
pub fn find(text: &str) -> Vec<(Range<usize>, &'static str)> {
    let mut found = Vec::new();
    for (at, (regex, (kind, _))) in
        COMPILED.iter().zip(PATTERNS.into_iter().chain(LOOSE_PATTERNS)).enumerate()
    {
        let values =
            regex.captures_iter(text.as_bytes()).filter_map(|groups| groups.get(1).or(groups.get(0)));
        found.extend(
            values
                .filter(|value| at < PATTERNS.len() || looks_random(&text[value.range()]))
                .map(|value| (value.range(), kind)),
        );
    }
    found.sort_by_key(|(range, _)| range.start);
    found.dedup_by(|(next, _), (kept, _)| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    found
}

/// A variable's name, a path or a vault's address is mostly made of words, and a secret is not. A UUID or a
/// number is taken for an id.
fn looks_random(value: &str) -> bool {
    let value = value.trim_end_matches(['.', '*']);
    let is_an_id =
        uuid::Uuid::try_parse(value).is_ok() && value.contains('-') || !value.contains(char::is_alphabetic);
    // A capital after a small letter begins a new word, as in `accessToken`.
    let runs = value.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    });
    let in_words: usize = runs.filter(|run| is_like_a_word(run)).map(<[u8]>::len).sum();
    let is_short_and_mixed = value.len() < 16 && value.contains(|c: char| c.is_ascii_digit());
    !is_an_id
        && (is_short_and_mixed || in_words * 5 < value.bytes().filter(u8::is_ascii_alphanumeric).count() * 3)
}

fn is_like_a_word(run: &[u8]) -> bool {
    let is_vowel = |letter: &u8| b"aeiouy".contains(&letter.to_ascii_lowercase());
    let has_one_case = run[1..].iter().all(u8::is_ascii_lowercase) || run.iter().all(u8::is_ascii_uppercase);
    run.len() >= 3
        && has_one_case
        && run.iter().any(is_vowel)
        && run.split(is_vowel).all(|consonants| consonants.len() <= 3)
}

pub fn redact(text: &str) -> String {
    let mut redacted = String::new();
    let mut from = 0;
    for (range, kind) in find(text) {
        redacted.extend([&text[from..range.start], &crate::say::notes::redacted(kind)]);
        from = range.end;
    }
    redacted + &text[from..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::seeded;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn a_random_value_is_found_however_it_is_labelled(value in "([A-Za-z]{3}[0-9]){2}[A-Za-z0-9]{16}") {
            for form in ["SECRET_KEY=%", "redis://:%@host", "**Password:** `%`", "| API key | % |", "--token %"] {
                let text = form.replace('%', &value);
                prop_assert!(!redact(&text).contains(&value), "{}", text);
            }
        }
    }
}
