//! At each gate, worse evidence never gives a better outcome.
//!
//! Evidence is a list of grades, where 0 is the best. Each property runs a gate on some grades, and
//! again with some of them raised.

use noloss_review::route::Status;
use noloss_review::step::Decision;
use noloss_review::{Answer, record, score};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::route::fresh;
use crate::step::check;
use crate::support::*;

const CASES: u32 = 96;

/// The choice at this grade. Higher grades take the last one.
fn graded<T: Clone>(grade: usize, choices: &[T]) -> T {
    choices[grade.min(choices.len() - 1)].clone()
}

/// `outcome` is higher for a better one.
fn never_improves<const N: usize, T: Ord + std::fmt::Debug>(outcome: impl Fn([usize; N]) -> T) {
    // Mostly zeros, so that many cases start from a pass.
    let grades = || prop::array::uniform::<_, N>(prop_oneof![N as u32 => Just(0), 1 => 1..4_usize]);
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        ..Config::default()
    };
    let fell = std::cell::Cell::new(0);
    let result = TestRunner::new(config).run(&(grades(), grades()), |(better, raise)| {
        let worse = std::array::from_fn(|n| better[n] + raise[n]);
        let (before, after) = (outcome(better), outcome(worse));
        prop_assert!(after <= before, "{better:?} gives {before:?}, and {worse:?} gives {after:?}");
        fell.set(fell.get() + u32::from(after < before));
        Ok(())
    });
    result.unwrap();
    assert!(fell.get() > CASES / 10, "the evidence hardly mattered");
}

#[test]
fn a_record() {
    never_improves(|[criteria, outcome, risk, word, confidence, fault, reply, history]| {
        let project = Project::new();
        let record = with(
            plan(),
            &json!({
                "criteria": graded(criteria, &[json!(["a", "b", "is nice"]), json!(["a", "is nice"]), json!(["is nice"])]),
                "outcome": graded(outcome, &["x", " "]),
                "risk": {"class": graded(risk, &["ui", "billing"])},
            }),
        );
        if history > 0
            && project.write("r1", &record, &saying(verdict("escalate"))).ask.is_some()
            && history > 1
        {
            project.answer(Answer::Reject("no"));
        }
        let answer = with(
            verdict("pass"),
            &json!({
                "verdict": graded(word, &["pass", "escalate", "return"]),
                "confidence": graded(confidence, &[1.0, 0.6, 0.59, 0.0]),
                "reasonCode": graded(fault, &["other", "missing-state"]),
            }),
        );
        let retracted = json!(format!("{answer} {}", verdict("return")));
        let judge = saying(graded(reply, &[answer, retracted, json!("Fine"), Value::Null]));
        project.write("r1", &record, &judge).outcome == record::Outcome::Accepted
    });
}

/// A criterion gets worse in all runs at once, or loses votes. One run's no is not always worse:
/// it can bring that run closer to the others, and work on which the runs agree may commit.
#[test]
fn a_score() {
    never_improves(|[tests, file, history, lost, a, b, c, d, e]| {
        let project = Project::new();
        project.file("work.txt", graded(file, &["the work", " "]));
        let contract = |tests: &str| json!({"criteria": ["0", "1", "2", "3", "4"], "tests": tests});
        if history > 0 {
            project.score(&contract("failed"), &saying(Value::Null));
        }
        if history > 1 {
            project.answer(Answer::Reject("no"));
        }
        let judge = scripted(|request| {
            let criterion: usize =
                request.field("criterion").unwrap().as_str().unwrap().parse().unwrap();
            match criterion == 0 && request.field("run").unwrap().as_u64().unwrap() <= lost as u64 {
                true => Value::Null,
                false => json!({"met": ([a, b, c, d, e][criterion] == 0), "evidence": "seen"}),
            }
        });
        let scored =
            project.score(&contract(graded(tests, &["passed", "not_run", "failed"])), &judge);
        scored.outcome == score::Outcome::Commit
    });
}

#[test]
fn a_review() {
    never_improves(|[decision, confidence, failed, blocking, tests, lint, path, history]| {
        let project = Project::with_settings(json!({"review": {"checks": ["lint"]}}));
        project.file("empty.txt", "");
        if history > 0 {
            check(&project, &json!({"evidence": {"tests": "failed"}}));
        }
        if history > 1 {
            check(&project, &json!({"decision": "escalate_human"}));
        }
        if history > 2 {
            project.answer(Answer::Reject("no"));
        }
        let results = ["passed", "not_run", "failed"];
        let checked = check(
            &project,
            &json!({
                "decision": graded(decision, &["step_complete", "escalate_human", "changes_required"]),
                "confidence": graded(confidence, &[1.0, 0.5, 0.49]),
                "criteria_failed": vec!["slow"; failed],
                "blocking_issues": vec!["no key"; blocking],
                "evidence": {
                    "tests": graded(tests, &results),
                    "lint": graded(lint, &results),
                    "changed_paths": [graded(path, &["work.txt", "empty.txt", "gone.txt"])],
                },
            }),
        );
        checked.decision == Decision::StepComplete
    });
}

#[test]
fn a_route() {
    never_improves(|[verdict, evidence, blockers, scope, role, history]| {
        let project = Project::new();
        if history > 0 {
            fresh(&project, &json!({}));
        }
        let dispatch = project.handoff("accepted", None);
        if history > 1 {
            fresh(&project, &json!({"evidence": "It got worse"}));
        }
        let result = json!({
            "dispatch": dispatch,
            "result_role": graded(role, &["Reviewer", "Implementer"]),
            "verdict": graded(verdict, &["PASS", "PATCH_REQUIRED", "BLOCKED"]),
            "evidence": graded(evidence, &["All tests pass", ""]),
            "blockers": vec!["no key"; blockers],
            "out_of_scope": scope > 0,
        });
        let routed = project.keeper().route(&result.to_string()).unwrap();
        let is_done = routed.stop_condition.is_some() && routed.status != Status::Blocked;
        assert!(routed.status != Status::Pass || !is_done || project.findings().is_empty());
        u8::from(is_done) + u8::from(is_done && routed.status == Status::Pass)
    });
}
