//! Finds the URLs of issues in text.

/// An issue that the output mentions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Sighting {
    pub number: u64,
    pub repo: Option<String>,
    /// In the form that `gh` itself prints: alone on its line, or as JSON's `html_url`.
    pub direct: bool,
}

/// Every `scheme://host/owner/name/issues/N` in `text`. A comment's URL is not one.
pub(super) fn issue_urls(text: &str) -> impl Iterator<Item = Sighting> {
    text.match_indices("/issues/").filter_map(move |(at, marker)| {
        let after = &text[at + marker.len()..];
        let (digits, after) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
        let window = &text[text.floor_char_boundary(at.saturating_sub(300))..at];
        let (before, address) = window.split_at(window.rfind("https://").max(window.rfind("http://"))?);
        let [_, "", _, owner, name] = address.split('/').collect::<Vec<_>>()[..] else { return None };
        if address.contains(char::is_whitespace)
            || after.starts_with(|c: char| c == '#' || c == '/' || c.is_alphanumeric())
        {
            return None;
        }
        let alone =
            before.trim_end_matches('"').trim().is_empty() && after.trim_start_matches('"').trim().is_empty();
        let keyed = before.trim_end_matches(['"', ':', ' ']).ends_with("html_url");
        Some(Sighting {
            number: digits.parse().ok()?,
            repo: Some(format!("{owner}/{name}")),
            direct: alone || keyed,
        })
    })
}
