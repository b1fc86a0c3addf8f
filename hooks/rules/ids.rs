//! Names that end up in file names, checked once where they come in.

use anyhow::{Error, ensure};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

macro_rules! checked_name {
    ($(#[$doc:meta])* $name:ident, $what:literal, $most:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self, Error> {
                ensure!(
                    is_file_name(&text, $most),
                    "{:?} is not a valid {}: use 1 to {} letters, digits, '-', '_' or '.', \
                     starting with a letter or digit",
                    crate::text::clip(&text, 80),
                    $what,
                    $most,
                );
                Ok(Self(text))
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                text.to_owned().try_into()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

checked_name!(
    /// The client's id for a session.
    SessionId, "session id", 128
);
checked_name!(
    /// The short name of a piece of work or of a team.
    Slug, "slug", 64
);
checked_name!(
    /// Names one launch of a client in another pane.
    Token, "launch token", 64
);

fn is_file_name(text: &str, most: usize) -> bool {
    text.len() <= most
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(is_name_char)
        && !text.contains("..")
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

impl Slug {
    /// The nearest slug to any text, such as a branch name.
    pub fn nearest(text: &str) -> Self {
        text.parse().unwrap_or_else(|_| {
            let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            let mut slug = words.collect::<Vec<_>>().join("-");
            slug.truncate(64);
            Self(if slug.is_empty() { "handoff".into() } else { slug })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_folder_or_pass_for_a_flag() {
        for bad in ["", "..", "../x", "a/b", "-rf", ".x", "a b", "a\n", &"x".repeat(200)] {
            assert!(bad.parse::<SessionId>().is_err(), "{bad:?}");
        }
    }

    #[test]
    fn any_branch_gives_a_slug() {
        assert_eq!(Slug::nearest("feat/Add login!").as_str(), "feat-Add-login");
        assert_eq!(Slug::nearest("v1.2").as_str(), "v1.2");
        assert_eq!(Slug::nearest("日本").as_str(), "handoff");
    }
}
