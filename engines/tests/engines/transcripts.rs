//! A home to write transcripts in, and short forms of what a reader makes of them.

use std::ops::ControlFlow;
use std::path::PathBuf;

use noloss_engines::{
    Conversation, Cursor, Entry, EntryKind, Environment, Reading, Registry, Step, Usage,
};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const CWD: &str = "/srv/shop";
pub(crate) const SEED: &str = "[noloss seed 01ABC]\nCarry on.";

pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn environment(&self) -> Environment {
        [("HOME", self.0.path())].into_iter().collect()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub(crate) fn open(&self, name: &str, content: impl AsRef<[u8]>) -> Conversation {
        Registry::builtin().recognise(&self.write(name, content), None).unwrap()
    }
}

pub(crate) fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// `record` with the fields of `more`.
pub(crate) fn with(mut record: Value, more: Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

/// Reads on from a cursor that has been through storage.
pub(crate) fn read_on(conversation: &Conversation, cursor: &Cursor) -> (Vec<Entry>, Reading) {
    let cursor = serde_json::from_str(&serde_json::to_string(cursor).unwrap()).unwrap();
    let mut entries = Vec::new();
    let reading = conversation.read(&cursor, &mut |entry| {
        entries.push(entry);
        ControlFlow::Continue(())
    });
    (entries, reading.unwrap())
}

pub(crate) fn read(conversation: &Conversation) -> Vec<Entry> {
    read_on(conversation, &Cursor::default()).0
}

pub(crate) fn entries(records: &[Value]) -> Vec<Entry> {
    read(&Home::new().open("transcript.jsonl", jsonl(records)))
}

/// A line for each entry but spend and background context.
pub(crate) fn told(entries: &[Entry]) -> Vec<String> {
    let mut lines = told_in_full(entries);
    lines.retain(|line| !line.starts_with("Background "));
    lines
}

/// A line for each entry but spend. A rewind shows the words that it takes back.
pub(crate) fn told_in_full(entries: &[Entry]) -> Vec<String> {
    entries.iter().filter_map(|entry| line(&entry.what, entries)).collect()
}

fn line(what: &EntryKind, all: &[Entry]) -> Option<String> {
    let step = |step: &Step| {
        let (id, text) = (step.id.iter().map(|id| format!("#{id}")), step.text.clone());
        id.chain(text).chain([format!("{:?}", step.progress)]).collect::<Vec<_>>().join(" ")
    };
    let asked = |id: &String| {
        all.iter().find_map(|entry| match &entry.what {
            EntryKind::Question { question, text, .. } if question == id => Some(text.as_str()),
            _ => None,
        })
    };
    Some(match what {
        EntryKind::Usage(_) | EntryKind::BranchPoint { .. } => return None,
        EntryKind::User { text, via, .. } => format!("{via:?}: {text}"),
        EntryKind::Assistant { text, .. } => format!("assistant: {text}"),
        EntryKind::Injected { .. } => "injected".to_owned(),
        EntryKind::Context { shape, unknown: true, .. } => format!("unknown {shape}"),
        EntryKind::Context { shape, role, .. } => format!("{role:?} {shape}"),
        EntryKind::Missing { what } => format!("missing {what}"),
        EntryKind::Report { text, .. } => format!("report: {text}"),
        EntryKind::Call { action, .. } => format!("{action:?}").replace('"', ""),
        EntryKind::Result { output, outcome, .. } => {
            format!("{outcome:?}: {}", output.chars().take(24).collect::<String>())
        }
        EntryKind::Plan(steps) => {
            format!("plan: {}", steps.iter().map(step).collect::<Vec<_>>().join(", "))
        }
        EntryKind::Task(task) => format!("task: {}", step(task)),
        EntryKind::PlanApproved { text, .. } => format!("approved: {text}"),
        EntryKind::Question { text, options, .. } => format!("asked: {text} {}", options.join("|")),
        EntryKind::Answer { question, text, .. } => format!("{} {text}", asked(question).unwrap()),
        EntryKind::Compacted { summary, .. } => format!("compacted: {summary}"),
        EntryKind::Limit { resets_at, .. } => {
            format!("limit {:?}", resets_at.map(|at| at.as_second()))
        }
        EntryKind::Rewound { to, .. } => {
            let first = all.iter().find(|entry| entry.id == *to).unwrap();
            format!("rewound {}", line(&first.what, all)?)
        }
        EntryKind::Withdrawn { entry } => {
            format!("withdrawn {}", line(&all.iter().find(|it| it.id == *entry)?.what, all)?)
        }
        EntryKind::Omitted { what, .. } => format!("{what:?}"),
        EntryKind::Unreadable { place, .. } => format!("unreadable {place}"),
        other => format!("{other:?}"),
    })
}

/// Turns, tokens in, tokens out and micro-dollars.
pub(crate) fn spend(entries: &[Entry]) -> [u64; 4] {
    let sum = |field: fn(&Usage) -> u64| {
        let figures = entries.iter().map(|entry| match &entry.what {
            EntryKind::Usage(usage) => field(usage),
            _ => 0,
        });
        figures.sum()
    };
    let money = sum(|usage| usage.micro_usd.unwrap_or(0));
    [sum(|usage| usage.turns), sum(|usage| usage.tokens_in), sum(|usage| usage.tokens_out), money]
}

pub(crate) fn ids(entries: &[Entry]) -> Vec<&str> {
    entries.iter().map(|entry| entry.id.as_str()).collect()
}
