//! Drives the handoff's state machine through random events and crashes.
//!
//! Each action is one locked append, as in the product. A crash is an action that never comes, so
//! the order alone covers it: an item copied and never marked, a close begun and never recorded.

use crate::support::seeded;
use chrono::{DateTime, TimeDelta, Utc};
use handoff::ledger::{Event, Line, State};
use handoff::rules::client::{Pane, Place, Server};
use handoff::rules::items::{Item, ItemEvent};
use handoff::rules::succession::{Close, Launch, SavedNote, Step, Successor};
use handoff::rules::turn::TurnEvent;
use proptest::prelude::*;

const CLIENTS: usize = 3;

#[derive(Clone, Debug)]
enum Action {
    Save,
    Launch(usize),
    Acknowledge {
        client: usize,
        right_hash: bool,
    },
    Revoke(usize),
    Cancel,
    TakeOver(usize),
    Arm,
    BeginClose,
    EndClose,
    Decline,
    Turn(TurnEvent),
    Arrive,
    CopyItems,
    MarkItems,
    /// The successor dies, and the old session begins to take the items back.
    CopyBack,
    Reclaim,
    Wait,
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    use Action::*;
    let turns = prop::sample::select(vec![
        TurnEvent::Typed,
        TurnEvent::Woken,
        TurnEvent::Interrupted,
        TurnEvent::Failed,
    ]);
    let action = prop_oneof![
        6 => prop::sample::select(vec![Save, Arrive, CopyItems, MarkItems, BeginClose, EndClose]),
        3 => prop::sample::select(vec![Cancel, Arm, Decline, CopyBack, Reclaim, Wait]),
        2 => (0..CLIENTS).prop_map(Launch),
        4 => (0..CLIENTS, prop::bool::weighted(0.9)).prop_map(|(client, right_hash)| Acknowledge { client, right_hash }),
        1 => prop_oneof![(0..CLIENTS).prop_map(Revoke), (0..CLIENTS).prop_map(TakeOver)],
        1 => turns.prop_map(Turn),
    ];
    prop::collection::vec(action, 0..80)
}

/// The ledgers, and what each party believes from the answers that it got.
#[derive(Default)]
struct World {
    now: DateTime<Utc>,
    old: State,
    lines: Vec<String>,
    clients: [State; CLIENTS],
    believers: Vec<usize>,
    /// The launch that has been made and not called off, as an outside observer sees it.
    live_launch: Option<(usize, DateTime<Utc>)>,
    disturbed: bool,
    items: usize,
    copied: Vec<String>,
    copied_back: bool,
}

fn own_pane() -> Pane {
    Pane {
        place: Place { server: Server::Herdr { socket: None }, pane: "w1:p1".into() },
        tab: "w1:t1".into(),
        terminal: "old".into(),
    }
}

fn successor(client: usize) -> Successor {
    Successor { session: format!("s{client}").parse().unwrap(), process: None }
}

impl World {
    fn append(&mut self, event: Event) {
        let line = Line::new(self.now, event);
        self.lines.push(serde_json::to_string(&line).unwrap());
        self.old.apply(line);
    }

    fn step(&mut self, step: Step) -> bool {
        let is_allowed = self.old.succession.check(&step, self.now).is_ok();
        // Appended either way: the fold must ignore what the check refuses.
        self.append(Event::Handoff(step));
        is_allowed
    }

