//! A tool call: count what it did, and gate a spawn.

use super::background::{countable, read_output};
use super::{Hook, messages, suggest};
use crate::ledger::{Event, Journal};
use crate::rules::advice::Moment;
use crate::rules::count::{Awaited, CountEvent, Hit, Outcome, Plan, is_issue_tool, mcp_hit};
use crate::rules::gate::{Gate, Spawn, objections};
use crate::rules::policy::POST;
use crate::rules::turn::{Activity, TurnEvent};
use crate::settings;
use crate::wire::input::{BashInput, BashResponse, HookEvent, SendInput, SendResponse, TextBlock};
use crate::wire::reply::Reply;
use anyhow::Result;

/// What a call did, worked out before the ledger is opened.
enum Effect {
    Nothing,
    Hits(Vec<Hit>),
    Background(Awaited),
    Sent(SendInput, SendResponse),
}

pub fn handle(hook: &Hook) -> Result<Reply> {
    match hook.input.hook_event_name {
        HookEvent::PreToolUse => gate(hook),
        HookEvent::PostToolUse | HookEvent::PostToolUseFailure => after(hook),
        _ => Ok(Reply::default()),
    }
}

fn after(hook: &Hook) -> Result<Reply> {
    let effect = effect(hook);
    // What is said here would reach the subagent alone. Its parent hears at its own next event.
    if hook.in_subagent() {
        if !matches!(effect, Effect::Nothing) {
            hook.update(|journal, reply| record(hook, &effect, journal, reply))?;
        }
        return Ok(Reply::default());
    }
    let reading = hook.reading();
    hook.update(|journal, reply| {
        // Another tool's Stop hook can carry a turn on past our own.
        if journal.turn.has_stopped() || journal.turn.activity == Activity::Failed {
            journal.push(Event::Turn(TurnEvent::Woken));
        }
        record(hook, &effect, journal, reply);
        messages::announce_inherited(journal, reply);
        suggest::advise(hook, journal, reading, Moment::Working, reply);
    })
}

fn effect(hook: &Hook) -> Effect {
    let input = &hook.input;
    match input.tool_name.as_str() {
        "Bash" => Plan::of(&input.tool_input::<BashInput>().command, &hook.place.settings.policy)
            .map_or(Effect::Nothing, |plan| bash(hook, plan)),
        "SendMessage" => Effect::Sent(input.tool_input(), input.tool_response()),
        name if is_issue_tool(name) => {
            let blocks = input.tool_response::<Vec<TextBlock>>();
            let output = if blocks.is_empty() {
                input.tool_response()
            } else {
                blocks.into_iter().map(|block| block.text).collect::<Vec<_>>().join("\n")
            };
            Effect::Hits(mcp_hit(name, &input.tool_input(), &output))
        }
        _ => Effect::Nothing,
    }
}

fn bash(hook: &Hook, plan: Plan) -> Effect {
    let input = &hook.input;
    if input.hook_event_name == HookEvent::PostToolUseFailure {
        return Effect::Hits(plan.confirm(&Outcome { output: &input.error, succeeded: false }));
    }
    let response: BashResponse = input.tool_response();
    if let Some(task) = response.background_task_id {
        let call = input.tool_use_id.clone().unwrap_or_else(|| task.clone());
        return Effect::Background(Awaited {
            call,
            task,
            output: response.background_output_path.unwrap_or_default(),
            plan,
        });
    }
    let whole = response.persisted_output_path.and_then(|path| read_output(&path));
    let output = whole.unwrap_or_else(|| format!("{}\n{}", response.stdout, response.stderr));
    Effect::Hits(plan.confirm(&Outcome { output: &output, succeeded: !response.interrupted }))
}

fn record(hook: &Hook, effect: &Effect, journal: &mut Journal, reply: &mut Reply) {
    let call = hook.input.tool_use_id.clone();
    match effect {
        _ if call.as_ref().is_some_and(|call| journal.tally.has_seen(call)) => {}
        Effect::Nothing => {}
        Effect::Sent(send, response) => messages::sent(journal, send, response, reply),
        Effect::Background(awaited) => journal.push(Event::Count(CountEvent::Awaited(awaited.clone()))),
        Effect::Hits(hits) => {
            let hits = countable(journal, hits.clone());
            if journal.seat().role.is_sender()
                && journal.succession.is_under_way()
                && hits.iter().any(|hit| hit.counter() == POST)
            {
                reply.to_model.push(
                    "handoff: posting is frozen during your handoff. Post no more; if the note is already \
                     saved, draft and save again so that it lists this one."
                        .into(),
                );
            }
            if !hits.is_empty() {
                journal.push(Event::Count(CountEvent::Counted { call, hits }));
            }
        }
    }
}

fn gate(hook: &Hook) -> Result<Reply> {
    let (input, place) = (&hook.input, &hook.place);
    if place.settings.gate == Gate::Off
        || hook.in_subagent()
        || !["Agent", "Task"].contains(&input.tool_name.as_str())
    {
        return Ok(Reply::default());
    }
    let spawn: Spawn = input.tool_input();
    let lead = input.model.clone().or_else(|| hook.ledger.read().ok()?.client.model);
    let own_model = spawn
        .subagent_type
        .as_deref()
        .and_then(|agent| settings::client::agent_model(&place.paths, &place.project, agent));
    let objections = objections(&spawn, lead.as_deref(), own_model.as_deref()).join(" ");
    Ok(match place.settings.gate {
        _ if objections.is_empty() => Reply::default(),
        Gate::Strict => Reply {
            deny: Some(format!("The dispatch gate stopped this spawn. {objections} Then spawn it again.")),
            ..Reply::default()
        },
        _ => Reply {
            to_model: vec![format!("The dispatch gate let this spawn run; for the next one: {objections}")],
            ..Reply::default()
        },
    })
}
