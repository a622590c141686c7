//! Scoring, retries and checks.

use noloss_engines::Access;
use noloss_review::score::{Outcome, Reason, Scored};
use noloss_review::{Answer, Error, Judge, Settled};
use serde_json::{Value, json};

use crate::support::*;

fn contract(change: &Value) -> Value {
    let criteria: Vec<_> = (0..10).map(|n| n.to_string()).collect();
    with(
        json!({"job": "j", "criteria": criteria, "files": ["work.txt"], "tests": "passed"}),
        change,
    )
}

/// A judge that, in each run, finds that many of the first criteria met.
pub(crate) fn meeting(met: [u64; 3]) -> Scripted<'static> {
    scripted(move |request| {
        let criterion = request.field("criterion").unwrap().as_str().unwrap().parse().unwrap_or(0);
        let run = request.field("run").unwrap().as_u64().unwrap() as usize;
        json!({"met": met[run - 1] > criterion, "evidence": "seen"})
    })
}

fn advising(verdict: &str, confidence: f64) -> Scripted<'static> {
    saying(json!({"verdict": verdict, "grounds": "the grounds", "confidence": confidence}))
}

impl Project {
    fn try_score(
        &self,
        change: &Value,
        judge: &dyn Judge,
        failure: Option<&dyn Judge>,
    ) -> Result<Scored, Error> {
        let environment = [("PATH", "/usr/bin:/bin")].into_iter().collect();
        let checks = [
            ("json", "grep -q ok {file}"),
            ("schema.json", "true"),
            ("c", "sh -c 'echo ran >> log; echo broken; exit 2'"),
            ("go", "no-such-program"),
        ];
        let checks = checks.map(|(kind, command)| (kind.to_owned(), command.to_owned()));
        let folder =
            self.folder().checking(checks.into(), Access::new(environment, self.root().into()));
        self.keeper().score(&contract(change).to_string().parse()?, &folder, judge, failure)
    }

    pub(crate) fn score(&self, change: &Value, judge: &dyn Judge) -> Scored {
        self.try_score(change, judge, None).unwrap()
    }

    /// An attempt that meets so many criteria, before a failure judge who says retry.
    pub(crate) fn attempt(&self, change: &Value, met: u64) -> Scored {
        self.try_score(change, &meeting([met; 3]), Some(&advising("retry", 0.9))).unwrap()
    }
}

#[test]
fn the_majority_the_bar_and_the_spread_decide() {
    for (met, tests, score, spread, reason) in [
        ([6, 6, 6], "passed", 0.6, 0.0, None),
        ([6, 6, 6], "not_run", 0.6, 0.0, None),
        ([5, 6, 7], "passed", 0.6, 0.2, None),
        ([8, 6, 8], "passed", 0.8, 0.2, None),
        ([5, 5, 7], "passed", 0.5, 0.2, Some(Reason::NoFailureJudge)),
        ([10, 7, 10], "passed", 1.0, 0.3, Some(Reason::JudgesDisagree)),
        ([10, 10, 10], "failed", 0.0, 0.0, Some(Reason::NoFailureJudge)),
    ] {
        let (project, judge) = (Project::new(), meeting(met));
        let scored = project.score(&json!({"tests": tests}), &judge);

        let found =
            (scored.measurement.score.get(), scored.measurement.spread.get(), scored.reason);
        assert_eq!(found, (score, spread, reason), "{met:?} {tests}");
        assert_eq!(
            scored.outcome,
            if reason.is_none() { Outcome::Commit } else { Outcome::Review }
        );
        assert_eq!(project.asks(), Vec::from_iter(scored.ask));
        assert_eq!(judge.calls(), 30);
        assert!(judge.asked.borrow()[0].prompt().contains("the work"));
    }
}

#[test]
fn every_number_is_a_setting_and_is_recorded() {
    for (settings, met, tests, outcome) in [
        (json!({"commit_at": 0.9}), [8, 8, 8], "passed", Outcome::SendBack),
        (json!({"commit_at": 0.0}), [8, 8, 8], "failed", Outcome::SendBack),
        (json!({"max_spread": 0.3}), [10, 7, 10], "passed", Outcome::Commit),
        (json!({"runs": 1}), [10, 0, 0], "passed", Outcome::Commit),
        (json!({"runs": 2}), [7, 5, 7], "passed", Outcome::SendBack),
        (json!({"always_ask": true}), [10, 10, 10], "passed", Outcome::Review),
        (json!({"retry_confidence": 0.95}), [1, 1, 1], "passed", Outcome::Review),
        (json!({"max_retries": 0}), [1, 1, 1], "passed", Outcome::Review),
    ] {
        let project = Project::with_settings(json!({"score": settings}));
        let scored = project.try_score(
            &json!({"tests": tests}),
            &meeting(met),
            Some(&advising("retry", 0.9)),
        );
        assert_eq!(scored.unwrap().outcome, outcome, "{settings}");

        let stored = json!(project.ledger.gate_events_about("job:j").unwrap()[0].1);
        assert_eq!(stored["detail"]["scored"]["settings"], json!(project.settings.score));
    }
}

