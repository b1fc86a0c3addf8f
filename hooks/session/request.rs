//! What the user asks for with the words after the handoff skill's name.

use super::ids::Slug;

/// The flags that ask for something other than a handoff.
const OTHER_JOBS: [&str; 3] = ["--list", "--rm", "--resume"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    HandOff(Wishes),
    /// Switches the automatic mode on or off.
    Auto(bool),
    /// The skill itself says what to do.
    Other,
}

/// How the user wants a handoff to be done.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wishes {
    pub slug: Option<Slug>,
    /// What the note should dwell on, in plain words.
    pub guidance: Option<String>,
    /// No successor is wanted.
    pub stay: bool,
    /// The agent that is to take the work.
    pub with: Option<Slug>,
}

impl Request {
    pub fn read(arguments: &str) -> Self {
        let mut words: Vec<&str> = arguments.split_whitespace().collect();
        if words.first().is_some_and(|first| OTHER_JOBS.contains(first)) {
            return Self::Other;
        }
        if words.contains(&"--auto") {
            return Self::Auto(!words.iter().any(|word| ["--off", "off"].contains(word)));
        }
        let stay = words.contains(&"--stay");
        words.retain(|word| *word != "--stay");
        let mut with = None;
        if let Some(at) = words.iter().position(|word| word.starts_with("--with")) {
            let flag = words.remove(at);
            let name = flag.strip_prefix("--with=").or_else(|| (at < words.len()).then(|| words.remove(at)));
            with = name.and_then(|name| name.to_lowercase().parse().ok());
        }
        let slug = if let [only] = words[..] { only.parse().ok() } else { None };
        let guidance = (slug.is_none() && !words.is_empty()).then(|| words.join(" "));
        Self::HandOff(Wishes { slug, guidance, stay, with })
    }
}
