//! Generated threads, with every kind of event that opens, closes or spends.

use noloss_ledger::ItemKind;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::naive;
use crate::thread::Thread;

#[derive(Clone, Debug)]
enum Step {
    Say(&'static str, String),
    Open { kind: ItemKind, text: String, refs: Vec<Index>, supersedes: Option<Index> },
    Close(Index),
    Reopen(Index),
    Retract(Index),
    Spend(u32, Option<u32>),
    Cap(u32),
}

pub(crate) fn seeded() -> Config {
    Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(10),
        failure_persistence: None,
        ..Config::default()
    }
}

pub(crate) fn threads() -> impl Strategy<Value = Thread> {
    let (text, item) = (|| "[a-c][a-c \"\\\\\n\r#>*`é😀]{0,16}", any::<Index>);
    let (refs, supersedes) =
        (prop::collection::vec(item(), 0..3), prop::option::weighted(0.2, item()));
    let opening = (select(ItemKind::ALL), text(), refs, supersedes);
    let step = prop_oneof![
        2 => (select(&["user", "agent", "tool"][..]), text()).prop_map(|(by, text)| Step::Say(by, text)),
        8 => opening.prop_map(|(kind, text, refs, supersedes)| Step::Open { kind, text, refs, supersedes }),
        3 => item().prop_map(Step::Close),
        2 => item().prop_map(Step::Reopen),
        1 => item().prop_map(Step::Retract),
        2 => any::<(u32, Option<u32>)>().prop_map(|(tokens, money)| Step::Spend(tokens, money)),
        1 => any::<u32>().prop_map(Step::Cap),
    ];
    prop::collection::vec(step, 1..30).prop_map(|steps| {
        let mut thread = Thread::default();
        thread.say("user", "Begin");
        steps.into_iter().for_each(|step| drop(take(&mut thread, step)));
        thread
    })
}

/// Nothing is added if the step needs an item that isn't there.
fn take(thread: &mut Thread, step: Step) -> Option<String> {
    let (all, open) = (naive::items(thread), naive::open(thread));
    let closed: Vec<_> = all.iter().filter(|id| !open.contains(id)).cloned().collect();
    let pick = |at: Index, ids: &[String]| (!ids.is_empty()).then(|| at.get(ids).clone());
    let event = match step {
        Step::Say(by, text) => return Some(thread.say(by, &text)),
        Step::Open { kind, text, refs, supersedes } => {
            let refs: Vec<_> = refs.into_iter().filter_map(|at| pick(at, &all)).collect();
            let supersedes = supersedes.and_then(|at| pick(at, &open));
            json!({"kind": "opened", "item": kind, "text": text, "refs": refs, "supersedes": supersedes})
        }
        Step::Close(at) => json!({"kind": "closed", "closes": pick(at, &open)?}),
        Step::Reopen(at) => {
            let id = pick(at, &closed)?;
            let first = thread.events.iter().find(|event| event["id"] == id)?;
            let [item, text, refs] = ["item", "text", "refs"].map(|field| &first[field]);
            json!({"kind": "reopened", "reopens": id, "item": item, "text": text, "refs": refs})
        }
        Step::Retract(at) => json!({"kind": "retracted", "retracts": [pick(at, &all)?]}),
        Step::Spend(tokens, money) => {
            json!({"kind": "spent", "turns": 1, "tokens_in": tokens, "tokens_out": 7, "micro_usd": money})
        }
        Step::Cap(turns) => json!({"kind": "capped", "turns": turns}),
    };
    Some(thread.push("agent", event))
}