    fn act(&mut self, action: Action) {
        let note = SavedNote { path: "/note.md".into(), hash: "hash".into() };
        let token = |client: usize| format!("t{client}").parse().unwrap();
        let why = String::new;
        match (action, self.believers.first().copied()) {
            (Action::Save, _) => drop(self.step(Step::Saved(note))),
            (Action::Launch(client), _) => {
                let deadline = self.now + TimeDelta::seconds(90);
                if self.step(Step::Launched(Box::new(Launch {
                    token: token(client),
                    note,
                    deadline,
                    old_pane: own_pane(),
                    name: None,
                }))) {
                    assert!(self.live_launch.replace((client, deadline)).is_none(), "two launches at once");
                    self.disturbed = false;
                }
            }
            (Action::Acknowledge { client, right_hash }, _) => {
                let step = Step::Acknowledged {
                    token: token(client),
                    hash: if right_hash { "hash" } else { "other" }.into(),
                    by: successor(client),
                };
                if self.step(step) {
                    assert!(
                        right_hash
                            && self.live_launch.take().is_some_and(
                                |(launched, deadline)| launched == client && self.now <= deadline
                            )
                    );
                    self.believers.push(client);
                }
            }
            (Action::Revoke(client), _) if self.step(Step::Revoked { token: token(client), why: why() }) => {
                self.live_launch = None
            }
            (Action::Cancel, _) if self.step(Step::Abandoned { why: why() }) => self.disturbed = true,
            (Action::TakeOver(client), _) if self.step(Step::TakenOver(successor(client))) => {
                self.live_launch = None;
                self.believers.push(client);
            }
            (Action::Arm, _) if self.step(Step::Armed(own_pane())) => self.disturbed = false,
            (Action::BeginClose, _) if self.step(Step::Closing) => {
                assert_eq!(self.old.succession.close, Close::Closing(own_pane()));
                assert!(!self.disturbed, "the pane closed although the user or a failure came between");
            }
            (Action::EndClose, _) => drop(self.step(Step::Closed)),
            (Action::Decline, _) if self.step(Step::Declined { why: why() }) => self.disturbed = true,
            (Action::Turn(event), _) => {
                self.disturbed |= event != TurnEvent::Woken;
                self.live_launch =
                    self.live_launch.filter(|_| matches!(event, TurnEvent::Woken | TurnEvent::Typed));
                self.append(Event::Turn(event));
            }
            (Action::Arrive, _) => {
                self.items += 1;
                self.append(Event::Item(ItemEvent::Arrived(Item::new(
                    format!("x-{}", self.items),
                    "x".into(),
                    "Why?".into(),
                ))));
            }
            (Action::CopyItems, Some(owner)) if !self.copied_back => self.copied = self.copy_to(owner),
            (Action::MarkItems, _) => std::mem::take(&mut self.copied)
                .into_iter()
                .for_each(|key| self.append(Event::Item(ItemEvent::Passed(key)))),
            (Action::CopyBack, Some(owner)) => {
                (self.copied, self.copied_back) = (Vec::new(), true);
                let items: Vec<Item> =
                    self.clients[owner].inbox.outstanding().map(|entry| entry.item.clone()).collect();
                items.into_iter().for_each(|item| self.append(Event::Item(ItemEvent::Inherited(item))));
            }
            (Action::Reclaim, Some(owner))
                if self.copied_back
                    && self.step(Step::Reclaimed { from: successor(owner).session, why: why() }) =>
            {
                (self.believers, self.copied_back, self.disturbed) = (Vec::new(), false, true);
            }
            (Action::Wait, _) => self.now += TimeDelta::seconds(100),
            _ => {}
        }
    }

    fn copy_to(&mut self, owner: usize) -> Vec<String> {
        let entries: Vec<_> = self.old.inbox.outstanding().cloned().collect();
        entries.iter().for_each(|entry| {
            self.clients[owner]
                .apply(Line::new(self.now, Event::Item(ItemEvent::Inherited(entry.item.clone()))))
        });
        entries.into_iter().map(|entry| entry.key).collect()
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn there_is_one_owner_only_its_own_pane_closes_and_every_item_reaches_the_owner(actions in actions()) {
        let mut world = World::default();
        for action in actions {
            world.act(action);
            let by_ledger: Vec<Successor> = world.old.succession.successor().cloned().into_iter().collect();
            prop_assert_eq!(
                by_ledger,
                world.believers.iter().map(|&client| successor(client)).collect::<Vec<_>>()
            );
        }
        // The owner's next prompt collects whatever a crash left behind.
        let owner = world.believers.first().copied();
        owner.into_iter().for_each(|owner| drop(world.copy_to(owner)));
        prop_assert_eq!(
            owner.map_or(&world.old, |owner| &world.clients[owner]).inbox.open().count(),
            world.items
        );

        let mut reread = State::default();
        world.lines.iter().for_each(|line| reread.apply(Line::parse(line.as_bytes()).unwrap()));
        prop_assert_eq!(reread, world.old);
    }
}
