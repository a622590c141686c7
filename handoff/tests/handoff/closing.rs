//! What looks like the end of a step or a failure, and is not.

use noloss_ledger::ItemKind::{Finding, Work};

use crate::desk::Desk;
use crate::transcript::Transcript;

const LOOKALIKES: &[(&str, &str)] = &[
    ("Add tests for the logout endpoint", "Add tests for the login endpoint"),
    ("Migrate shard 2", "Migrate shard 1"),
    ("Migrate shard B", "Migrate shard C"),
    ("Upgrade the schema from 1 to 2", "Upgrade the schema from 2 to 1"),
    ("Build the C++ client", "Build the C# client"),
    ("Handle input x > 0", "Handle input x < 0"),
    ("Handle input x != 0", "Handle input x = 0"),
    ("Handle offset -1", "Handle offset 1"),
];

fn started() -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user("Fix the checkout.");
    talk
}

#[test]
fn a_step_is_not_closed_by_one_that_looks_like_it() {
    for &(step, other) in LOOKALIKES {
        let mut talk = started();
        talk.plan(&[(step, "pending"), (other, "completed")]);
        assert_eq!(Desk::with(&talk).open(Work), [step]);
        assert_eq!(Desk::with(talk.plan(&[(other, "completed")])).lapsed(), [step]);

        let mut talk = started();
        talk.plan(&[(step, "pending")]).plan(&[(other, "completed")]);
        assert_eq!(Desk::with(&talk).lapsed(), [step]);
    }
}

#[test]
fn steps_with_the_same_words_end_one_by_one() {
    let mut talk = started();
    for (first, second, open) in [
        ("pending", "pending", 2),
        ("completed", "pending", 1),
        ("pending", "completed", 1),
        ("completed", "completed", 0),
    ] {
        talk.plan(&[("Run tests", first), ("Run tests", second)]);
        assert_eq!(Desk::with(&talk).open(Work).len(), open, "{first}, {second}");
    }

    let mut talk = started();
    talk.add_task(1, "Run tests").add_task(2, "Run tests");
    for (task, open) in [(1, 1), (1, 1), (2, 0)] {
        assert_eq!(Desk::with(talk.set_task(task, "completed")).open(Work).len(), open);
    }
}

fn findings_after(failed: &str, then: &str, output: &str) -> Vec<String> {
    Desk::with(started().run(failed, Err("it broke")).run(then, Ok(output))).open(Finding)
}

#[test]
fn a_failure_outlasts_a_command_that_did_not_run_it() {
    for (failed, then) in [
        ("cd api && npm test", "cd web && npm test"),
        ("cd api && npm test", "cd web && make test"),
        ("pytest", "git commit -am 'Run pytest'"),
        ("npm test --prefix=api", "npm test --prefix=web"),
        ("pytest", "pytest --version"),
        ("pytest", "python -m pytest --collect-only -q"),
        ("pytest tests", "pytest tests --ignore=tests/test_tax.py"),
        ("cargo test", "cargo test --no-run"),
        ("cargo test", "cargo test --doc"),
        ("cargo test", "cargo test -- --list"),
        ("make test", "make -n test"),
    ] {
        let expected = format!("`{failed}` failed on its last run");
        assert_eq!(findings_after(failed, then, "ok"), [expected], "{then}");
    }
}

#[test]
fn a_pass_in_the_same_folder_ends_a_failure_however_the_folder_is_spelt() {
    for (failed, then) in [
        ("cd api && npm test", "cd ./api/ && npm test"),
        ("cd api && npm test", "cd '/srv/shop/api'; npm test"),
        ("cd api && npm test", "(cd web && npm test) && (cd api && npm test)"),
        ("cd api && npm test", "cd web && npm test && cd ../api && npm test"),
        ("cd /srv/shop && pytest", "pytest -n 4"),
        ("cargo test --no-run", "cargo test"),
    ] {
        assert_eq!(findings_after(failed, then, "ok"), [""; 0], "{then}");
    }
}

