//! Declared gates, from their files to a person's answer.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column, text};

const GATES: &str = "\
gates:
  - name: ready
    when: {field: state, becomes: [planned]}
    producedBy: planner
    require:
      - {field: criteria, minItems: 2, message: give two criteria}
      - {field: plan.owner, present: true}
    judge:
      rubric: planning
      cases: plans
      alwaysEscalate: {risk: [billing]}
";

const CASES: &str = "\
- {record: {n: 1}, verdict: pass}
- {record: {n: 2}, verdict: pass}
- {record: {n: 3}, verdict: pass}
- {record: {n: 4}, verdict: pass}
- {record: {n: 5}, verdict: return, tags: [vague]}
";

/// A project whose program `judge` logs each request to `requests`, and prints the file `verdict`.
fn project(verdict: &str, confidence: f64) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("USER".into(), "ada".into()));
    sandbox.write("gates.yaml", GATES);
    sandbox.write("planning.md", "Criteria must be testable.\n");
    sandbox.write("plans.yaml", CASES);
    sandbox.write("requests", "");
    sandbox.program("judge", "printf '%s\\n' \"$(cat)\" >> requests; cat verdict");
    let code = if verdict == "pass" { "other" } else { "untestable-criteria" };
    let verdict = json!({"verdict": verdict, "confidence": confidence,
        "reasonCode": code, "example": "", "note": "Too vague."});
    sandbox.write("verdict", verdict.to_string());
    sandbox
}

fn plan() -> Value {
    json!({"state": "planned", "criteria": ["fast", "nice"], "plan": {"owner": "Zoë"}})
}

fn record(sandbox: &Sandbox, name: &str, patch: &Value) -> Ran {
    sandbox.write("patch.json", patch.to_string());
    record_saved(sandbox, name)
}

fn record_saved(sandbox: &Sandbox, name: &str) -> Ran {
    let flags = ["--patch", "patch.json", "--gates", "gates.yaml", "--judge", "judge", "--json"];
    sandbox.run(&[&["gate", "record", name], &flags[..]].concat())
}

