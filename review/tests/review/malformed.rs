//! No malformed input ever advances work.
//!
//! Each property takes an input that does advance it, and breaks that in a generated way.

use noloss_ledger::ItemKind;
use noloss_review::record::{Outcome, Patch};
use noloss_review::route::{Next, Status};
use noloss_review::score::{self, Contract};
use noloss_review::step::Decision;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::*;

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-3.0..3.0).prop_map(Value::from),
        "\\PC{0,8}".prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            ("[a-z]{1,4}", inner).prop_map(|(name, value)| json!({name: value})),
        ]
    })
}

/// Values that can't stand where `good` does: another type, a number out of range, a near miss.
fn unlike(good: &Value, closed: bool) -> BoxedStrategy<Value> {
    let kind = std::mem::discriminant(good);
    let other = any_json().prop_filter("same type", move |it| std::mem::discriminant(it) != kind);
    let near = match good {
        Value::Number(_) => vec![json!(1.0001), json!(-0.0001), json!(90), json!(good.to_string())],
        Value::String(word) if closed => {
            let swapped = word.chars().flat_map(|c| match c.is_uppercase() {
                true => c.to_lowercase().next(),
                false => c.to_uppercase().next(),
            });
            vec![json!(swapped.collect::<String>()), json!(format!("{word} ")), json!({word: null})]
        }
        _ => vec![json!(1)],
    };
    prop_oneof![other, select(near)].boxed()
}

/// The text of `good`, with one of the fields that it `needs` broken, or broken as a whole.
fn broken(good: &Value, needs: &[&'static str]) -> impl Strategy<Value = String> + use<> {
    const CLOSED: &[&str] = &["verdict", "decision", "tests", "result_role"];
    let (whole, text) = (good.clone(), good.to_string());
    let wrong = select(needs.to_vec()).prop_flat_map(move |name| {
        let whole = whole.clone();
        unlike(&whole[name], CLOSED.contains(&name))
            .prop_map(move |bad| with(whole.clone(), &json!({name: bad})).to_string())
    });
    let values: Vec<_> = needs.iter().map(|name| &good[name]).collect();
    let twice = text.replacen('{', &format!("{{\"{}\":\"no\",", needs[0]), 1);
    let reshaped = select(vec![json!(values).to_string(), json!([good]).to_string(), twice]);
    let cut = any::<Index>().prop_map(move |at| text[..at.index(text.len())].to_owned());
    prop_oneof![6 => wrong, 1 => cut, 1 => reshaped, 1 => any_json().prop_map(|it| it.to_string())]
}

/// `advances` holds for `good`, and for nothing that is made by breaking it.
fn only_the_whole(good: &Value, needs: &[&'static str], advances: impl Fn(&str) -> bool) {
    let config = Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&broken(good, needs), |text| {
        prop_assert!(!advances(&text), "{text}");
        Ok(())
    });
    result.unwrap();
    assert!(advances(&good.to_string()));
}

fn outcome(project: &Project, contract: &str, vote: Value, advice: &str) -> Option<score::Outcome> {
    let (contract, advice) = (contract.parse::<Contract>().ok()?, saying(json!(advice)));
    let scored = project.keeper().score(&contract, &project.folder(), &saying(vote), Some(&advice));
    Some(scored.ok()?.outcome)
}

fn contract() -> Value {
    json!({"job": "j", "criteria": ["works"], "files": ["work.txt"], "tests": "passed"})
}

#[test]
fn no_malformed_patch_moves_a_record() {
    let (project, judge) = (Project::new(), saying(json!({"verdict": "pass", "confidence": 1})));
    let gates = project.gates().unwrap();
    only_the_whole(&plan(), &["state", "criteria"], |text| {
        let write = |patch: Patch| {
            project.keeper().record(
                &project.ledger.mint().to_string(),
                &patch,
                &gates,
                Some(&judge),
                now(),
            )
        };
        text.parse()
            .and_then(write)
            .is_ok_and(|it| it.record.get("state") == Some(&json!("planned")))
    });
}

#[test]
fn no_malformed_verdict_moves_a_record() {
    let project = Project::new();
    only_the_whole(&verdict("pass"), &["verdict", "confidence"], |text| {
        let write =
            project.write(&project.ledger.mint().to_string(), &plan(), &saying(json!(text)));
        write.outcome != Outcome::Escalated || !write.record.is_empty()
    });
}

#[test]
fn no_malformed_contract_or_vote_commits() {
    let (project, commit) = (Project::new(), Some(score::Outcome::Commit));
    let (vote, whole) = (json!({"met": true, "evidence": "e"}), contract().to_string());
    only_the_whole(&contract(), &["tests", "job", "criteria", "files"], |text| {
        outcome(&project, text, vote.clone(), "") == commit
    });
    only_the_whole(&vote, &["met"], |text| {
        outcome(&Project::new(), &whole, json!(text), "") == commit
    });
}

#[test]
fn no_malformed_advice_keeps_work_from_a_person() {
    let advice = json!({"verdict": "retry", "grounds": "g", "confidence": 0.9});
    only_the_whole(&advice, &["verdict", "confidence", "grounds"], |text| {
        let outcome =
            outcome(&Project::new(), &contract().to_string(), json!({"met": false}), text);
        outcome != Some(score::Outcome::Review)
    });
}

#[test]
fn no_malformed_review_opens_a_step() {
    let project = Project::new();
    let good = with(review(), &json!({"decision": "approve_next_step", "next_step_id": "send"}));
    let needs = [
        "decision",
        "step_id",
        "next_step_id",
        "confidence",
        "criteria_passed",
        "criteria_failed",
        "blocking_issues",
        "evidence",
        "notes",
    ];
    only_the_whole(&good, &needs, |text| {
        let checked = project.keeper().review(text, &project.folder()).unwrap();
        checked.decision != Decision::ChangesRequired || !project.open(ItemKind::Work).is_empty()
    });
}

#[test]
fn no_malformed_result_is_routed() {
    let project = Project::new();
    let good = json!({"dispatch": project.handoff("accepted", None), "result_role": "Reviewer", "verdict": "PATCH_REQUIRED", "evidence": "e"});
    only_the_whole(&good, &["verdict", "dispatch", "result_role"], |text| {
        let routed = project.keeper().route(text).unwrap();
        routed.next_role != Next::Stop || routed.status != Status::Blocked
    });
}
