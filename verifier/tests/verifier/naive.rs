//! The rules once more, as slowly and plainly as they can be put.

use noloss_verifier::Rule;
use serde_json::{Value, json};

use crate::thread::{Broken, Thread, range_of};

fn opening<'a>(thread: &'a Thread, id: &str) -> Option<&'a Value> {
    thread.events.iter().find(|event| event["id"] == id && event["kind"] == "opened")
}

fn mentions(list: &Value, id: &str) -> bool {
    list.as_array().is_some_and(|ids| ids.iter().any(|other| other == id))
}

/// An item is open if the last event that names it opens it.
fn is_open(thread: &Thread, id: &str) -> bool {
    let last_word = thread.events.iter().rev().find_map(|event| {
        let opens = event["id"] == id || event["reopens"] == id;
        let ends =
            event["closes"] == id || event["supersedes"] == id || mentions(&event["retracts"], id);
        (opens || ends).then_some(opens)
    });
    last_word == Some(true)
}

pub(crate) fn items(thread: &Thread) -> Vec<String> {
    let openings = thread.events.iter().filter(|event| event["kind"] == "opened");
    openings.map(|event| event["id"].as_str().unwrap().to_owned()).collect()
}

pub(crate) fn open(thread: &Thread) -> Vec<String> {
    items(thread).into_iter().filter(|id| is_open(thread, id)).collect()
}

/// What a brief must list.
pub(crate) fn required(thread: &Thread) -> Vec<String> {
    let referred_to = |id: &str| {
        open(thread).iter().any(|other| mentions(&opening(thread, other).unwrap()["refs"], id))
    };
    open(thread).into_iter().filter(|id| rule(thread, id) != Rule::R7 || referred_to(id)).collect()
}

/// The rule that a mistake about this id breaks.
pub(crate) fn rule(thread: &Thread, id: &str) -> Rule {
    match opening(thread, id).and_then(|event| event["item"].as_str()) {
        Some("work") => Rule::R1,
        Some("question") => Rule::R2,
        Some("decision") => Rule::R3,
        Some("assumption") => Rule::R4,
        Some("finding") => Rule::R5,
        Some("artifact") => Rule::R7,
        Some("constraint") => Rule::R9,
        _ => Rule::R6,
    }
}

pub(crate) fn budget(thread: &Thread) -> Value {
    let sum = |field: &str| {
        let spent = thread.events.iter().filter(|event| event["kind"] == "spent");
        spent.filter_map(|event| event[field].as_u64()).reduce(|a, b| a + b)
    };
    let mut budget = json!({"micro_usd": sum("micro_usd")});
    for field in ["turns", "tokens_in", "tokens_out"] {
        budget[field] = json!(sum(field).unwrap_or(0));
    }
    if let Some(caps) = thread.events.iter().rfind(|event| event["kind"] == "capped") {
        budget["caps"] = json!({"turns": caps["turns"]});
    }
    budget
}

pub(crate) fn gate(thread: &Thread, brief: &Value) -> Broken {
    let listed = brief["items"].as_array().unwrap().iter();
    let listed: Vec<_> = listed.map(|item| item["id"].as_str().unwrap().to_owned()).collect();
    let dropped = required(thread).into_iter().filter(|id| !listed.contains(id));
    let not_open = listed.iter().filter(|id| !open(thread).contains(id)).cloned();
    let mut broken: Broken =
        dropped.chain(not_open).map(|id| (rule(thread, &id), Some(id))).collect();
    broken.extend((brief["range"] != range_of(&thread.export())).then_some((Rule::R6, None)));
    broken.extend((brief["budget"] != budget(thread)).then_some((Rule::R8, None)));
    broken.extend(brief.get("allowed_tools").map(|_| (Rule::R10, None)));
    broken
}
