//! Short ways to write and read a thread.

use std::ops::ControlFlow::Continue;

use jiff::Timestamp;
use noloss_ledger::gate::{Attempt, Gate, GateEvent, Outcome, Route};
use noloss_ledger::{
    Body, By, ConversationRecord, Draft, Eraser, Error, Event, Id, ItemKind, Ledger, Mode, Opened,
    Order, Rule, Status, ToolText, Violation,
};

pub(crate) const USER: Eraser<'_> = Eraser { by: By::User, who: "ada", reason: None };

pub(crate) fn try_append(ledger: &Ledger, thread: &str, draft: Draft) -> Result<Id, Error> {
    let mut writer = ledger.write(thread)?;
    let id = writer.append(draft)?.id;
    writer.commit().map(|_| id)
}

pub(crate) fn append(ledger: &Ledger, thread: &str, draft: Draft) -> Id {
    try_append(ledger, thread, draft).unwrap()
}

pub(crate) fn said(text: impl Into<String>) -> Draft {
    Draft::message(By::User, text)
}

pub(crate) fn work(text: impl Into<String>) -> Draft {
    Draft::open(By::Agent, Opened::new(ItemKind::Work, text))
}

pub(crate) fn output(text: impl Into<String>) -> Draft {
    Draft::new(By::Tool, Body::Result(ToolText::new("shell", text, None)))
}

/// Tool output that is long enough to become a blob.
pub(crate) fn long(line: &str) -> String {
    format!("{line} – ✓\n").repeat(600)
}

pub(crate) fn lines(ledger: &Ledger, thread: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let each = |line: &[u8]| {
        lines.push(String::from_utf8(line.to_vec()).unwrap());
        Ok::<_, Error>(Continue(()))
    };
    ledger.lines(&ledger.thread(thread).unwrap(), Order::After(0), each).unwrap();
    lines
}

pub(crate) fn events(ledger: &Ledger, thread: &str) -> Vec<Event> {
    lines(ledger, thread).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The whole text of each event that has one.
pub(crate) fn texts(ledger: &Ledger, name: &str) -> Vec<String> {
    let thread = ledger.thread(name).unwrap();
    events(ledger, name).iter().filter_map(|e| ledger.whole_text(&thread, e).unwrap()).collect()
}

pub(crate) fn gate_events(ledger: &Ledger, thread: &str) -> Vec<GateEvent> {
    let mut events = Vec::new();
    let each = |event| {
        events.push(event);
        Continue(())
    };
    ledger.gate_events(&ledger.thread(thread).unwrap(), Order::After(0), each).unwrap();
    events
}

/// Records a failed attempt and an accepted outcome at the thread's head, each quoting `text`.
pub(crate) fn hand_off(ledger: &Ledger, thread: &str, text: &str) -> Id {
    let mut writer = ledger.write(thread).unwrap();
    let handoff = ledger.mint();
    let route = Route { from: Some("claude".into()), to: "codex".into(), phase: None };
    let attempt = Attempt {
        handoff,
        route: route.clone(),
        number: 1,
        mode: Mode::Strict,
        writer: "floor".into(),
        regated: false,
        violations: vec![Violation::new(Rule::R2, None, text), Violation::new(Rule::R8, None, "")],
        unreadable: None,
        brief: writer.keep(&serde_json::json!({ "objective": text }).to_string()).unwrap(),
        spend: None,
    };
    let outcome = Outcome {
        handoff,
        route,
        reason: Some(text.into()),
        role: None,
        resumes: None,
        compaction: false,
        wait: false,
        began: Timestamp::UNIX_EPOCH,
        status: Status::Accepted,
        mode: Mode::Strict,
        writer: "floor".into(),
        head: writer.thread().head,
        max_bytes: 48_000,
        window_bytes: 400_000,
        bundle: None,
        seed: Some(writer.keep(&format!("> {text}")).unwrap()),
        carried: Default::default(),
        left_out: Vec::new(),
        ask: None,
    };
    writer.record(By::System, Gate::Attempt(attempt), None).unwrap();
    writer.record(By::System, Gate::Outcome(Box::new(outcome)), None).unwrap();
    writer.commit().unwrap();
    handoff
}

pub(crate) fn conversation(session: &str) -> ConversationRecord {
    ConversationRecord {
        engine: "claude".into(),
        session: session.into(),
        path: "talk.jsonl".into(),
        folder: "project".into(),
        active: Timestamp::UNIX_EPOCH,
        touched: Timestamp::UNIX_EPOCH,
        received: None,
        forked_at: 0,
    }
}

/// Starts `name` as a copy of `parent` up to `seq`.
pub(crate) fn fork(ledger: &Ledger, parent: &str, name: &str, seq: u64) {
    let mut writer = ledger.write(name).unwrap();
    writer.copy_from(&ledger.thread(parent).unwrap(), seq).unwrap();
    writer.commit().unwrap();
}

#[track_caller]
pub(crate) fn assert_sound(ledger: &Ledger) {
    assert_eq!(ledger.check().unwrap(), []);
}

#[track_caller]
pub(crate) fn refusal<T>(result: Result<T, Error>) -> Error {
    result.err().expect("it should have been refused")
}
