//! `handoff statusline`. It only reads, and shows what it can whatever it is given.

use super::out::{self, BAD, WARNING, paint};
use crate::flow::Workplace;
use crate::host::file::{self, MIB};
use crate::host::{env, paths::Paths};
use crate::ledger::State;
use crate::rules::context::Reading;
use crate::rules::policy::{CLOSE, POST};
use crate::text::one_line;
use crate::transcript::tail;
use crate::wire::input::StatusInput;
use anyhow::Result;

pub fn run(segment: bool) -> Result<()> {
    let bytes = file::read_all(std::io::stdin().lock(), 4 << 10, MIB).unwrap_or_default();
    let Ok(input) = serde_json::from_str::<StatusInput>(&crate::wire::mend_json(&bytes)) else {
        return Ok(());
    };
    let place = Workplace::new(
        Paths::from_env()?,
        input.workspace.project_dir.or(input.cwd).unwrap_or_default(),
        input.session_id,
        true,
    );
    let policy = &place.settings.policy;
    let mut state: State = place.state().unwrap_or_default();
    state.client.window = input.context_window.context_window_size.or(state.client.window);
    state.client.model = input.model.id.or(state.client.model);
    state.client.compaction = env::compaction();
    // The client's own figure is a response ahead of the transcript.
    let told = input.context_window.current_usage.map(|usage| usage.total()).filter(|&tokens| tokens > 0);
    let reading = told
        .map(|tokens| Reading { tokens, offset: u64::MAX, compacted: false })
        .or_else(|| tail::read(input.transcript_path.as_deref()?));
    let gauge = place.gauge(&state, reading);

    // Its stdout is never a terminal, and the client draws the colours.
    let coloured =
        |style, text: String| if env::var("NO_COLOR").is_some() { text } else { paint(style, &text) };
    let mut parts: Vec<String> =
        input.model.display_name.filter(|_| !segment).map(|name| one_line(&name, 40)).into_iter().collect();
    let context = match gauge.tokens {
        None => "context –".to_owned(),
        Some(_) => format!("context {}", gauge.with_percent()),
    };
    let style = [(policy.urgent, BAD), (policy.context, WARNING)]
        .into_iter()
        .find(|(level, _)| gauge.reached(*level));
    parts.push(style.map_or(context.clone(), |(_, style)| coloured(style, context)));
    let built_in = [POST, CLOSE].map(|name| (name, "s"));
    for (name, ending) in built_in.into_iter().chain(
        policy
            .counters
            .keys()
            .filter(|name| ![POST, CLOSE].contains(&name.as_str()))
            .map(|name| (name.as_str(), "")),
    ) {
        let (count, threshold) =
            (state.count(name), policy.counters.get(name).and_then(|counter| counter.threshold));
        let text =
            format!("{name}{ending} {count}{}", threshold.map(|at| format!("/{at}")).unwrap_or_default());
        parts.push(if threshold.is_some_and(|at| count >= at) { coloured(WARNING, text) } else { text });
    }
    parts
        .extend(Some(state.inbox.open().count()).filter(|&open| open > 0).map(|open| format!("{open} open")));
    out::raw(&(parts.join(" · ") + if segment { "" } else { "\n" }))
}
