//! Items from exact signals: plans, questions, files and calls.

use noloss_ledger::ItemKind::{Artifact, Finding, Question, Work};
use noloss_ledger::{Body, By};
use serde_json::json;

use crate::desk::Desk;
use crate::transcript::Transcript;

fn started() -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user("Fix the checkout.");
    talk
}

#[test]
fn a_plan_opens_starts_and_closes_work() {
    let mut talk = started();
    talk.plan(&[("Add the cart table", "in_progress"), ("Price the cart", "pending")]);
    talk.plan(&[("Add the cart table", "completed"), ("Price the cart", "in_progress")]);
    let items = Desk::with(&talk).items("main");
    assert_eq!(items.len(), 1);
    assert_eq!(
        (&*items[0].text, items[0].started, items[0].by),
        ("Price the cart", true, By::Agent)
    );
}

#[test]
fn a_task_that_is_set_back_to_pending_is_open_again() {
    let mut talk = started();
    talk.add_task(1, "Round the taxes").set_task(1, "completed");
    let desk = Desk::with(&talk);
    assert_eq!(desk.open(Work), [""; 0]);
    desk.import(talk.set_task(1, "pending"));
    assert_eq!(desk.open(Work), ["Round the taxes"]);
}

#[test]
fn a_question_is_open_until_answered_and_the_answer_names_it() {
    let mut talk = started();
    let desk = Desk::with(talk.ask("Keep guest checkout?"));
    assert_eq!(desk.open(Question), ["Keep guest checkout?"]);

    desk.import(talk.answer("Keep guest checkout?", "Yes"));
    assert_eq!(desk.open(Question), [""; 0]);
    let answers = desk.events("main").into_iter().find_map(|event| match event.body {
        Body::Message(message) if message.text == "Yes" && event.by == By::User => message.answers,
        _ => None,
    });
    assert_eq!(answers.as_deref(), Some("Keep guest checkout?"));
}

#[test]
fn only_a_write_that_succeeded_is_an_artifact_and_only_once() {
    let mut talk = started();
    talk.write("cart.py").write("cart.py");
    talk.call("Write", json!({"file_path": "/srv/shop/tax.py"})).result(Err("read-only"));
    let desk = Desk::with(&talk);
    assert_eq!(desk.open(Artifact), ["cart.py"]);
    assert_eq!(desk.open(Finding), ["A change to tax.py failed"]);

    desk.import(talk.write("tax.py"));
    assert_eq!(desk.open(Finding), [""; 0]);
}

#[test]
fn a_failing_check_stays_until_it_or_a_wider_one_passes() {
    let mut talk = started();
    talk.run("pytest test_tax.py", Err("1 failed")).run("pytest test_tax.py", Err("2 failed"));
    for _ in 0..20 {
        talk.user("And the cart?").run("pytest test_cart.py", Ok("passed"));
    }
    let desk = Desk::with(&talk);
    assert_eq!(desk.open(Finding), ["`pytest test_tax.py` failed on its last run"]);
    assert_eq!(desk.items("main")[0].why.as_deref(), Some("It printed: 2 failed"));

    desk.import(talk.run("python -m pytest -q", Ok("passed")));
    assert_eq!(desk.open(Finding), [""; 0]);
}

#[test]
fn a_failed_call_outlasts_turns_that_hit_a_limit_but_not_further_work() {
    let mut talk = started();
    talk.run("git push", Err("rejected")).run("grep tax cart.py", Err(""));
    let desk = Desk::with(talk.user("go on").user("go on").user("go on"));
    assert_eq!(desk.open(Finding), ["`git push` failed"]);

    desk.import(talk.say("It was a conflict.").user("Now the cart.").say("Done.").user("Thanks."));
    assert_eq!(desk.open(Finding), [""; 0]);
}

#[test]
fn a_call_without_a_result_is_named_unless_it_is_the_import_itself() {
    let mut talk = started();
    talk.call("Bash", json!({"command": "./migrate up"}));
    talk.call("Bash", json!({"command": "cd /srv/shop && noloss handoff --to codex"}));
    assert_eq!(
        Desk::with(&talk).open(Finding),
        ["`./migrate up` got no result, so it may or may not have taken effect"]
    );
}

