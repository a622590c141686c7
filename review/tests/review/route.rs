//! Routing.

use serde_json::{Value, json};

use crate::support::*;

/// The next role, the status and the stop condition.
pub(crate) fn route(project: &Project, dispatch: &str, change: &Value) -> String {
    let base = json!({"dispatch": dispatch, "result_role": "Reviewer", "verdict": "PATCH_REQUIRED", "evidence": "two tests fail"});
    let routed = json!(project.keeper().route(&with(base, change).to_string()).unwrap());
    assert!(!["codex", "src/"].iter().any(|it| routed.to_string().contains(it)), "{routed}");
    let words = ["next_role", "status", "stop_condition"].map(|name| routed[name].as_str());
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub(crate) fn fresh(project: &Project, change: &Value) -> String {
    route(project, &project.handoff("accepted", None), change)
}

#[test]
fn the_routing_table() {
    for (change, want) in [
        (json!({"verdict": "PASS", "blockers": "no key"}), "stop BLOCKED pass-with-blockers"),
        (json!({"next_role": "Planner", "out_of_scope": false}), "Implementer PASS"),
        (json!({"verdict": "REPLAN_REQUIRED"}), "Correction Planner PASS"),
        (json!({"verdict": "MISSING_EVIDENCE", "evidence_owner": "Planner"}), "Planner PASS"),
        (json!({"verdict": "MISSING_EVIDENCE"}), "stop BLOCKED no-evidence-owner"),
        (
            json!({"verdict": "MISSING_EVIDENCE", "evidence_owner": "codex"}),
            "stop BLOCKED no-evidence-owner",
        ),
        (json!({"verdict": "PASS", "next_role": "Correction Planner"}), "Correction Planner PASS"),
        (json!({"verdict": "PASS"}), "stop PASS done"),
        (json!({"verdict": "PASS", "next_role": "stop"}), "stop PASS done"),
        (json!({"verdict": "PASS", "next_role": "codex"}), "stop BLOCKED unknown-role"),
        (json!({"verdict": "BLOCKED", "next_role": "Planner"}), "stop BLOCKED blocked"),
        (json!({"verdict": "BLOCKED", "replan_reason": " "}), "stop BLOCKED blocked"),
        (json!({"verdict": "BLOCKED", "replan_reason": "src/a.rs is gone"}), "Planner PASS"),
        (json!({"verdict": "pass"}), "stop BLOCKED unknown-verdict"),
        (json!({"verdict": "PASS "}), "stop BLOCKED unknown-verdict"),
        (json!({"verdict": "PATCH-REQUIRED"}), "stop BLOCKED unknown-verdict"),
        (json!({"verdict": "ask codex"}), "stop BLOCKED unknown-verdict"),
        (json!({"out_of_scope": true}), "stop BLOCKED out-of-scope"),
        (json!({"out_of_scope": ["src/b.rs"]}), "stop BLOCKED out-of-scope"),
        (json!({"out_of_scope": [], "blockers": ["src/c.rs"]}), "Implementer PASS"),
        (json!({"evidence": " "}), "Implementer INCOMPLETE"),
        (json!({"verdict": "PASS", "evidence": null}), "stop INCOMPLETE done"),
        (json!({"result_role": "codex"}), "stop BLOCKED malformed-result"),
        (json!({"verdict": null}), "stop BLOCKED malformed-result"),
        (json!({"out_of_scope": 1}), "stop BLOCKED malformed-result"),
        (json!({"codex": true}), "stop BLOCKED malformed-result"),
    ] {
        assert_eq!(fresh(&Project::new(), &change), want, "{change}");
    }
}

#[test]
fn the_handoff_must_be_real_accepted_and_of_that_role() {
    let project = Project::new();
    let change = json!({"result_role": "Correction Planner"});
    for (dispatch, want) in [
        (project.handoff("accepted", Some("Correction Planner")), "Implementer PASS"),
        (project.handoff("accepted", Some("correction-planner")), "Implementer PASS"),
        (project.handoff("accepted", None).split_off(16), "Implementer PASS"),
        (project.handoff("accepted", Some("Planner")), "stop BLOCKED wrong-role"),
        (project.handoff("parked", None), "stop BLOCKED dispatch-not-accepted"),
        (project.handoff("abandoned", None), "stop BLOCKED dispatch-not-accepted"),
        (project.ledger.mint().to_string(), "stop BLOCKED unknown-dispatch"),
        (String::new(), "stop BLOCKED unknown-dispatch"),
    ] {
        assert_eq!(route(&project, &dispatch, &change), want);
    }
}

#[test]
fn a_handoff_is_routed_once_and_a_blocked_try_does_not_count() {
    let mut project = Project::new();
    let dispatch = project.handoff("accepted", None);
    assert_eq!(
        route(&project, &dispatch, &json!({"verdict": "pass"})),
        "stop BLOCKED unknown-verdict"
    );
    assert_eq!(route(&project, &dispatch, &json!({"verdict": "PASS"})), "stop PASS done");
    project.thread = "another";
    assert_eq!(
        route(&project, &dispatch.to_lowercase(), &json!({})),
        "stop BLOCKED already-routed"
    );
    assert_eq!(project.findings(), [""; 0]);
}

#[test]
fn a_reviewers_finding_lasts_until_a_reviewer_passes_on_evidence() {
    let project = Project::new();
    fresh(&project, &json!({}));
    let own_pass = json!({"verdict": "PASS", "result_role": "Implementer"});
    assert_eq!(fresh(&project, &own_pass), "stop BLOCKED open-findings");
    fresh(&project, &json!({"verdict": "PASS", "evidence": ""}));
    assert_eq!(project.findings(), ["Reviewer reported PATCH_REQUIRED: two tests fail"]);
    assert_eq!(project.audit()[1], "route returned PATCH_REQUIRED Reviewer 1");

    fresh(&project, &json!({"verdict": "PASS"}));
    assert_eq!(project.findings(), [""; 0]);
}
