//! A command as a model.

use std::sync::atomic::Ordering;
use std::time::Duration;

use noloss_engines::ModelError;
use serde_json::{Value, json};

use crate::stand_in::{Machine, RECORD, request};

const STARTS_A_HELPER: &str = "sleep 600 & echo $! > pid; wait";

async fn started(machine: &Machine) {
    while !machine.has_pid() {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[test]
fn a_spec_is_an_engine_a_url_or_a_command() {
    assert_eq!(crate::parse_model(" codex ").unwrap().engine(), Some(&crate::engine("codex")));
    assert_eq!(crate::parse_model("codex exec").unwrap().engine(), None);
    for bad in ["", "  ", "say 'open", "http://", "https://a b"] {
        assert!(matches!(crate::parse_model(bad), Err(ModelError::Invalid { .. })), "{bad}");
    }
}

#[tokio::test]
async fn a_command_gets_one_object_and_its_words_without_a_shell() {
    let machine = Machine::new().install("writer", &format!("{RECORD}; echo done"));
    let request = request("Write").with("attempt", 2).with("prompt", "not this");
    let model = crate::parse_model("./writer 'two words' $HOME ; *").unwrap();
    assert_eq!(model.ask(&request, &machine.access()).await.unwrap().text, "done\n");
    assert_eq!(machine.args(), ["two words", "$HOME", ";", "*"]);
    let sent: Value = serde_json::from_str(&machine.read("stdin")).unwrap();
    assert_eq!((&sent["prompt"], &sent["attempt"]), (&json!("Write"), &json!(2)));
    assert_eq!(sent["schema"]["type"], "object");
    assert!(machine.read("env").contains("NOLOSS_INSIDE_MODEL=1"));
}

#[tokio::test]
async fn a_missing_program_is_told_from_a_failing_one() {
    let machine = Machine::new().install("writer", r"printf 'no\033[2J\nkey\n' >&2; exit 7");
    assert!(matches!(machine.ask("/no/such", "").await, Err(ModelError::Missing { .. })));
    let error = machine.ask("writer", "").await.unwrap_err();
    assert_eq!(error.to_string(), "failed: exited with status 7: no [2J key");
}

#[tokio::test]
async fn a_child_that_ignores_stdin_and_floods_stderr_still_answers() {
    let machine = Machine::new().install("writer", "yes | head -c 3000000 >&2; echo fine");
    assert_eq!(machine.ask("writer", &"x".repeat(1 << 20)).await.unwrap().text, "fine\n");
}

#[tokio::test]
async fn an_endless_reply_is_refused() {
    assert!(matches!(Machine::new().ask("yes", "").await, Err(ModelError::TooLarge { .. })));
}

#[tokio::test]
async fn a_helper_that_holds_stdout_is_not_waited_for() {
    let machine = Machine::new().install("writer", "sleep 600 & echo $! > pid; echo fine");
    assert_eq!(machine.ask("writer", "").await.unwrap().text, "fine\n");
    machine.assert_process_ends();
}

#[tokio::test]
async fn a_slow_child_times_out() {
    let machine = Machine::new();
    let mut access = machine.access();
    access.timeout = Duration::from_millis(50);
    let answer = crate::parse_model("sleep 600").unwrap().ask(&request(""), &access).await;
    assert!(matches!(answer, Err(ModelError::TimedOut { .. })));
}

#[tokio::test]
async fn dropping_an_ask_ends_the_whole_group() {
    let machine = Machine::new().install("writer", STARTS_A_HELPER);
    tokio::select! {
        answer = machine.ask("writer", "") => panic!("{answer:?}"),
        () = started(&machine) => machine.assert_process_ends(),
    }
}

#[tokio::test]
async fn an_interrupt_ends_the_whole_group_and_idle_follows_the_last_ask() {
    let machine = Machine::new().install("writer", STARTS_A_HELPER);
    let (access, request) = (machine.access(), request(""));
    let (slow, quick) =
        (crate::parse_model("writer").unwrap(), crate::parse_model("true").unwrap());
    let (answer, ()) = tokio::join!(slow.ask(&request, &access), async {
        started(&machine).await;
        quick.ask(&request, &access).await.unwrap();
        assert!(!access.interrupt.idle().load(Ordering::SeqCst));
        access.interrupt.raised().store(true, Ordering::SeqCst);
    });
    assert_eq!(answer, Err(ModelError::Interrupted));
    assert!(access.interrupt.idle().load(Ordering::SeqCst));
    assert_eq!(quick.ask(&request, &access).await, Err(ModelError::Interrupted));
    machine.assert_process_ends();
}
