//! `handoff tokens`.

use super::out::{self, Out, table};
use crate::flow::Workplace;
use crate::rules::ids::SessionId;
use crate::transcript::tokens::{self, MAIN, Period, Totals, Use};
use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A session id or a transcript; by default, this session
    #[arg(value_name = "SESSION|FILE")]
    source: Option<String>,
    /// Only responses from this time on; with no zone it is local
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<DateTime<Utc>>,
    /// Only responses before this time; a date alone is that day's start
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<DateTime<Utc>>,
}

fn time(text: &str) -> Result<DateTime<Utc>, &'static str> {
    crate::note::time(text)
        .map(|time| time.to_utc())
        .ok_or("write it as 2026-12-25, '2026-12-25 14:00' or 2026-12-25T14:00:00Z")
}

fn transcript(place: &Workplace, source: Option<&str>) -> Result<PathBuf> {
    let session = match source {
        Some(path)
            if PathBuf::from(path).is_file()
                || path.ends_with(".jsonl")
                || path.parse::<SessionId>().is_err() =>
        {
            return Ok(path.into());
        }
        Some(id) => id.parse()?,
        None => place.ledger()?.session,
    };
    let place = place.of_session(&session)?;
    place.transcript(&place.state()?).with_context(|| {
        format!("there is no transcript of session {session}; give its path, or see `handoff status --all`")
    })
}

pub fn run(place: &Workplace, arguments: &Arguments, out: &Out) -> Result<()> {
    let rows = tokens::count(
        &transcript(place, arguments.source.as_deref())?,
        Period { since: arguments.since, until: arguments.until },
    )?;
    if rows.is_empty() {
        out::warn("no response was found; check the file and the period");
    }
    let sum = |keep: &dyn Fn(&Use) -> bool| Totals::sum(rows.iter().filter(|row| keep(row)));
    let (total, lead, hands) =
        (sum(&|_| true), sum(&|row| row.thread == MAIN), sum(&|row| row.thread != MAIN));
    let models: BTreeMap<&str, Totals> =
        rows.iter().map(|row| (row.model.as_str(), sum(&|other| other.model == row.model))).collect();
    out.styled(
        &json!({"total": total, "lead": lead, "hands": hands, "models": models, "threads": rows}),
        || {
            let share = |part: f64, whole: f64| format!("{:.1}%", 100.0 * part / whole.max(1.0));
            let all_tokens = |totals: &Totals| totals.fields().iter().map(|&field| field as f64).sum::<f64>();
            let row = |thread: &str, model: &str, totals: &Totals| {
                let [input, cache_read, cache_write, output] = totals.fields().map(grouped);
                let shares = [
                    share(totals.output as f64, total.output as f64),
                    share(all_tokens(totals), all_tokens(&total)),
                ];
                let [of_output, of_all] = shares;
                [
                    thread.to_owned(),
                    model.to_owned(),
                    grouped(totals.messages),
                    input,
                    cache_read,
                    cache_write,
                    output,
                    of_output,
                    of_all,
                ]
            };
            let threads = rows.iter().map(|used| row(&used.thread, &used.model, &used.totals));
            let sums = [("lead", &lead), ("hands", &hands), ("total", &total)]
                .map(|(name, totals)| row(name, "", totals));
            table(
                [
                    "THREAD",
                    "MODEL",
                    "MESSAGES",
                    "INPUT",
                    "CACHE READ",
                    "CACHE WRITE",
                    "OUTPUT",
                    "OF OUTPUT",
                    "OF ALL",
                ],
                threads.chain([Default::default()]).chain(sums),
            )
        },
    )
}

/// `1,234,567`.
fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}
