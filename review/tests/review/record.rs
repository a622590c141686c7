//! Transitions, requirements, findings, and what people and recipients can do.

use noloss_review::record::{Outcome, ReasonCode, Write};
use noloss_review::{Answer, Settled};
use serde_json::{Value, json};

use crate::support::*;

fn requiring(requirement: &str) -> Project {
    let project = Project::new();
    let when = "when: {field: state, becomes: [planned]}";
    project.file(
        "gates.yaml",
        format!("gates: [{{name: g, {when}, producedBy: p, require: [{requirement}]}}]"),
    );
    project
}

fn escalated() -> Project {
    let project = Project::new();
    project.patch(&json!({"state": "new", "outcome": "x"}));
    let patch = with(plan(), &json!({"outcome": null}));
    assert_eq!(
        project.write("r1", &patch, &saying(verdict("escalate"))).outcome,
        Outcome::Escalated
    );
    project
}

fn settle(project: &Project, answer: Answer<'_>) -> Write {
    let Settled::Record(write) = project.answer(answer) else { panic!("not a record's ask") };
    write
}

#[test]
fn each_requirement_has_its_edges() {
    let table = [
        (
            "present: true",
            json!(["x", 0, false, ["x"], {"k": 1}]),
            json!([null, "", " \n", "\u{200b}", [], {}, [" "]]),
        ),
        ("present: false", json!([null, " "]), json!(["x", 0])),
        (
            "minItems: 2",
            json!([["a", "b"], [0, 1, 2]]),
            json!([null, ["a"], ["a", " "], ["a", "A."], "ab", 2, {"a": 1, "b": 2}]),
        ),
        (
            "oneOf: [low, no, 2, true]",
            json!(["low", "no", 2, 2.0, true]),
            json!([null, "Low", "2", false, ["low"]]),
        ),
        (
            "maxAgeDays: 7",
            json!([
                "2025-03-03",
                "2025-03-03T12:00:00Z",
                "2025-03-03T07:00:00-05:00",
                "2025-03-09 08:00",
                "2025-03-11"
            ]),
            json!([
                null,
                "2025-03-02",
                "2025-03-03T11:59:59Z",
                "2025-04-01",
                "2025-02-30",
                "yesterday",
                1741600000
            ]),
        ),
    ];
    for (rule, good, bad) in table {
        let project = requiring(&format!("{{field: a.b, {rule}}}"));
        for (values, outcome) in [(good, Outcome::Accepted), (bad, Outcome::Returned)] {
            for value in values.as_array().unwrap() {
                project.patch(&json!({"state": "new", "a": null}));
                let write = project.patch(&json!({"state": "planned", "a": {"b": value}}));
                assert_eq!(write.outcome, outcome, "{rule} on {value}");
            }
        }
    }
}

#[test]
fn a_gate_fires_on_a_transition_and_on_a_change_to_what_it_passed() {
    for (before, patch, fires) in [
        (json!({}), json!({"state": "planned"}), true),
        (json!({"state": "new"}), json!({"state": "planned"}), true),
        (plan(), json!({"state": "urgent", "outcome": null}), true),
        (plan(), json!({"state": "planned", "outcome": null}), true),
        (plan(), json!({"outcome": null}), true),
        (plan(), json!({"state": "planned", "assignee": "ada"}), false),
        (plan(), json!({"state": "done", "outcome": null}), false),
    ] {
        let project = Project::new();
        project.patch(&before);
        assert_eq!(project.patch(&patch).outcome == Outcome::Returned, fires, "{before} {patch}");
    }
}

#[test]
fn the_record_is_checked_as_the_merge_would_leave_it() {
    let project = requiring("{field: a.kept, present: true}, {field: list.1, present: true}");
    project.patch(&json!({"a": {"kept": 1, "gone": 2}, "list": [1, 2, 3], "text": "t"}));

    let removing = project.patch(&json!({"state": "planned", "a": {"kept": null}}));
    assert_eq!(removing.failed[0].field, "a.kept");

    let write = project.patch(
        &json!({"state": "planned", "a": {"gone": null}, "list": [4, 5], "text": {"x": null}}),
    );
    assert_eq!(
        json!(write.record),
        json!({"state": "planned", "a": {"kept": 1}, "list": [4, 5], "text": {}})
    );
}