#[test]
fn a_check_whose_status_is_hidden_is_judged_by_its_verdict() {
    for (check, rest, bad, good) in [
        ("go test ./...", "2>&1 | tail", "FAIL\tshop\t0.1s", "ok\tshop/errors\t0.1s"),
        ("pytest", "| tail -1", "== 1 failed, 2 passed in 1s ==", "retry 1 failed\n3 passed"),
        ("cargo test", "|| true", "test result: FAILED.", "test result: ok. 3 passed; 0 failed"),
        ("npm test", "; echo done", "  2 failing", "2 failed logins are logged\n3 passing"),
    ] {
        let line = format!("{check} {rest}");
        let expected = [format!("`{line}` failed on its last run")];
        assert_eq!(findings_after(check, &line, bad), expected);
        assert_eq!(Desk::with(started().run(&line, Ok(bad))).open(Finding), expected);
        let desk = Desk::with(started().run(check, Err("it broke")).run(&line, Ok(good)));
        assert_eq!((desk.open(Finding).len(), desk.lapsed().len()), (0, 1), "{line}");
    }
    assert_eq!(Desk::with(started().run("cat log | tail", Ok("FAIL"))).open(Finding), [""; 0]);
}

#[test]
fn a_failure_stays_open_if_a_run_with_a_hidden_status_prints_anything_like_a_fault() {
    for (then, output) in
        [("pytest >log; echo exit=$?", "exit=1"), ("pytest | head -2", "..F.\n=== FAILURES ===")]
    {
        assert_eq!(findings_after("pytest", then, output), ["`pytest` failed on its last run"]);
    }
}

#[test]
fn a_line_of_several_checks_is_closed_only_when_they_all_pass() {
    let mut talk = started();
    let desk = Desk::with(talk.run("ruff check && pytest", Err("it broke")).run("pytest", Ok("")));
    assert_eq!(desk.lapsed(), ["`ruff check && pytest` failed on its last run"]);
    desk.import(talk.run("make fmt && ruff check . && pytest -q", Ok("")));
    assert_eq!((desk.open(Finding), desk.lapsed()), (vec![], vec![]));
}

#[test]
fn colour_hides_no_verdict_and_reaches_no_event() {
    let printed = "\x1b]8;;never ended\n\x1b[31m\x1b[1m1 failed\x1b[0m, 7 passed in 1s";
    let desk = Desk::with(started().run("pytest | tail", Ok(printed)));
    assert_eq!(desk.items("main")[0].why.as_deref(), Some("It printed: 1 failed, 7 passed in 1s"));
    assert!(
        desk.events("main").iter().all(|event| !event.body.text().unwrap_or("").contains("[31m"))
    );
}

#[test]
fn a_pass_on_other_code_does_not_close_a_failure() {
    let (open, lapsed, closed) = ((1, 0), (0, 1), (0, 0));
    for (lines, expected) in [
        (&["git stash", "pytest", "git stash pop"][..], open),
        (&["git -C . stash push -m old && pytest && git stash pop"], open),
        (&["git stash -u; pytest | tail; git stash pop"], open),
        (&["git stash", "git stash", "git stash pop", "pytest"], open),
        (&["git checkout main && pytest"], lapsed),
        (&["git switch main", "pytest", "pytest"], lapsed),
        (&["git stash", "git stash pop && pytest"], closed),
        (&["pytest && git stash"], closed),
        (&["git stash list", "git checkout -b fix", "git checkout -- tax.py", "pytest"], closed),
    ] {
        let mut talk = started();
        let desk = Desk::with(talk.run("pytest", Err("1 failed")));
        lines.iter().for_each(|line| _ = desk.import(talk.run(line, Ok("8 passed"))));
        for desk in [desk, Desk::with(&talk)] {
            assert_eq!((desk.open(Finding).len(), desk.lapsed().len()), expected, "{lines:?}");
        }
    }
}

#[test]
fn a_failure_that_is_seen_again_on_another_branch_is_closed_by_a_pass_there() {
    let mut talk = started();
    talk.run("pytest", Err("1 failed")).run("git switch main", Ok(""));
    let desk = Desk::with(talk.run("pytest", Err("1 failed")).run("pytest", Ok("")));
    assert_eq!((desk.open(Finding), desk.lapsed()), (vec![], vec![]));
}

#[test]
fn a_failed_command_outlasts_the_same_one_on_something_else() {
    let failed = "python refund.py 1182";
    assert_eq!(findings_after(failed, "python refund.py 77", ""), [format!("`{failed}` failed")]);
    assert_eq!(findings_after(failed, "python refund.py --force 1182", ""), [""; 0]);
}