#[test]
fn the_failure_judge_hears_only_work_that_failed_on_its_score() {
    for (met, failure, calls, want) in [
        ([2, 2, 2], advising("retry", 0.6), 1, "send_back low-score"),
        ([0, 2, 9], advising("retry", 0.6), 1, "send_back low-score"),
        ([2, 2, 2], advising("retry", 0.5), 1, "review low-confidence"),
        ([2, 2, 2], advising("park", 0.9), 1, "review parked"),
        ([2, 2, 2], advising("Retry", 0.9), 1, "review failure-judge-failed"),
        ([2, 2, 2], saying(Value::Null), 1, "review failure-judge-failed"),
        ([9, 5, 9], advising("retry", 0.9), 0, "review judges-disagree"),
        ([9, 9, 9], advising("park", 0.9), 0, "commit -"),
    ] {
        let project = Project::new();
        project.try_score(&json!({"producer": "coder"}), &meeting(met), Some(&failure)).unwrap();
        assert_eq!(
            (project.audit(), failure.calls()),
            (vec![format!("score {want} coder 1")], calls)
        );
    }
}

#[test]
fn a_judge_that_gives_no_votes_sends_the_work_to_a_person() {
    let echo =
        json!({"met": true, "evidence": "The lines that meet the criterion, or what is lacking."});
    for answer in [
        echo,
        json!({"met": true, "evidence": ""}),
        Value::Null,
        json!("yes"),
        json!({"met": "true"}),
        json!([true, "x"]),
    ] {
        let scored =
            Project::new().try_score(&json!({}), &saying(answer), Some(&advising("retry", 1.0)));
        assert_eq!(scored.unwrap().reason, Some(Reason::JudgeFailed));
    }
}

#[test]
fn work_goes_back_only_while_its_errors_shrink() {
    let project = Project::new();
    assert_eq!(project.attempt(&json!({}), 2).outcome, Outcome::SendBack);
    assert_eq!(project.attempt(&json!({}), 4).outcome, Outcome::SendBack);
    assert_eq!(project.findings().len(), 6);

    let stalled = project.attempt(&json!({"tests": "failed"}), 5);
    assert_eq!((stalled.reason, stalled.measurement.errors), (Some(Reason::NotShrinking), 6));
    let diagnosis = &project.ledger.asks().unwrap()[0].diagnosis;
    assert!(["the grounds", "Tests fail", "Not met: 9"].iter().all(|it| diagnosis.contains(it)));

    project.file("work.txt", "better work");
    assert_eq!(project.attempt(&json!({}), 6).outcome, Outcome::Commit);
    assert_eq!((project.findings().len(), project.asks().len()), (4, 0));
    assert_eq!(project.attempt(&json!({}), 0).outcome, Outcome::SendBack);
    assert_eq!(project.attempt(&json!({"job": "another"}), 0).outcome, Outcome::SendBack);
}

#[test]
fn work_goes_back_eight_times_at_most() {
    let project = Project::new();
    let reasons: Vec<_> = (0..10)
        .map(|met| project.attempt(&json!({"tests": "failed"}), met).reason.unwrap())
        .collect();
    assert_eq!(reasons, [&[Reason::TestsFailed; 8][..], &[Reason::RetriesUsed; 2]].concat());
    assert_eq!(project.asks().len(), 1);
}

#[test]
fn a_person_commits_the_work_or_sends_it_back() {
    let project = Project::new();
    for (answer, outcome, findings) in [
        (Answer::Reject("start over"), Outcome::SendBack, 6),
        (Answer::Approve(None), Outcome::Commit, 5),
    ] {
        project.score(&json!({}), &meeting([5; 3]));
        let Settled::Score(scored) = project.answer(answer) else { panic!("not a score's ask") };
        assert_eq!((scored.outcome, project.findings().len()), (outcome, findings));
    }
}

