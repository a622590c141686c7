//! Conversations, kept in the sandbox's home as their engines keep them.

use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, text};

#[path = "../../handoff/tests/handoff/transcript.rs"]
#[allow(dead_code, reason = "the handoff crate's tests use the rest")]
mod claude;

pub(crate) use claude::Transcript;

/// A Codex conversation.
pub(crate) struct Rollout {
    pub(crate) id: String,
    records: Vec<(&'static str, Value)>,
}

impl Rollout {
    pub(crate) fn new(number: u32) -> Self {
        Self { id: format!("01900000-0000-7000-8000-{number:012}"), records: Vec::new() }
    }

    /// A message that the model got and the interface never showed.
    pub(crate) fn inject(&mut self, text: &str) -> &mut Self {
        let content = json!([{"type": "input_text", "text": text}]);
        let message = json!({"type": "message", "role": "user", "content": content});
        self.records.push(("response_item", message));
        self
    }

    pub(crate) fn user(&mut self, text: &str) -> &mut Self {
        self.inject(text).item("UserMessage", text)
    }

    pub(crate) fn say(&mut self, text: &str) -> &mut Self {
        self.item("AgentMessage", text)
    }

    pub(crate) fn compact(&mut self, summary: &str) -> &mut Self {
        self.records.push(("compacted", json!({"message": summary})));
        self
    }

    fn item(&mut self, kind: &str, text: &str) -> &mut Self {
        let item = json!({"type": kind, "content": [{"type": "text", "text": text}]});
        self.records.push(("event_msg", json!({"type": "item_completed", "item": item})));
        self
    }
}

impl Sandbox {
    /// Saves a Claude Code conversation that was held in the project.
    pub(crate) fn claude(&self, transcript: &Transcript) -> PathBuf {
        self.claude_in(self.project.to_str().unwrap(), transcript)
    }

    pub(crate) fn claude_in(&self, cwd: &str, transcript: &Transcript) -> PathBuf {
        let folder = cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let path = self.home.join(".claude/projects").join(folder).join(transcript.file_name());
        self.write(path, transcript.jsonl(cwd))
    }

    /// Saves a Codex conversation that is going on in the project now.
    pub(crate) fn codex(&self, rollout: &Rollout) -> PathBuf {
        let meta =
            json!({"id": rollout.id, "timestamp": "2026-03-01T10:00:00Z", "cwd": self.project});
        let line = |(kind, payload): &(&str, Value)| {
            format!(
                "{}\n",
                json!({"timestamp": Timestamp::now(), "type": kind, "payload": payload})
            )
        };
        let lines: String =
            [("session_meta", meta)].iter().chain(&rollout.records).map(line).collect();
        let name = format!("rollout-2026-03-01T10-00-00-{}.jsonl", rollout.id);
        self.write(self.home.join(".codex/sessions/2026/03/01").join(name), lines)
    }

    /// Every message of the user's that a thread has recorded.
    pub(crate) fn said(&self, thread: &str) -> Vec<String> {
        let log = self.json(&["log", "--thread", thread, "--by", "user", "--kind", "message"]);
        log.as_array().unwrap().iter().map(|event| text(&event["text"])).collect()
    }
}