fn requests(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.read("requests").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn audited(sandbox: &Sandbox) -> String {
    sandbox.run(&["audit", "--by", "gate,reason,producer", "--csv"]).ok()
}

#[test]
fn unmet_requirements_are_all_named_and_no_judge_is_asked() {
    let sandbox = project("pass", 0.9);
    record(&sandbox, "r1", &json!({"state": "new"})).ok();
    let ran = record(&sandbox, "r1", &json!({"state": "planned", "plan": {"owner": " "}}));
    let write = ran.json();
    assert_eq!((ran.status, &write["record"]), (1, &json!({"state": "new"})));
    assert_eq!(column(&write["failed"], "field"), ["criteria", "plan.owner"]);
    assert_eq!(sandbox.json(&["gate", "show", "r1"])["returned_to"], "planner");
    assert_eq!(column(&sandbox.json(&["items"]), "kind"), ["finding"; 2]);
    assert_eq!(requests(&sandbox).len(), 0);

    record(&sandbox, "r1", &plan()).ok();
    record(&sandbox, "r1", &json!({"state": "planned", "title": "No transition"})).ok();
    assert_eq!(column(&sandbox.json(&["items"]), "kind"), ["constraint"; 2]);
    let [request] = &requests(&sandbox)[..] else { panic!("the judge is asked once") };
    assert_eq!((&request["record"], request["cases"].as_array().unwrap().len()), (&plan(), 4));
    assert!(audited(&sandbox).ends_with(
        "\nready,missing-evidence,planner,1,0,1,0,0.0000\nready,,planner,1,1,0,0,1.0000\n"
    ));
}

#[test]
fn a_near_miss_of_a_guarded_value_is_refused() {
    let sandbox = project("pass", 0.9);
    for state in ["PLANNED", " planned ", "Planned."] {
        record(&sandbox, "r1", &json!({"state": state})).refused(&["`ready`", "planned"]);
    }
    assert_eq!(sandbox.json(&["gate", "show"]), json!([]));
    record(&sandbox, "r1", &json!({"state": "unplanned"})).ok();
}

#[test]
fn an_approval_writes_the_held_patch_once_and_is_signed() {
    let sandbox = project("pass", 0.5);
    let held = record(&sandbox, "r1", &plan());
    let ask = text(&held.json()["ask"]);
    assert_eq!((held.status, &held.json()["record"]), (3, &json!({})));
    sandbox.run(&["answer", &ask, "--floor"]).refused(&["--approve"]);

    let approved = sandbox.run(&["answer", &ask[20..], "--approve", "--reason", "Fine", "--json"]);
    assert_eq!((approved.status, &approved.json()["record"]), (0, &plan()));
    assert_eq!(sandbox.json(&["asks"]), json!([]));
    let answered = &sandbox.json(&["asks", "--all"])[0]["answered"];
    assert_eq!(
        ["answer", "who", "reason"].map(|it| text(&answered[it])),
        ["approve", "ada", "Fine"]
    );
    sandbox.run(&["answer", &ask, "--reject", "--reason", "No"]).refused(&["ada answered", "Fine"]);
}

#[test]
fn a_rejection_and_a_refusal_count_as_a_judges_return_does() {
    let reason = "untestable-criteria: Too vague.";
    let judged = project("return", 0.9);
    record(&judged, "r1", &plan());
    let rejected = project("escalate", 0.9);
    let ask = text(&record(&rejected, "r1", &plan()).json()["ask"]);
    rejected.run(&["answer", &ask, "--reject", "--reason", reason]).ok();
    let refused = project("pass", 0.9);
    record(&refused, "r1", &plan()).ok();
    refused.run(&["gate", "refuse", "r1", "--reason", reason]).ok();

    for sandbox in [judged, rejected, refused] {
        assert!(audited(&sandbox).contains("\nready,untestable-criteria,planner,1,0,1,0,0.0000\n"));
        let standing = sandbox.json(&["gate", "show", "r1"]);
        assert!(standing["record"]["state"].is_null() && standing["returned_to"] == "planner");
        assert!(sandbox.handoff(&[]).1.contains(&format!("to planner. {reason}")));
    }
}

#[test]
fn a_judge_that_fails_or_rambles_leaves_it_to_a_person() {
    for (script, diagnosis) in [("echo Looks fine", "Looks fine"), ("exit 7", "could not run")] {
        let sandbox = project("pass", 0.9);
        sandbox.program("judge", script);
        assert_eq!(record(&sandbox, "r1", &plan()).status, 3);
        assert!(text(&sandbox.json(&["asks"])[0]["diagnosis"]).contains(diagnosis));
    }
}

#[test]
fn the_projects_settings_turn_every_gate() {
    let sandbox = project("pass", 0.9);
    sandbox.write("ours.md", "Our own rubric.");
    sandbox.write(
        "noloss.toml",
        "[defaults.gates]\nescalateBelow = 0.95\nrubrics.planning = 'ours.md'",
    );
    assert_eq!(record(&sandbox, "r1", &plan()).status, 3);
    sandbox.write("noloss.toml", "[defaults.gates]\nsampleRate = 0");
    assert_eq!(record(&sandbox, "r2", &plan()).status, 0);
    record(&sandbox, "r3", &json!({"risk": "billing"})).ok();
    assert_eq!(record(&sandbox, "r3", &plan()).status, 3);
    assert_eq!(column(&json!(requests(&sandbox)), "rubric"), ["Our own rubric."]);
}

#[test]
fn a_mistake_is_reported_with_its_line_however_the_file_was_saved() {
    for (right, wrong, line, naming) in [
        ("producedBy", "producedby", 4, "producedby"),
        ("[planned]", "planned", 3, "a list"),
        ("{field: state, becomes: [planned]}", "planned", 3, "keys and values"),
        ("minItems: 2", "minItems: two", 6, ""),
        ("present: true", "presnt: true", 7, "presnt"),
        ("rubric: planning", "rubric: planing", 9, "planing.md"),
        ("cases: plans", "sampleRate: 1.5", 10, "0 to 1"),
        ("      cases", "\tcases", 10, "tab"),
        ("cases: plans", "rubric: planning", 10, "rubric"),
    ] {
        let (sandbox, gates) = (project("pass", 0.9), GATES.replace(right, wrong));
        for saved in [gates.clone(), format!("\u{feff}{}", gates.replace('\n', "\r\n"))] {
            sandbox.write("gates.yaml", saved);
            record(&sandbox, "r1", &plan())
                .refused(&[&format!("gates.yaml, line {line}:"), naming]);
        }
        assert_eq!(sandbox.json(&["gate", "show"]), json!([]));
    }
}

#[test]
fn files_saved_on_windows_read_like_clean_ones() {
    let clean = project("pass", 0.9);
    record(&clean, "r1", &plan()).ok();
    let utf8: fn(&str) -> Vec<u8> = |text| text.into();
    for encode in [utf8, |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let sandbox = project("pass", 0.9);
        sandbox.write("patch.json", format!("{:#}", plan()));
        for file in ["gates.yaml", "planning.md", "plans.yaml", "patch.json"] {
            let saved = format!("\u{feff}{}", sandbox.read(file).replace('\n', "\r\n"));
            sandbox.write(file, encode(&saved));
        }
        record_saved(&sandbox, "r1").ok();
        assert_eq!(requests(&sandbox), requests(&clean));
    }
    for (file, content) in
        [("planning.md", &b"Crit\xe8res"[..]), ("patch.json", b"{\"a\":\"\xe8\"}")]
    {
        let sandbox = project("pass", 0.9);
        sandbox.write("patch.json", plan().to_string());
        sandbox.write(file, content);
        record_saved(&sandbox, "r1").refused(&[file, "UTF-8"]);
    }
}

#[test]
fn calibration_fails_under_its_bar() {
    let sandbox = project("pass", 0.9);
    let calibrate = ["--json", "gate", "calibrate", "--gates", "gates.yaml", "--judge", "judge"];
    let at_the_bar = sandbox.run(&calibrate);
    assert_eq!((at_the_bar.status, &at_the_bar.json()["agreement"]), (0, &json!(0.8)));
    assert_eq!(at_the_bar.json()["misses_by_tag"]["vague"]["misses"], 1);
    assert_eq!(sandbox.run(&[&calibrate[..], &["--bar", "81%"]].concat()).status, 1);
}