#[test]
fn a_failure_refuses_the_whole_write_and_asks_no_judge() {
    let (project, judge) = (Project::new(), saying(verdict("pass")));
    project.patch(&json!({"state": "new"}));
    let write = project.write("r1", &json!({"state": "planned", "title": "t"}), &judge);

    assert_eq!(json!(write.record), json!({"state": "new"}));
    assert_eq!(
        json!(write.failed),
        json!([{"field": "criteria", "message": "give two criteria"}, {"field": "outcome", "message": "is missing or blank"}])
    );
    assert!(write.advice.unwrap().starts_with("Fix the record"));
    assert_eq!(judge.calls(), 0);
    assert_eq!(project.keeper().standing("r1").unwrap().returned_to.as_deref(), Some("planner"));
    assert_eq!(project.audit(), ["ready returned missing-evidence planner 1"]);
}

#[test]
fn findings_follow_the_returns_and_only_that_records_pass_closes_them() {
    let project = Project::new();
    project.patch(&json!({"state": "planned"}));
    project.patch(&json!({"state": "planned"}));
    assert_eq!(project.findings().len(), 2);

    project.patch(&json!({"state": "planned", "outcome": "x"}));
    assert_eq!(
        project.findings(),
        ["Gate ready returned record r1 to planner. `criteria`: give two criteria"]
    );

    project.write("r10", &plan(), &saying(verdict("pass")));
    project.patch(&json!({"title": "an ungated write"}));
    assert_eq!(project.findings().len(), 1);

    project.patch(&plan());
    assert_eq!(project.findings(), [""; 0]);
    assert_eq!(project.keeper().standing("r1").unwrap().returned_to, None);
}

#[test]
fn a_record_is_the_same_in_every_thread() {
    let mut project = Project::new();
    project.patch(&json!({"outcome": "x"}));
    project.patch(&json!({"state": "planned"}));
    project.thread = "another";
    let write = project.patch(&json!({"state": "planned", "criteria": ["a", "b"]}));
    project.thread = "main";

    assert_eq!((write.outcome, project.findings().len()), (Outcome::Accepted, 0));
    assert_eq!(project.keeper().standings(None).unwrap()[0].record, write.record);
}

#[test]
fn every_gate_that_fires_must_pass() {
    let project = Project::new();
    let second = "  - {name: owned, when: {field: state, becomes: [planned]}, producedBy: lead, require: [{field: owner, present: true}]}";
    project.file("gates.yaml", format!("{GATES}{second}"));
    let judge = saying(verdict("escalate"));

    assert_eq!(project.write("r1", &json!({"state": "planned"}), &judge).failed.len(), 3);
    assert_eq!(project.write("r1", &plan(), &judge).returned_to.as_deref(), Some("lead"));
    assert_eq!(judge.calls(), 0);

    project.write("r1", &with(plan(), &json!({"owner": "me"})), &judge);
    assert_eq!(settle(&project, Answer::Approve(None)).gates, ["ready", "owned"]);
    assert_eq!(project.findings(), [""; 0]);
}

#[test]
fn a_held_write_lands_only_when_a_person_approves() {
    let project = escalated();
    let ask = project.ledger.asks().unwrap().remove(0);
    assert_eq!(project.keeper().standing("r1").unwrap().record["state"], "new");
    project.patch(&json!({"title": "written meanwhile"}));

    let write = settle(&project, Answer::Approve(None));
    assert_eq!(json!(write.record), with(plan(), &json!({"title": "written meanwhile"})));
    assert!(project.keeper().answer(&ask, Answer::Reject("no"), "me", now()).is_err());
}

#[test]
fn an_approval_does_not_waive_a_requirement_that_was_broken_meanwhile() {
    let project = Project::new();
    project.file("gates.yaml", GATES.replace("outcome, present: true", "blocker, present: false"));
    project.patch(&json!({"state": "new"}));
    project.write("r1", &plan(), &saying(verdict("escalate")));
    project.patch(&json!({"blocker": "no key"}));
    let write = settle(&project, Answer::Approve(None));
    assert_eq!((write.outcome, &write.record["state"]), (Outcome::Returned, &json!("new")));
}

#[test]
fn later_work_supersedes_a_held_write() {
    let risky = json!({"risk": {"class": "billing"}});
    for patch in [
        plan(),
        json!({"outcome": "swapped"}),
        json!({"state": "dropped"}),
        json!({"criteria": ["other"]}),
        risky,
    ] {
        let project = escalated();
        project.patch(&patch);
        assert_eq!(project.asks(), [], "{patch}");
    }
    let project = escalated();
    let first = project.asks();
    project.write("r1", &plan(), &saying(verdict("escalate")));
    assert_eq!(project.asks(), first);
    let unreadable = project.write("r1", &plan(), &saying(json!("what?")));
    assert_eq!(project.asks(), [unreadable.ask.unwrap()]);
}

