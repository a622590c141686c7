//! A record's judge: what it is shown, what its answer is worth, and when it is asked.

use noloss_review::record::{Outcome, ReasonCode};
use serde_json::{Value, json};

use crate::support::*;

/// Which of 60 records the judge was asked about.
fn sampled(project: &Project, batch: &str) -> Vec<bool> {
    let judged = |n| {
        let judge = saying(verdict("pass"));
        project.write(&format!("{batch}{n}"), &plan(), &judge);
        judge.calls() == 1
    };
    (0..60).map(judged).collect()
}

fn count(sampled: &[bool]) -> usize {
    sampled.iter().filter(|&&judged| judged).count()
}

#[test]
fn what_each_answer_comes_to() {
    let pass = |change: Value| with(verdict("pass"), &change);
    let fail = |change: Value| with(verdict("return"), &change);
    for (answer, want) in [
        (verdict("pass"), "accepted -"),
        (pass(json!({"confidence": 0.6})), "accepted -"),
        (
            json!({"verdict": "pass", "confidence": 1, "reasonCode": null, "example": null}),
            "accepted -",
        ),
        (json!(format!("Here:\n```json\n{}\n```", verdict("pass"))), "accepted -"),
        (verdict("return"), "returned untestable-criteria"),
        (fail(json!({"reasonCode": "too-vague"})), "returned other"),
        (fail(json!({"example": "“Is\n  nice”"})), "returned untestable-criteria"),
        (fail(json!({"example": r#""criteria": ["is fast""#})), "returned untestable-criteria"),
        (pass(json!({"reasonCode": "none", "example": "N/A"})), "accepted -"),
        (json!(format!("On {}: {0} [1] {1}\nSo: {1}", plan(), verdict("pass"))), "accepted -"),
        (pass(json!({"reasonCode": "missing-state"})), "escalated pass-with-fault"),
        (pass(json!({"reasonCode": "too-vague"})), "escalated pass-with-fault"),
        (pass(json!({"example": "is nice"})), "escalated pass-with-fault"),
        (
            json!(format!("```json\n{}\n```\n{}", verdict("pass"), verdict("return"))),
            "escalated unreadable-verdict",
        ),
        (
            json!(format!("{} {}", verdict("pass"), pass(json!({"confidence": 0.1})))),
            "escalated unreadable-verdict",
        ),
        (
            json!(format!("{}\n**Verdict:** return", verdict("pass"))),
            "escalated unreadable-verdict",
        ),
        (
            json!(format!("{} {{\"verdict\": \"ret", verdict("pass"))),
            "escalated unreadable-verdict",
        ),
        (pass(json!({"really": verdict("return")})), "escalated unreadable-verdict"),
        (verdict("escalate"), "escalated judge-escalated"),
        (pass(json!({"confidence": 0.59})), "escalated low-confidence"),
        (fail(json!({"confidence": 0.59})), "escalated low-confidence"),
        (pass(json!({"example": "is cheap"})), "escalated example-not-in-record"),
        (fail(json!({"example": "is cheap"})), "escalated example-not-in-record"),
        (pass(json!({"confidence": 1.2})), "escalated unreadable-verdict"),
        (pass(json!({"confidence": "0.9"})), "escalated unreadable-verdict"),
        (pass(json!({"confidence": null})), "escalated unreadable-verdict"),
        (verdict("PASS"), "escalated unreadable-verdict"),
        (pass(json!({"verdict": {"pass": null}})), "escalated unreadable-verdict"),
        (json!(["pass", 1]), "escalated unreadable-verdict"),
        (
            json!(r#"{"verdict":"return","verdict":"pass","confidence":1}"#),
            "escalated unreadable-verdict",
        ),
        (Value::Null, "escalated judge-failed"),
    ] {
        let (project, judge) = (Project::new(), saying(answer.clone()));
        let write = project.write("r1", &plan(), &judge);

        assert_eq!(project.audit(), [format!("ready {want} planner 1")], "{answer}");
        assert_eq!(write.record.is_empty(), write.outcome != Outcome::Accepted);
        assert_eq!(project.asks().len(), usize::from(write.outcome == Outcome::Escalated));
        assert_eq!(project.findings().len(), usize::from(write.outcome == Outcome::Returned));
        assert_eq!(judge.calls(), 1);
    }
}

#[test]
fn every_reason_code_is_kept() {
    assert_eq!(ReasonCode::ALL.len(), 8);
    for &code in ReasonCode::ALL {
        let judge = saying(with(verdict("return"), &json!({"reasonCode": code})));
        assert_eq!(Project::new().write("r1", &plan(), &judge).reason_code, Some(code));
    }
}

#[test]
fn the_ask_carries_an_unreadable_answer_and_the_record() {
    let project = Project::new();
    project.write("r1", &plan(), &saying(json!("Looks fine\nto me")));
    let diagnosis = &project.ledger.asks().unwrap()[0].diagnosis;
    assert!(diagnosis.contains("Looks fine\nto me") && diagnosis.contains("is nice"));
}

#[test]
fn with_no_judge_a_sampled_crossing_escalates() {
    let (project, patch) = (Project::new(), plan().to_string().parse().unwrap());
    let write = project.keeper().record("r1", &patch, &project.gates().unwrap(), None, now());
    assert!(write.unwrap().diagnosis.unwrap().contains("[judges]"));
    assert_eq!(project.asks().len(), 1);
}

#[test]
fn the_judge_sees_the_rubric_four_cases_and_the_record() {
    let (project, judge) = (Project::new(), saying(verdict("pass")));
    project.file("gates.yaml", GATES.replace("planning,", "planning, cases: plans,"));
    project.file("plans.yaml", (1..=5).map(|n| format!("- input: case-{n}\n")).collect::<String>());
    project.write("r1", &plan(), &judge);

    let prompt = judge.asked.borrow()[0].prompt().to_owned();
    assert!(
        ["must be testable", "case-1", "case-4", "is nice"].iter().all(|it| prompt.contains(it))
    );
    assert!(!prompt.contains("case-5"));
}

#[test]
fn a_risk_escalates_whatever_the_judge_says_or_is_not_asked() {
    for (rate, word, calls) in [(1, "pass", 1), (1, "return", 1), (0, "pass", 0)] {
        for class in [json!("billing"), json!("Billing "), json!(["ui", "billing"])] {
            let project = Project::with_settings(json!({"gates": {"sampleRate": rate}}));
            let judge = saying(verdict(word));
            project.write("r1", &with(plan(), &json!({"risk": {"class": class}})), &judge);
            assert_eq!(project.audit(), ["ready escalated always-escalate planner 1"]);
            assert_eq!(judge.calls(), calls);
        }
    }
}

#[test]
fn the_projects_settings_override_the_gates_file() {
    let project = Project::with_settings(json!({"gates": {
        "sampleRate": 1, "escalateBelow": 0.95, "rubrics": {"planning": "ours.md"}, "cases": {"plans": "ours.yaml"},
    }}));
    let own = "planning, cases: plans, sampleRate: 0, escalateBelow: 0.1,";
    project.file("gates.yaml", GATES.replace("planning,", own));
    project.file("ours.md", "Our rubric").file("ours.yaml", "cases: [our-case]");
    let judge = saying(verdict("pass"));

    assert_eq!(project.write("r1", &plan(), &judge).outcome, Outcome::Escalated);
    let prompt = judge.asked.borrow()[0].prompt().to_owned();
    assert!(prompt.contains("Our rubric") && prompt.contains("our-case"));
    assert!(!prompt.contains("must be testable"));
}

#[test]
fn sampling_is_reproducible_and_near_its_rate() {
    let project = || Project::with_settings(json!({"gates": {"sampleRate": 0.5}}));
    let first = sampled(&project(), "r");
    assert_eq!(first, sampled(&project(), "r"));
    assert!((20..=40).contains(&count(&first)), "{}", count(&first));
    assert_eq!(count(&sampled(&Project::new(), "r")), 60);
}

#[test]
fn sampling_falls_with_passes_and_goes_back_up_at_a_return() {
    let project = Project::with_settings(json!({"gates": {"halveAfter": 3, "minSampleRate": 0.2}}));
    let first = sampled(&project, "a");
    assert_eq!(count(&first[..3]), 3);
    assert!((5..=20).contains(&count(&sampled(&project, "b"))));

    project.keeper().refuse("a0", None, "not good after all").unwrap();
    assert_eq!(count(&sampled(&project, "c")[..3]), 3);
}

#[test]
fn a_refused_record_is_judged_even_outside_the_sample() {
    let project = Project::with_settings(json!({"gates": {"sampleRate": 0.000001}}));
    let judge = saying(verdict("return"));
    assert_eq!(project.write("r1", &plan(), &judge).outcome, Outcome::Accepted);
    project.keeper().refuse("r1", None, "no").unwrap();
    let changed = with(plan(), &json!({"outcome": "y"}));
    assert_eq!(project.write("r1", &changed, &judge).outcome, Outcome::Returned);
}

#[test]
fn a_pass_does_not_hold_for_a_record_that_changed_while_it_was_judged() {
    let project = Project::new();
    let judge = scripted(|request| {
        assert!(!project.patch(&json!({"title": "slipped in"})).record.contains_key("state"));
        verdict(if request.prompt().contains("slipped in") { "return" } else { "pass" })
    });
    assert_eq!(project.write("r1", &plan(), &judge).outcome, Outcome::Returned);
    assert_eq!(judge.calls(), 2);
}

#[test]
fn a_record_that_never_holds_still_is_an_error() {
    let project = Project::new();
    let judge = scripted(|request| {
        project.patch(&json!({"title": "x".repeat(request.prompt().len())}));
        verdict("pass")
    });
    let (patch, gates) = (plan().to_string().parse().unwrap(), project.gates().unwrap());
    let write = project.keeper().record("r1", &patch, &gates, Some(&judge), now());
    assert_eq!(write.unwrap_err().code(), "contended");
}
