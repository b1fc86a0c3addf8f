//! The client's hook protocol as types. Unknown fields are ignored, since the client adds some.

pub mod input;
pub mod prompt;
pub mod reply;

use std::borrow::Cow;

/// Makes JavaScript's JSON acceptable to serde_json. Output that the client cuts at a character
/// count can end in half a surrogate pair, which would otherwise fail the whole document.
pub fn mend_json(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    let unit =
        |text: &str, at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut from = 0;
    while let Some(at) =
        text.as_bytes().get(from..).and_then(|rest| memchr::memchr(b'\\', rest)).map(|found| from + found)
    {
        from = at + 2;
        match (unit(&text, at), unit(&text, at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => from = at + 12,
            (Some(0xD800..0xE000), _) => text.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let json = br#""\ud83d\ude00 \\ud83d \ud83d""#;
        assert_eq!(serde_json::from_str::<String>(&super::mend_json(json)).unwrap(), "😀 \\ud83d \u{FFFD}");
    }
}
