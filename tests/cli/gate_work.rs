//! Scoring, typed reviews and routing, joined to settings, findings and asks.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column, text};

/// A project whose `judge` finds a criterion met if there is a file of its name.
fn job() -> Sandbox {
    let sandbox = Sandbox::new();
    let judge = r#"name=$(sed 's/.*"criterion":"\([a-z]*\)".*/\1/')
        [ -f "$name" ] && met=true || met=false; echo "{\"met\": $met, \"evidence\": \"seen\"}""#;
    sandbox.program("judge", judge);
    sandbox
        .program("triage", r#"echo '{"verdict": "retry", "grounds": "Near", "confidence": 0.9}'"#);
    sandbox.write("work.txt", "The work");
    sandbox
}

/// Runs a gate on a file saved with a BOM and CRLF.
fn gate(sandbox: &Sandbox, name: &str, input: &Value, flags: &[&str]) -> Ran {
    sandbox.write("input.json", format!("\u{feff}{input:#}\n").replace('\n', "\r\n"));
    sandbox.run(&[&["--json", "gate", name, "input.json"], flags].concat())
}

fn score(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    let contract = json!({"job": "Export", "criteria": ["one", "two", "three"],
        "files": ["work.txt"], "tests": "passed", "producer": "coder"});
    gate(sandbox, "score", &contract, &[&["--judge", "judge"], flags].concat())
}

fn open(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json(&["items"]), "text")
}

#[test]
fn work_goes_back_while_its_errors_shrink_and_then_to_a_person() {
    let sandbox = job();
    let attempt = || (score(&sandbox, &["--failure-judge", "triage"]).status, open(&sandbox).len());
    assert_eq!(attempt(), (1, 3));
    sandbox.write("one", "");
    assert_eq!([attempt(), attempt()], [(1, 2), (3, 2)]);
    assert!(text(&sandbox.json(&["asks"])[0]["diagnosis"]).contains("not shrinking"));
    sandbox.write("two", "");
    sandbox.write("work.txt", "Better work");
    assert_eq!((attempt(), sandbox.json(&["asks"])), ((0, 1), json!([])));
    assert_eq!(
        sandbox.json(&["audit", "--by", "gate,producer"]),
        json!([{"gate": "score", "producer": "coder", "count": 4, "passed": 1, "returned": 2, "escalated": 1, "pass_rate": 0.25}])
    );
}

#[test]
fn a_person_commits_work_or_sends_it_back() {
    let sandbox = job();
    let answer = |flags: &[&str]| {
        let ask = text(&score(&sandbox, &[]).json()["ask"]);
        text(&sandbox.json(&[&["answer", &ask], flags].concat())["outcome"])
    };
    assert_eq!(answer(&["--reject", "--reason", "Start again"]), "send_back");
    assert!(open(&sandbox)[0].ends_with("was rejected: Start again"));
    assert_eq!((answer(&["--approve"]), open(&sandbox).len()), ("commit".to_owned(), 3));
}

#[test]
fn a_handoff_names_what_waits_for_a_person() {
    let sandbox = job();
    sandbox.run(&["note", "work", "Export"]).ok();
    assert_eq!(score(&sandbox, &[]).status, 3);
    let (_, seed) = sandbox.handoff(&[]);
    assert!(seed.contains("waits for a person (Should the work on job \"Export\" commit?)"));
}

#[test]
fn work_is_not_blamed_for_a_judge_that_fails() {
    let sandbox = job();
    sandbox.program("judge", "exit 1");
    let failed = score(&sandbox, &["--failure-judge", "triage"]);
    assert_eq!((failed.status, open(&sandbox).len()), (3, 0));
    assert!(text(&failed.json()["diagnosis"]).contains("Not judged: two"));
}

#[test]
fn the_runs_of_a_criterion_are_under_way_at_once() {
    let sandbox = job();
    let judge = r#"echo >> began; until [ $(wc -l < began) -ge 3 ]; do sleep 0.05; done
        echo '{"met": true, "evidence": "seen"}'"#;
    sandbox.program("judge", judge);
    assert_eq!(score(&sandbox, &["--judge-timeout", "30"]).json()["runs"], json!([1.0, 1.0, 1.0]));
}

