//! Generated histories, and a naive model of what they leave open.

use noloss_ledger::{Body, By, Draft, Id, ItemKind, Ledger, Opened, Spend};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{long, output, said};

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Say(String),
    Print(String),
    Open(ItemKind, By, String),
    Supersede(Index, By, String),
    Close(Index, By),
    Lapse(Index),
    Reopen(Index, By),
    Retract(Index),
    Spend(u32, Option<u32>),
}

/// Batches of steps, each committed or abandoned.
pub(crate) type History = Vec<(Vec<Step>, bool)>;

pub(crate) fn histories() -> impl Strategy<Value = History> {
    let text = || "[a-c][a-c \"\\\\\n\u{0}é😀]{0,24}";
    let by = || prop_oneof![Just(By::User), Just(By::Agent)];
    let (kind, item) = (proptest::sample::select(ItemKind::ALL), any::<Index>);
    let step = prop_oneof![
        1 => text().prop_map(Step::Say),
        1 => text().prop_map(Step::Print),
        4 => (kind, by(), text()).prop_map(|(kind, by, text)| Step::Open(kind, by, text)),
        2 => (item(), by(), text()).prop_map(|(item, by, text)| Step::Supersede(item, by, text)),
        3 => (item(), by()).prop_map(|(item, by)| Step::Close(item, by)),
        3 => item().prop_map(Step::Lapse),
        2 => (item(), prop_oneof![by(), Just(By::System)]).prop_map(|(item, by)| Step::Reopen(item, by)),
        1 => item().prop_map(Step::Retract),
        2 => any::<(u32, Option<u32>)>().prop_map(|(tokens, money)| Step::Spend(tokens, money)),
    ];
    prop::collection::vec((prop::collection::vec(step, 1..12), prop::bool::weighted(0.8)), 1..6)
}

/// Runs `test` on the same generated values every time. It gets a fresh thread name for each.
pub(crate) fn for_all<S: Strategy>(cases: u32, values: S, test: impl Fn(&str, S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let count = std::cell::Cell::new(0);
    let run = |value| {
        test(&format!("case{}", count.replace(count.get() + 1)), value);
        Ok(())
    };
    TestRunner::new(config).run(&values, run).unwrap();
}

#[derive(Clone, Debug)]
pub(crate) struct Known {
    pub(crate) id: Id,
    pub(crate) text: String,
    by: By,
    pub(crate) open: bool,
    lapsed: bool,
    /// Whether it can never lapse.
    pinned: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    pub(crate) items: Vec<Known>,
    pub(crate) events: u64,
    pub(crate) tokens: u64,
    pub(crate) money: Option<u64>,
}

impl Model {
    /// Writes a history to a thread, asserting that the ledger refuses just what the model does.
    pub(crate) fn play(&mut self, ledger: &Ledger, thread: &str, history: &History) {
        ledger.write(thread).unwrap().commit().unwrap();
        for (steps, commit) in history {
            let (mut writer, mut model) = (ledger.write(thread).unwrap(), self.clone());
            steps.iter().for_each(|step| model.step(&mut writer, step));
            if *commit {
                writer.commit().unwrap();
                *self = model;
            }
        }
    }

    fn step(&mut self, writer: &mut noloss_ledger::Writer<'_>, step: &Step) {
        let Some((draft, allowed)) = self.draft(writer, step) else { return };
        let appended = writer.append(draft.clone());
        assert_eq!(appended.is_ok(), allowed, "{step:?}: {appended:?}");
        let Ok(appended) = appended else { return };
        self.events += 1;
        match step {
            Step::Supersede(at, ..) | Step::Close(at, _) | Step::Retract(at) => {
                let item = at.get_mut(&mut self.items);
                (item.open, item.lapsed) = (false, false);
            }
            Step::Lapse(at) => {
                let item = at.get_mut(&mut self.items);
                (item.open, item.lapsed) = (false, true);
            }
            Step::Reopen(at, by) => {
                let item = at.get_mut(&mut self.items);
                (item.open, item.lapsed) = (true, false);
                item.pinned |= *by != By::System;
            }
            Step::Spend(tokens, money) => {
                self.tokens += u64::from(*tokens);
                self.money =
                    self.money.into_iter().chain(money.map(u64::from)).reduce(|a, b| a + b);
            }
            _ => {}
        }
        if let Body::Opened(Opened { text, item, .. }) = draft.body {
            let pinned = item == ItemKind::Constraint || draft.by == By::User;
            self.items.push(Known {
                id: appended.id,
                text,
                by: draft.by,
                open: true,
                lapsed: false,
                pinned,
            });
        }
    }

    /// The step's event, and whether it is allowed. There is none if it needs an item too soon.
    fn draft(&self, writer: &noloss_ledger::Writer<'_>, step: &Step) -> Option<(Draft, bool)> {
        let pick = |at: &Index| (!self.items.is_empty()).then(|| at.get(&self.items));
        let may_end = |item: &Known, by| {
            (item.open || item.lapsed) && (by == By::User || item.by != By::User)
        };
        Some(match step {
            Step::Say(text) => (said(text), true),
            Step::Print(text) => (output(long(text)), true),
            Step::Open(kind, by, text) => (Draft::open(*by, Opened::new(*kind, text)), true),
            Step::Supersede(at, by, text) => {
                let mut opened = Opened::new(ItemKind::Decision, text);
                opened.supersedes = Some(pick(at)?.id);
                (Draft::open(*by, opened), may_end(pick(at)?, *by))
            }
            Step::Close(at, by) => (Draft::close(*by, pick(at)?.id, None), may_end(pick(at)?, *by)),
            Step::Lapse(at) => {
                let item = pick(at)?;
                (Draft::lapse(item.id, "it is old"), item.open && !item.pinned)
            }
            Step::Reopen(at, by) => (writer.reopening(*by, pick(at)?.id).unwrap(), !pick(at)?.open),
            Step::Retract(at) => {
                (Draft::new(By::System, Body::Retracted { retracts: vec![pick(at)?.id] }), true)
            }
            Step::Spend(tokens, money) => {
                let spend = Spend::new(1, (*tokens).into(), 0, money.map(u64::from));
                (Draft::new(By::System, Body::Spent(spend)), true)
            }
        })
    }

    #[track_caller]
    pub(crate) fn assert_matches(&self, ledger: &Ledger, name: &str) {
        let thread = ledger.thread(name).unwrap();
        let stored = ledger.open_items(&thread).unwrap().into_iter().map(|it| (it.id, it.text));
        let known = self.items.iter().filter(|item| item.open).map(|it| (it.id, it.text.clone()));
        assert_eq!(Vec::from_iter(stored), Vec::from_iter(known));
        let stored = ledger.lapsed_items(&thread).unwrap().into_iter().map(|it| it.id);
        let known = self.items.iter().filter(|item| item.lapsed).map(|it| it.id);
        assert_eq!(Vec::from_iter(stored), Vec::from_iter(known));
        let spend = thread.budget.spend;
        assert_eq!(
            (thread.head.seq, spend.tokens(), spend.micro_usd),
            (self.events, self.tokens, self.money)
        );
    }
}
