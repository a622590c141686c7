//! Sending again what was turned down, and changing what has passed.

use std::cell::Cell;

use noloss_ledger::ItemKind;
use noloss_review::Answer;
use noloss_review::record::Outcome::{Accepted, Escalated, Returned};
use noloss_review::score::{Outcome, Reason};
use noloss_review::step::Decision;
use serde_json::json;

use crate::route::{fresh, route};
use crate::score::meeting;
use crate::step::check;
use crate::support::*;

#[test]
fn a_rejected_record_stays_rejected_until_it_has_changed() {
    let rejections: [fn(&Project); 2] = [
        |project| {
            project.write("r1", &plan(), &saying(verdict("escalate")));
            project.answer(Answer::Reject("Nobody asked"));
        },
        |project| {
            project.patch(&plan());
            project.keeper().refuse("r1", None, "Nobody asked").unwrap();
        },
    ];
    for reject in rejections {
        for (change, outcome) in [
            (json!({}), Returned),
            (json!({"state": "urgent"}), Returned),
            (json!({"criteria": ["Is  nice.", "is fast"], "notes": " "}), Returned),
            (json!({"attempt": 2}), Escalated),
            (json!({"outcome": "Finance asked for it"}), Accepted),
        ] {
            let mut project = Project::new();
            reject(&project);
            project.thread = "another";
            assert_eq!(project.patch(&with(plan(), &change)).outcome, outcome, "{change}");
        }
        let project = Project::new();
        reject(&project);
        project.patch(&with(plan(), &json!({"outcome": "y"})));
        assert_eq!(project.patch(&plan()).outcome, Returned, "changed back after a pass");
        project
            .file("gates.yaml", GATES.replace("ready", "renamed"))
            .patch(&json!({"state": "new"}));
        assert_eq!(project.patch(&plan()).outcome, Returned, "through another gate");
    }
}

#[test]
fn a_judge_that_changes_its_mind_on_the_same_record_needs_a_person() {
    let (project, word) = (Project::new(), Cell::new("return"));
    let judge = scripted(|_| verdict(word.replace("pass")));
    let outcomes = [(); 3].map(|()| project.write("r1", &plan(), &judge).outcome);
    assert_eq!(outcomes, [Returned, Escalated, Escalated]);
    project.answer(Answer::Approve(None));
    assert_eq!(project.keeper().standing("r1").unwrap().record["state"], "planned");
}

#[test]
fn what_a_judge_passed_is_judged_again_when_it_changes() {
    let project = Project::new();
    project.patch(&json!({"state": "new"}));
    project.patch(&with(plan(), &json!({"scope": "CSV"})));
    for (patch, outcome) in [
        (json!({"assignee": "ada"}), Accepted),
        (json!({"assignee": "bo"}), Accepted),
        (json!({"scope": "CSV and PDF"}), Returned),
        (json!({"plan": {"acceptance": ["anything"]}}), Returned),
        (json!({"risk": {"class": "billing"}}), Escalated),
    ] {
        assert_eq!(
            project.write("r1", &patch, &saying(verdict("return"))).outcome,
            outcome,
            "{patch}"
        );
    }
    project.patch(&json!({"scope": "TSV"}));
    assert_eq!(project.keeper().refuse("r1", None, "no").unwrap().record["state"], "new");
}

#[test]
fn the_criteria_that_a_gate_accepted_are_constraints() {
    let mut project = Project::new();
    project.write("r1", &plan(), &saying(verdict("return")));
    assert_eq!(project.open(ItemKind::Constraint), [""; 0]);
    project.patch(&plan());
    assert_eq!(project.open(ItemKind::Constraint), ["is fast", "is nice"]);

    project.thread = "other";
    project.patch(&json!({"criteria": ["is fast", "is small"]}));
    assert_eq!(project.open(ItemKind::Constraint), ["is fast", "is small", "is fast", "is small"]);
    project.keeper().refuse("r1", None, "no").unwrap();
    assert_eq!(project.open(ItemKind::Constraint), [""; 0]);
}

#[test]
fn rejected_work_needs_an_edit_or_a_person() {
    for (change, reason) in [
        (json!({}), Some(Reason::RejectedBefore)),
        (json!({"job": "another title"}), Some(Reason::RejectedBefore)),
        (json!({"files": ["respaced.txt"]}), Some(Reason::RejectedBefore)),
        (json!({"files": ["work.txt", "edited.txt"]}), Some(Reason::RejectedBefore)),
        (json!({"files": ["edited.txt"]}), None),
    ] {
        let mut project = Project::new();
        project.file("respaced.txt", "the  work\r\n").file("edited.txt", "better work");
        project.score(&json!({}), &meeting([10, 5, 10]));
        project.answer(Answer::Reject("It drops a row"));
        project.thread = "another";
        let agreeing = saying(json!({"met": true, "evidence": "seen"}));
        assert_eq!(project.score(&change, &agreeing).reason, reason, "{change}");
        if reason.is_some() {
            project.answer(Answer::Approve(None));
            assert_eq!(project.score(&change, &agreeing).outcome, Outcome::Commit);
        }
    }
}