#[test]
fn a_check_runs_only_once_trusted_and_its_failure_zeroes_the_score() {
    let sandbox = job();
    sandbox.program("judge", r#"echo '{"met": true, "evidence": "seen"}'"#);
    sandbox.write("noloss.toml", "[checks]\ntxt = 'grep -q Done {file}'");
    score(&sandbox, &[]).refused(&["noloss trust"]);
    sandbox.run(&["trust"]).ok();
    let failed = score(&sandbox, &[]);
    assert_eq!((failed.status, &failed.json()["score"]), (3, &json!(0.0)));
    sandbox.write("work.txt", "Done");
    assert_eq!(score(&sandbox, &[]).json()["outcome"], "commit");
}

fn review(sandbox: &Sandbox, step: &str, change: Value) -> Ran {
    let mut review = json!({"step_id": step, "decision": "step_complete", "confidence": 0.9,
        "criteria_passed": ["Short"], "criteria_failed": [], "blocking_issues": [],
        "evidence": {"tests": "not_run"}, "notes": ""});
    review.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
    gate(sandbox, "review", &review, &[])
}

#[test]
fn a_review_opens_the_next_step_and_only_passed_checks_close_it() {
    let sandbox = Sandbox::new();
    sandbox.write("noloss.toml", "[defaults.review.steps]\nsend = ['tests']");
    review(&sandbox, "draft", json!({"decision": "approve_next_step", "next_step_id": "send"}))
        .ok();
    assert_eq!(open(&sandbox), ["send"]);
    let unchecked = review(&sandbox, "send", json!({}));
    assert_eq!((unchecked.status, open(&sandbox).len()), (1, 2));
    assert!(text(&unchecked.json()["problems"][0]).contains("not_run"));
    review(&sandbox, "send", json!({"evidence": {"tests": "passed"}})).ok();
    assert_eq!(open(&sandbox), [""; 0]);
}

#[test]
fn a_reviewers_question_and_its_answer_cross_a_handoff() {
    let sandbox = Sandbox::new();
    let asked =
        review(&sandbox, "draft", json!({"decision": "escalate_human", "notes": "Publish?"}));
    assert_eq!(
        (asked.status, column(&sandbox.json(&["asks"]), "question")),
        (3, vec!["Publish?".into()])
    );
    sandbox
        .run(&["answer", &text(&asked.json()["ask"]), "--approve", "--reason", "Legal agreed"])
        .ok();
    let seed = sandbox.handoff(&[]).1;
    assert!(seed.contains("said yes to: Publish?") && seed.contains("Legal agreed"), "{seed}");
}

#[test]
fn a_result_is_routed_once_and_the_role_names_the_next_engine() {
    let sandbox = Sandbox::new();
    sandbox.write("noloss.toml", "[roles]\nReviewer = 'claude'\nImplementer = 'codex'");
    sandbox.run(&["note", "work", "Add retries"]).ok();
    let dispatch = |role: &str| sandbox.json(&["handoff", "--to-role", role]);
    let route = |handoff: &Value, role: &str| {
        let result = json!({"dispatch": handoff["id"], "result_role": role,
            "verdict": "PATCH_REQUIRED", "evidence": "Two tests fail"});
        let ran = gate(&sandbox, "route", &result, &[]);
        json!([ran.status, ran.json()["next_role"], ran.json()["stop_condition"]])
    };
    let to_review = dispatch("reviewer");
    assert_eq!(["to", "role"].map(|it| text(&to_review[it])), ["claude", "Reviewer"]);
    assert_eq!(route(&to_review, "Planner"), json!([1, "stop", "wrong-role"]));
    assert_eq!(route(&to_review, "Reviewer"), json!([0, "Implementer", null]));
    assert_eq!(route(&to_review, "Reviewer"), json!([1, "stop", "already-routed"]));

    let to_patch = dispatch("Implementer");
    assert_eq!(to_patch["to"], "codex");
    assert!(sandbox.read(text(&to_patch["seed"])).contains("PATCH_REQUIRED: Two tests fail"));
    sandbox.run(&["handoff", "--to-role", "Planner"]).refused(&["Planner", "[roles]"]);
}

#[test]
fn a_secret_in_a_models_command_line_is_neither_shown_nor_stored() {
    const SECRET: &str = "Zq8vR2mXk41LpT9wYb3N";
    let (sandbox, mut shown) = (job(), Vec::new());
    sandbox.run(&["note", "work", "Ship"]).ok();
    let contract =
        json!({"job": "Export", "criteria": ["one"], "files": ["work.txt"], "tests": "passed"});
    for model in ["judge --api-key ", "absent --token=", "env API_KEY=", "API_KEY="] {
        let model = format!("{model}{SECRET} judge");
        shown.push(gate(&sandbox, "score", &contract, &["--judge", &model]));
        let drafting = ["--thread", "main", "--writer", &model, "--extractor", &model];
        shown.push(sandbox.run(&[&["handoff", "--to", "other"], &drafting[..]].concat()));
    }
    for command in ["export", "handoffs", "asks", "audit"] {
        shown.push(sandbox.run(&["--json", command]));
    }
    let shown = format!("{shown:?}");
    assert!(shown.contains("judge --api-key [") && !shown.contains(SECRET), "{shown}");
}
