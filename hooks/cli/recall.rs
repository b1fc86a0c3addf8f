//! `handoff recall`.

use super::out::{self, Out};
use crate::flow::Workplace;
use crate::note::secrets::redact;
use crate::transcript::recall::{Excerpt, Search};
use anyhow::Result;
use serde_json::json;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Case does not matter; the messages with the most of them are shown
    #[arg(required = true)]
    words: Vec<String>,
    /// How many excerpts to print
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=100))]
    limit: u16,
}

pub fn run(place: &Workplace, arguments: &Arguments, out: &Out) -> Result<()> {
    let ledger = place.ledger()?;
    let state = ledger.read()?;
    let mut search = Search::new(&arguments.words.join(" "), arguments.limit.into())?;
    let ancestors = state.heritage.ancestors.iter().map(|ancestor| {
        (
            &ancestor.session,
            ancestor.transcript.clone().or_else(|| crate::transcript::find(&place.paths, &ancestor.session)),
        )
    });
    let (mut searched, mut missing) = (0, Vec::new());
    for (session, transcript) in ancestors.chain([(&ledger.session, place.transcript(&state))]) {
        let scanned = transcript.is_some_and(|path| search.scan(session.as_str(), &path, redact).is_ok());
        searched += usize::from(scanned);
        missing.extend((!scanned && *session != ledger.session).then_some(session.as_str()));
    }
    if !missing.is_empty() {
        out::warn(&format!("no transcript is left of session {}", missing.join(", ")));
    }
    let line = |excerpt: &Excerpt| {
        let back =
            state.heritage.ancestors.iter().position(|ancestor| ancestor.session.as_str() == excerpt.session);
        let session = back.map_or_else(
            || "this session".to_owned(),
            |back| format!("{} back", crate::text::plural(back + 1, "session")),
        );
        format!(
            "[{session}, {}{}] {}\n",
            excerpt.at.map(|at| out::local_time(at) + ", ").unwrap_or_default(),
            excerpt.speaker,
            excerpt.text
        )
    };
    out.report(&json!({"matches": search.matches, "excerpts": search.found, "missing": missing}), || {
        let Some(best) = search.found.first() else {
            return format!(
                "Nothing like that was said: no message in {} has even half of the words.",
                crate::text::plural(searched, "transcript")
            );
        };
        let partial = (best.words < search.word_count())
            .then(|| format!("No message has all the words; these have {} of them.\n", best.words));
        let more = (search.matches > search.found.len()).then(|| {
            format!(
                "({} older matches left out; add a word, or raise --limit.)",
                search.matches - search.found.len()
            )
        });
        partial.into_iter().chain(search.found.iter().map(line)).chain(more).collect()
    })
}
