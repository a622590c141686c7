//! Typed reviews.

use noloss_ledger::ItemKind;
use noloss_review::Answer;
use noloss_review::step::{Checked, Decision};
use serde_json::{Value, json};

use crate::support::*;

pub(crate) fn check(project: &Project, change: &Value) -> Checked {
    project.keeper().review(&with(review(), change).to_string(), &project.folder()).unwrap()
}

#[test]
fn each_problem_is_named_and_advances_nothing() {
    let mut table = vec![
        (json!({"decision": "approved"}), "`approved`"),
        (json!({"decision": "STEP_COMPLETE"}), "`decision`"),
        (json!({"confidence": 1.2}), "`confidence`"),
        (json!({"confidence": -0.1}), "`confidence`"),
        (json!({"confidence": 0.3}), "`confidence`"),
        (json!({"confidence": true}), "`confidence`"),
        (json!({"step_id": " "}), "`step_id`"),
        (json!({"next_step_id": " "}), "`next_step_id`"),
        (json!({"next_step_id": "draft"}), "`next_step_id`"),
        (json!({"criteria_failed": ["too slow"]}), "too slow"),
        (json!({"criteria_failed": "none"}), "`criteria_failed`"),
        (json!({"decision": "step_complete", "blocking_issues": ["no key"]}), "no key"),
        (json!({"evidence": {"changed_paths": ["work.txt", "gone.md"]}}), "gone.md"),
        (json!({"evidence": {"changed_paths": [".."]}}), "`..`"),
        (json!({"evidence": {"changed_paths": [""]}}), "changed path"),
        (json!({"evidence": {"lint": "failed"}}), "`lint`"),
        (json!({"evidence": {"tests": "green"}}), "`evidence.tests`"),
        (json!({"evidence": {"test": "failed"}}), "`evidence.test`"),
        (json!({"then_run": "git push"}), "`then_run`"),
        (json!({"decision": "escalate_human", "notes": " "}), "question"),
    ];
    let whole = review();
    table
        .extend(whole.as_object().unwrap().keys().map(|name| (json!({name: null}), name.as_str())));
    for (change, named) in table {
        let project = Project::new();
        let mut change_all = json!({"decision": "approve_next_step", "next_step_id": "send"});
        change_all.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        let checked = check(&project, &change_all);

        assert_eq!(
            (checked.decision, checked.next_step_id),
            (Decision::ChangesRequired, None),
            "{change}"
        );
        assert!(
            matches!(&checked.problems[..], [one] if one.contains(named)),
            "{:?}",
            checked.problems
        );
        assert_eq!((project.open(ItemKind::Work).len(), project.asks().len()), (0, 0));
        assert_eq!(project.audit(), ["review changes_required invalid-review - 1"]);
    }
}

#[test]
fn all_problems_are_named_at_once() {
    let change = json!({"decision": "ok", "confidence": 2, "notes": null, "evidence": {"changed_paths": ["gone"]}});
    assert_eq!(check(&Project::new(), &change).problems.len(), 4);
}

#[test]
fn text_that_is_no_review_requires_changes() {
    let project = Project::new();
    let twice = review().to_string().replacen('{', r#"{"decision":"changes_required","#, 1);
    for text in ["", "LGTM", "[]", "null", &twice] {
        let checked = project.keeper().review(text, &project.folder()).unwrap();
        assert_eq!((checked.decision, checked.problems.len()), (Decision::ChangesRequired, 1));
    }
}

#[test]
fn not_run_is_never_passed() {
    let project = Project::with_settings(
        json!({"review": {"checks": ["tests"], "steps": {"prose": [], "code": ["lint"]}}}),
    );
    for (step, evidence, completes) in [
        ("draft", json!({"tests": "passed", "lint": "not_run"}), true),
        ("draft", json!({"tests": "not_run"}), false),
        ("draft", json!({}), false),
        ("prose", json!({"tests": "not_run"}), true),
        ("code", json!({"tests": "passed"}), false),
        ("code", json!({"lint": "passed"}), true),
    ] {
        let checked = check(&project, &json!({"step_id": step, "evidence": evidence}));
        assert_eq!(checked.decision == Decision::StepComplete, completes, "{step} {evidence}");
    }
}

#[test]
fn a_step_is_opened_once_returned_and_closed() {
    let project = Project::new();
    let approve = json!({"decision": "approve_next_step", "next_step_id": "send"});
    check(&project, &approve);
    assert_eq!(check(&project, &approve).next_step_id.as_deref(), Some("send"));
    assert_eq!(project.open(ItemKind::Work), ["send"]);

    let changes = json!({"step_id": "send", "decision": "changes_required", "blocking_issues": ["no key"], "notes": ""});
    assert_eq!(check(&project, &changes).problems, [""; 0]);
    check(&project, &json!({}));
    assert_eq!(project.findings(), ["Step send needs changes: Blocking: no key"]);

    check(&project, &json!({"step_id": "send", "confidence": 7}));
    assert_eq!(
        check(&project, &json!({"step_id": "send", "next_step_id": "x"})).next_step_id,
        None
    );
    assert_eq!((project.findings().len(), project.open(ItemKind::Work).len()), (0, 0));
}

#[test]
fn a_question_waits_for_a_person_whose_answer_is_carried() {
    for (answer, kind) in [
        (Answer::Approve(None), ItemKind::Decision),
        (Answer::Reject("not yet"), ItemKind::Finding),
    ] {
        let project = Project::new();
        let question = json!({"decision": "escalate_human", "notes": "Publish?"});
        assert_eq!(check(&project, &question).ask, check(&project, &question).ask);
        assert_eq!(check(&project, &json!({})).decision, Decision::EscalateHuman);
        assert_eq!(project.ledger.asks().unwrap()[0].question, "Publish?");

        project.answer(answer);
        assert!(project.open(kind)[0].contains("Publish?") && project.asks().is_empty());
    }
}

#[test]
fn what_a_review_faults_beside_its_question_stays_open() {
    let project = Project::new();
    let review =
        json!({"decision": "escalate_human", "notes": "Publish?", "blocking_issues": ["It leaks"]});
    check(&project, &review);
    project.answer(Answer::Approve(None));
    assert_eq!(project.findings(), ["Step draft needs changes: Blocking: It leaks"]);
}
