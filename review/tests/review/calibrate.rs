//! A judge, measured against reference cases.

use noloss_review::record::Calibration;
use noloss_review::{Error, Judge};
use serde_json::{Value, json};

use crate::support::*;

const CASES: &str = "\
- {record: {goal: good-1}, verdict: pass}
- {record: {goal: good-2}, verdict: pass, tags: [short]}
- {record: {goal: bad-1}, verdict: return, tags: [vague]}
- {name: sly, record: {goal: good-3}, verdict: return, tags: [vague, short]}
- {record: {goal: unsure}, verdict: escalate}
";

fn calibrate(cases: &str, judge: &dyn Judge, bar: &str) -> Result<Calibration, Error> {
    let project = Project::new();
    project.file("gates.yaml", GATES.replace("planning,", "planning, cases: plans,"));
    project.file("plans.yaml", cases).gates()?.calibrate(None, judge, bar.parse().unwrap())
}

fn by_goal() -> Scripted<'static> {
    scripted(|request| {
        let goal = request.field("record").unwrap()["goal"].as_str().unwrap();
        assert_eq!(request.prompt().matches(goal).count(), 1, "a case was its own reference");
        let verdict = if goal.starts_with("bad") { "return" } else { "pass" };
        json!({"verdict": verdict, "confidence": if goal == "unsure" { 0.3 } else { 0.9 }})
    })
}

#[test]
fn it_gives_the_agreement_and_the_misses_by_tag() {
    let result = calibrate(CASES, &by_goal(), "80%").unwrap();
    assert_eq!((result.ok, result.agreement.get()), (true, 0.8));
    assert_eq!(result.misses[0].case, "sly");
    let tally = json!({"misses": 1, "cases": 2});
    assert_eq!(json!(result.misses_by_tag), json!({"short": tally, "vague": tally}));
    assert!(!calibrate(CASES, &by_goal(), "0.81").unwrap().ok);
}

#[test]
fn a_broken_judge_gets_nothing_right() {
    assert_eq!(calibrate(CASES, &saying(Value::Null), "0.8").unwrap().agreement.get(), 0.0);
}

#[test]
fn cases_that_cannot_measure_anything_are_an_error() {
    let error = |cases: &str| calibrate(cases, &by_goal(), "0").unwrap_err().to_string();
    assert!(error("[]").contains("no gate has reference cases"));
    assert!(error(&CASES.replace(", verdict: escalate", "")).contains("plans.yaml, line 5"));
}