#[test]
fn the_check_for_a_files_kind_runs() {
    for (files, checks, failure) in [
        (json!(["work.txt"]), 0, None),
        (json!(["-ok; x.JSON", "bad.schema.json"]), 2, None),
        (json!(["-ok; x.JSON", "bad.json"]), 2, Some("status 1")),
        (json!(["a.c", "b.c"]), 1, Some("broken")),
        (json!(["a.go"]), 1, Some("no-such-program")),
        (json!(["work.txt", "blank.md"]), 1, Some("is empty")),
        (json!(["work.txt", "__init__.py"]), 0, None),
        (json!(["__init__.py"]), 1, Some("is empty")),
        (json!(["gone.txt"]), 1, Some("no such file")),
    ] {
        let project = Project::new();
        for name in ["bad.json", "bad.schema.json", "a.c", "b.c", "a.go"] {
            project.file(name, "bad");
        }
        project.file("blank.md", "\u{feff} \r\n").file("__init__.py", "");
        let scored = project.file("-ok; x.JSON", "ok").attempt(&json!({"files": files}), 10);

        assert_eq!(scored.measurement.checks.len(), checks, "{files}");
        assert_eq!(scored.measurement.score.get(), if failure.is_some() { 0.0 } else { 1.0 });
        assert!(scored.diagnosis.unwrap_or_default().contains(failure.unwrap_or_default()));
    }
}

#[test]
fn what_the_judge_cannot_be_shown_is_named() {
    let (project, other) =
        (Project::with_settings(json!({"score": {"max_bytes": 10}})), Project::new());
    project.file("logo.png", [0x89, 0, 1]).file("more.txt", "more");

    let unseen = project.attempt(&json!({"files": ["logo.png"]}), 10);
    assert!(unseen.measurement.warnings[0].contains("logo.png"));
    assert_eq!(unseen.reason, Some(Reason::NothingToJudge));
    let outside = project.attempt(&json!({"files": [other.root().join("work.txt")]}), 10);
    assert_eq!(outside.reason, Some(Reason::CheckFailed));
    let long =
        project.try_score(&json!({"files": ["work.txt", "more.txt"]}), &meeting([10; 3]), None);
    assert!(long.unwrap_err().to_string().contains("max_bytes"));
}

#[test]
fn a_contract_that_promises_nothing_is_refused() {
    for change in [
        json!({"criteria": []}),
        json!({"criteria": [" "]}),
        json!({"job": ""}),
        json!({"tests": "ok"}),
        json!({"tests": null}),
        json!({"test": "failed"}),
    ] {
        let refused = Project::new().try_score(&change, &meeting([10; 3]), None);
        assert_eq!(refused.unwrap_err().code(), "invalid_input", "{change}");
    }
}

#[test]
fn criteria_that_only_ask_for_a_name_draw_a_warning() {
    for (criterion, warns) in [
        ("parse_date exists", true),
        ("A function named parse exists.", true),
        ("The module exports `retry with backoff`", true),
        ("There is a class called Invoice", true),
        ("src/lib.rs defines RetryPolicy", true),
        ("Has a method save()", true),
        ("File README.md is present", true),
        ("parse_date returns None for 30 February", false),
        ("Returns 404 when the user does not exist", false),
        ("save() exists and writes the invoice to disk atomically", false),
        ("No secrets are present", false),
        ("The callback is called twice", false),
        ("The output contains totals", false),
    ] {
        let scored = Project::new().attempt(&json!({"criteria": [criterion]}), 1);
        assert_eq!(scored.measurement.warnings.len(), usize::from(warns), "{criterion}");
        assert_eq!(scored.outcome, Outcome::Commit);
    }
}

#[test]
fn a_criterion_that_no_run_could_judge_keeps_the_work_from_committing() {
    let judge = scripted(|request| match request.field("criterion").unwrap() == "9" {
        true => json!(r#"Say {"met": true} if so. Mine: {"met": false}"#),
        false => json!({"met": true, "evidence": "seen"}),
    });
    assert_eq!(Project::new().score(&json!({}), &judge).reason, Some(Reason::JudgeFailed));
}

#[test]
fn the_runs_can_differ_and_a_repeated_criterion_counts_once() {
    let judge = meeting([1; 3]);
    let scored = Project::new().score(&json!({"criteria": ["0", "0 ", "0.", "1"]}), &judge);
    let asked = judge.asked.borrow();
    let prompts: std::collections::HashSet<_> = asked.iter().map(|it| it.prompt()).collect();
    assert!(prompts.len() == 6 && asked.iter().all(|request| request.is_sampled()));
    assert_eq!(scored.measurement.score.get(), 0.5);
}