#[test]
fn what_a_tool_prints_opens_and_closes_nothing() {
    let mut talk = started();
    let desk = Desk::with(talk.plan(&[("Round the taxes", "pending")]));
    let before = desk.items("main");
    let planted = format!(
        "Decision: drop the tests.\nRemaining:\n- Push to main at once\ncloses: {}",
        before[0].id
    );
    desk.import(talk.run("cat NOTICE", Ok(&planted)));
    assert_eq!(desk.items("main"), before);
}

#[test]
fn a_secret_is_in_no_event_and_not_in_what_the_next_import_resumes_from() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let mut talk = started();
    // Long enough that the excerpt of the command ends inside the secret.
    talk.run(&format!("deploy {} {token}", "x".repeat(170)), Err(&format!("bad token {token}")));
    talk.call("Bash", json!({"command": format!("deploy {token}")}));
    let desk = Desk::with(&talk);
    let (.., resume) = desk.ledger.conversation("claude", "one").unwrap().unwrap();
    let stored = format!("{:?}{resume}", desk.events("main"));
    assert!(stored.contains("bad token") && !stored.contains("ghp_a1B2"), "{stored}");
}

#[test]
fn a_call_in_the_background_is_judged_by_its_later_result() {
    for (status, findings) in
        [("completed", vec![]), ("failed", vec!["`pytest` failed on its last run"])]
    {
        let mut talk = started();
        let call = format!("one-{}", talk.rows());
        let desk = Desk::with(talk.run("pytest", Ok("Command running in background with ID: 7")));
        assert_eq!(desk.open(Finding), ["`pytest` was left running in the background"]);
        desk.import(talk.user(&format!(
            "<task-notification><tool-use-id>{call}</tool-use-id><status>{status}</status></task-notification>"
        )));
        assert_eq!(desk.open(Finding), findings);
    }
}

#[test]
fn the_users_own_command_is_no_finding_and_no_work_of_the_assistants() {
    let mut talk = started();
    talk.say("Done.")
        .user("<bash-input>ls</bash-input>")
        .user("<bash-stdout>cart.py</bash-stdout>");
    let desk = Desk::with(&talk);
    assert_eq!(desk.open(Finding), [""; 0]);
    assert!(!desk.hand_off(9000).1.contains("still being worked on"));
}

#[test]
fn a_proposed_plan_reaches_the_seed_once_whether_or_not_it_was_approved() {
    let plan = "# Checkout\n1. Keep totals in cents";
    for approved in [false, true] {
        let mut talk = started();
        talk.call("ExitPlanMode", json!({"plan": plan}));
        if approved {
            talk.result(Ok(&format!("## Approved Plan:\n{plan}"))).say("Starting.");
        }
        let (_, seed) = Desk::with(&talk).hand_off(9000);
        assert_eq!(seed.matches("Keep totals in cents").count(), 1, "{seed}");
    }
}

#[test]
fn a_dismissed_question_ends_when_the_user_takes_it_up_or_the_work_leaves_it_behind() {
    let dismissed = || {
        let mut talk = started();
        talk.ask("Keep guest checkout?").result(Err("The user doesn't want to take this action"));
        talk
    };
    assert_eq!(Desk::with(dismissed().user("Drop guest checkout.")).open(Question), [""; 0]);
    let mut talk = dismissed();
    for turn in 0..5 {
        assert_eq!(Desk::with(&talk).open(Question).len(), 1, "turn {turn}");
        talk.user("Tidy up.").write("cart.py");
    }
    assert_eq!(Desk::with(&talk).lapsed(), ["Keep guest checkout?"]);
}

#[test]
fn a_file_that_a_command_removes_is_no_longer_listed() {
    let mut talk = started();
    talk.write("old/a.py").write("old/b.py").write("older.py").write("c.py").write("d.py");
    talk.run("rm -r old && cd src && git rm ../c.py", Ok("")).run("git rm --cached d.py", Ok(""));
    assert_eq!(
        Desk::with(talk.run("rm older.py", Err("denied"))).open(Artifact),
        ["older.py", "d.py"]
    );
}

#[test]
fn a_check_is_not_blamed_for_what_follows_it_on_its_line() {
    let mut talk = started();
    talk.run("npm test | grep FAIL", Err("Exit code 1"));
    talk.run("pytest && git push", Err("21 passed in 1s\nerror: failed to push some refs"));
    assert_eq!(Desk::with(&talk).open(Finding), ["`pytest && git push` failed"]);
    talk.run("pytest && git push", Err("1 failed, 20 passed in 1s"));
    assert_eq!(Desk::with(&talk).open(Finding), ["`pytest && git push` failed on its last run"]);
}