#[test]
fn neither_another_list_of_files_nor_another_job_clears_a_failure() {
    let both = json!({"files": ["work.txt", "helper.txt"]});
    let side_job = json!({"job": "tidy", "criteria": ["0"], "files": ["helper.txt"]});
    let project = || {
        let project = Project::new();
        project.file("helper.txt", "a helper").file("readme.txt", "a readme");
        project
    };

    let rejected = project();
    rejected.score(&both, &meeting([10, 5, 10]));
    rejected.answer(Answer::Reject("It drops a row"));
    let agreeing = saying(json!({"met": true, "evidence": "seen"}));
    rejected.score(&side_job, &agreeing);
    rejected.answer(Answer::Approve(None));
    for change in [&both, &json!({"files": ["work.txt", "readme.txt"]})] {
        assert_eq!(rejected.score(change, &agreeing).reason, Some(Reason::RejectedBefore));
    }
    rejected.file("work.txt", "better work");
    assert_eq!(rejected.score(&both, &agreeing).outcome, Outcome::Commit);

    let failing = project();
    failing.attempt(&with(both.clone(), &json!({"tests": "failed"})), 10);
    assert_eq!(failing.attempt(&side_job, 10).outcome, Outcome::Commit);
    assert_ne!(
        failing.attempt(&with(both, &json!({"tests": "not_run"})), 10).outcome,
        Outcome::Commit
    );

    let retitled = project();
    retitled.attempt(&json!({}), 5);
    assert_eq!(
        retitled.attempt(&json!({"job": "j, again"}), 6).reason,
        Some(Reason::JudgeInconsistent)
    );
}

#[test]
fn a_failure_does_not_hold_up_other_jobs_that_share_a_file() {
    let project = Project::new();
    project.file("shared.txt", "shared").file("other.txt", "other");
    let first = json!({"files": ["work.txt", "shared.txt"], "tests": "failed"});
    project.score(&first, &meeting([10; 3]));
    project.answer(Answer::Reject("It drops a row"));
    let other = json!({"job": "other", "files": ["other.txt", "shared.txt"]});
    assert_eq!(project.attempt(&other, 10).outcome, Outcome::Commit);

    project.file("work.txt", "better work");
    let fixed = json!({"job": "j, again", "files": ["work.txt", "shared.txt"]});
    assert_eq!(project.attempt(&fixed, 10).outcome, Outcome::Commit);
    let untested = json!({"job": "docs", "files": ["shared.txt"], "tests": "not_run"});
    assert_ne!(project.attempt(&untested, 10).reason, Some(Reason::TestsFailed));
}

#[test]
fn failed_work_does_not_commit_on_luckier_votes_or_fewer_criteria() {
    let project = Project::new();
    project.attempt(&json!({}), 5);
    assert_eq!(project.attempt(&json!({}), 6).reason, Some(Reason::JudgeInconsistent));
    let more = json!({"files": ["work.txt", "planning.md"]});
    assert_eq!(project.attempt(&more, 6).reason, Some(Reason::JudgeInconsistent));
    project.file("work.txt", "other work");
    let fewer = json!({"criteria": ["0", "1"]});
    assert_eq!(project.attempt(&fewer, 5).reason, Some(Reason::CriterionDropped));
    project.answer(Answer::Approve(None));
    assert_eq!(project.findings().len(), 5);
}

#[test]
fn failed_tests_stay_failed_until_they_are_reported_as_passed() {
    let mut project = Project::new();
    for (tests, thread, passes) in [
        ("failed", "main", false),
        ("not_run", "other", false),
        ("not_run", "main", false),
        ("passed", "main", true),
        ("not_run", "main", true),
    ] {
        project.thread = thread;
        let scored = project.attempt(&json!({"tests": tests}), 10);
        assert_eq!(scored.outcome == Outcome::Commit, passes, "{tests} in {thread}");
        let checked =
            check(&project, &json!({"evidence": {"tests": tests, "changed_paths": ["work.txt"]}}));
        assert_eq!(checked.decision == Decision::StepComplete, passes, "{tests} in {thread}");
    }
}

#[test]
fn a_step_that_a_person_said_no_to_needs_an_edit_or_a_yes() {
    let ask = |project: &Project, answer| {
        check(project, &json!({"decision": "escalate_human", "notes": "Good enough?"}));
        project.answer(answer);
    };
    let remedies: [&dyn Fn(&Project); 2] =
        [&|project| _ = project.file("work.txt", "better"), &|project| {
            ask(project, Answer::Approve(None))
        }];
    for remedy in remedies {
        let project = Project::new();
        ask(&project, Answer::Reject("Too long"));
        assert!(check(&project, &json!({})).problems[0].contains("Too long"));
        let other_file = json!({"evidence": {"changed_paths": ["planning.md"]}});
        for change in [other_file, json!({"step_id": "Draft"})] {
            assert!(check(&project, &change).problems[0].contains("Too long"), "{change}");
        }
        remedy(&project);
        assert_eq!(check(&project, &json!({})).decision, Decision::StepComplete);
    }
}

#[test]
fn a_pass_is_out_of_date_once_a_failure_has_been_reported() {
    let pass = json!({"verdict": "PASS"});
    let project = Project::new();
    let earlier = project.handoff("accepted", None);
    fresh(&project, &json!({}));
    assert_eq!(route(&project, &earlier, &pass), "stop BLOCKED pass-overtaken");
    assert_eq!(project.findings().len(), 1);

    let dispatch = project.handoff("accepted", None);
    route(&project, &dispatch, &json!({"verdict": "PASS", "blockers": ["no key"]}));
    assert_eq!(route(&project, &dispatch, &pass), "stop BLOCKED pass-overtaken");
    assert_eq!((fresh(&project, &pass).as_str(), project.findings().len()), ("stop PASS done", 0));
}