#[test]
fn a_rejection_and_a_refusal_are_recorded_as_a_judges_return_is() {
    const REASON: &str = "untestable-criteria: Say how fast.";
    let returns: [fn(&Project) -> Write; 3] = [
        |project| project.write("r1", &plan(), &saying(verdict("return"))),
        |project| {
            project.write("r1", &plan(), &saying(verdict("escalate")));
            settle(project, Answer::Reject(REASON))
        },
        |project| {
            project.patch(&plan());
            project.keeper().refuse("r1", None, REASON).unwrap()
        },
    ];
    for give_back in returns {
        let project = Project::new();
        project.patch(&json!({"state": "new"}));
        let write = give_back(&project);

        assert_eq!((write.outcome, &write.record["state"]), (Outcome::Returned, &json!("new")));
        assert_eq!(write.returned_to.as_deref(), Some("planner"));
        assert_eq!(write.reason_code, Some(ReasonCode::UntestableCriteria));
        assert_eq!(project.audit()[0], "ready returned untestable-criteria planner 1");
        assert!(project.findings()[0].contains(REASON));
        project.patch(&with(plan(), &json!({"criteria": ["takes 1 s", "is nice"]})));
        assert_eq!(project.findings(), [""; 0]);
    }
}

#[test]
fn only_a_standing_pass_can_be_refused() {
    let project = Project::new();
    let refuse = |gate, reason| project.keeper().refuse("r1", gate, reason);
    assert_eq!(refuse(None, "no").unwrap_err().code(), "unknown_record");
    project.patch(&plan());
    assert!(refuse(Some("other"), "no").is_err() && refuse(None, " ").is_err());

    let write = refuse(None, "not what I need").unwrap();
    assert_eq!((write.record.get("state"), write.reason_code), (None, Some(ReasonCode::Other)));
    assert!(refuse(None, "twice").is_err());
}

#[test]
fn a_record_that_could_not_be_read_back_is_refused() {
    let project = Project::new();
    let deep = (0..100).fold(json!(1), |inner, _| json!({"a": inner}));
    for patch in [deep, json!({"text": "x".repeat(2 << 20)})] {
        let patch = patch.to_string().parse().unwrap();
        let refused = project.keeper().record("r1", &patch, &project.gates().unwrap(), None, now());
        assert_eq!(refused.unwrap_err().code(), "too_large");
    }
}

#[test]
fn any_name_and_a_secret_in_a_record_are_safe() {
    let (project, judge) = (Project::new(), saying(verdict("return")));
    let secret = format!("ghp_{}", "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5");
    for name in ["a#unmet/ready", "ü 1", &"long".repeat(500), &secret] {
        let write = project.write(name, &with(plan(), &json!({"outcome": secret})), &judge);
        assert_eq!((write.outcome, project.findings().len()), (Outcome::Returned, 1));
        project.write(name, &plan(), &saying(verdict("pass")));
        assert_eq!(Value::from(project.keeper().standing(name).unwrap().record), plan());
        assert_eq!(project.findings(), [""; 0]);
    }
    assert!(judge.asked.borrow().iter().all(|request| !request.prompt().contains(&secret)));
}

#[test]
fn a_secret_is_known_by_its_fields_name() {
    let patch = json!({"db": {"password": "hunter2hunter2X9", "user": "ada"}, "title": "A \"b\""});
    let record = Value::from(Project::new().patch(&patch).record);
    assert!(record["db"]["password"].as_str().unwrap().starts_with("[redacted:"), "{record}");
    assert_eq!((&record["db"]["user"], &record["title"]), (&json!("ada"), &patch["title"]));
}

#[test]
fn a_near_miss_of_a_guarded_value_is_refused() {
    let project = Project::new();
    project.file("gates.yaml", GATES.replace("[planned, urgent]", "[planned, 2, true]"));
    for state in [json!("Planned "), json!(["planned"]), json!("2"), json!("true")] {
        let patch = json!({"state": state}).to_string().parse().unwrap();
        let write = project.keeper().record("r1", &patch, &project.gates().unwrap(), None, now());
        assert!(write.unwrap_err().to_string().contains("slip past"), "{state}");
    }
}
