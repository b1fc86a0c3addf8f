//! The end of a turn: see that the suggestion was given, and begin an armed close.

use super::hook::{and_also, take_notice};
use super::{Hook, background, suggest};
use crate::flow::{close, resume};
use crate::host::faults;
use crate::host::run::poll;
use crate::ledger::{Event, Journal, State};
use crate::panes;
use crate::rules::advice::{Level, MARK, Moment};
use crate::rules::context::{Gauge, Reading};
use crate::rules::items::ItemEvent;
use crate::rules::role::Role;
use crate::rules::team::TeamEvent;
use crate::rules::turn::{Activity, Job, TurnEvent, asks_the_user};
use crate::text::fingerprint;
use crate::transcript::FLUSH_LAG;
use crate::wire::input::{HookEvent, Input};
use crate::wire::reply::Reply;
use anyhow::Result;
use std::time::Duration;

/// The reply just given is not in the transcript yet. It is worth waiting for only this many percent
/// below a level; further off, the next prompt is soon enough.
const NEAR: u64 = 5;
const MOST_READY_NUDGES: u8 = 3;

pub fn handle(hook: &Hook) -> Result<Reply> {
    let broken = match hook.input.hook_event_name {
        _ if hook.in_subagent() => return Ok(Reply::default()),
        HookEvent::Stop => return stop(hook),
        HookEvent::StopFailure => TurnEvent::Failed,
        HookEvent::Interrupt => TurnEvent::Interrupted,
        _ => return Ok(Reply::default()),
    };
    // The notice stays for the next prompt, where the model hears it too.
    hook.update(|journal, reply| {
        let earlier = journal.succession.notice.clone();
        journal.push(Event::Turn(broken.clone()));
        reply.to_user.extend(
            journal
                .succession
                .notice
                .iter()
                .filter(|&notice| Some(notice) != earlier.as_ref())
                .map(|notice| format!("handoff: {notice}")),
        );
    })
}

fn stop(hook: &Hook) -> Result<Reply> {
    let reading = hook.reading();
    let (mut reply, (is_armed, is_near)) = hook.update_and(|journal, reply| {
        record_turn(&hook.input, journal);
        let moment = moment(hook, journal);
        let gauge = suggest::advise(hook, journal, reading, moment, reply);
        remind_of_holders(journal, moment, reply);
        reply.to_user.extend(take_notice(journal));
        (journal.succession.is_closing_soon(), is_near_a_level(hook, journal, &gauge))
    })?;
    if is_near
        && reply == Reply::default()
        && let Some(later) = await_flush(hook, reading)
    {
        reply = hook.update(|journal, reply| {
            suggest::advise(hook, journal, Some(later), moment(hook, journal), reply);
        })?;
    }
    if is_armed {
        and_also(&mut reply, "close", begin_close(hook));
    } else if hook.place.settings.sweep_on_stop {
        faults::tolerate("sweep", sweep(hook));
    }
    Ok(reply)
}

fn moment(hook: &Hook, state: &State) -> Moment {
    let has_the_words =
        hook.input.last_assistant_message.to_ascii_lowercase().contains(&MARK.to_ascii_lowercase());
    // An operator that was not asked for the line is showing the user a sender's.
    let is_quoting = state.seat().role == Role::Operator && state.advice.stage().is_none();
    Moment::Stop {
        said: has_the_words && !is_quoting,
        may_continue: !hook.input.stop_hook_active && !state.client.unattended,
    }
}

fn begin_close(hook: &Hook) -> Result<Reply> {
    close::decline_early(&hook.place)?;
    close::close_if_idle(&hook.place)?;
    hook.update(|journal, reply| reply.to_user.extend(take_notice(journal)))
}

fn record_turn(input: &Input, journal: &mut Journal) {
    let tasks = input.background_tasks.iter().filter(|task| task.is_live()).map(|task| Job {
        id: task.id.clone(),
        kind: task.kind.clone().unwrap_or_else(|| "task".into()),
        prompt: None,
    });
    let crons = input.session_crons.iter().map(|cron| Job {
        id: cron.id.clone(),
        kind: "scheduled job".into(),
        prompt: cron.prompt.as_deref().map(fingerprint),
    });
    let (jobs, asking): (Vec<Job>, _) =
        (tasks.chain(crons).collect(), asks_the_user(&input.last_assistant_message));
    background::settle(journal, |task| (!jobs.iter().any(|job| job.id == task)).then_some(false));
    if journal.turn.activity != if asking { Activity::Asking } else { Activity::Idle }
        || journal.turn.jobs != jobs
    {
        journal.push(Event::Turn(TurnEvent::Stopped { asking, jobs }));
    }
    let shown = journal.inbox.shown_by(&input.last_assistant_message);
    journal.extend(shown.into_iter().map(|key| Event::Item(ItemEvent::Shown(key))));
}

/// A sender that is never released stays silent all night, so this is worth a further reply.
fn remind_of_holders(journal: &mut Journal, moment: Moment, reply: &mut Reply) {
    if journal.owes_release()
        && journal.team.nudges < MOST_READY_NUDGES
        && matches!(moment, Moment::Stop { may_continue: true, .. })
    {
        journal.push(Event::Team(TeamEvent::Nudged));
        reply.to_model.push(resume::release_reminder(journal));
    }
}

fn is_near_a_level(hook: &Hook, journal: &Journal, gauge: &Gauge) -> bool {
    let policy = &hook.place.settings.policy;
    let is_near = |(percent, level): (Option<u64>, Level)| {
        !journal.advice.has_raised(&level)
            && gauge.reached(percent.map(|percent| percent.saturating_sub(NEAR)))
    };
    !journal.advice.muted
        && !journal.succession.is_under_way()
        && [(policy.context, Level::Context), (policy.urgent, Level::Urgent)].into_iter().any(is_near)
}

/// The reading that includes the reply just given, if a running client writes it soon.
fn await_flush(hook: &Hook, stale: Option<Reading>) -> Option<Reading> {
    let wait = if hook.place.has_running_client() { FLUSH_LAG } else { Duration::ZERO };
    poll(wait, Duration::from_millis(10), || hook.reading().filter(|&reading| Some(reading) != stale))
}

fn sweep(hook: &Hook) -> Result<()> {
    let (place, state) = (&hook.place, hook.ledger.read()?);
    let has_children = !state.client.unattended
        && !panes::describe_children(&place.paths, place.session.as_ref(), &state).is_empty();
    if has_children {
        close::detach(&["pane", "sweep", "--session", hook.ledger.session.as_str()])
    } else {
        Ok(())
    }
}
