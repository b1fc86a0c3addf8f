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
const LOOSE_PATTERNS: [(&str, &str); 3] = [
    ("a password in a URL", r"://[^\s:/@]+:([^\s:/@$<{*]{6,})@"),
    ("a bearer token", r"\bBearer ([A-Za-z0-9._~+/-]{24,})"),
    (
        "a credential",
        r#"(?i:secret|token|password|passwd|api_?key|account_?key)["']?\s*[:=]\s*["']?([A-Za-z0-9+/_-]{20,})"#,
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
                .filter(|value| at < PATTERNS.len() || looks_random(value.as_bytes()))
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

/// Hashes and UUIDs have one case, and words and names have no digits.
fn looks_random(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_lowercase)
        && (value.iter().any(u8::is_ascii_uppercase) || value.len() < 20)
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
