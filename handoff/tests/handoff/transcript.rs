//! Writes a conversation as Claude Code would, and looks at what an import makes of it.

use std::fs;
use std::ops::ControlFlow;

use noloss_engines::recognise;
use noloss_handoff::{Error, Imported, Placement, import};
use noloss_ledger::{Body, By, Event, Item, ItemKind, Ledger, Order};
use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Clone)]
pub(crate) struct Transcript {
    session: String,
    rows: Vec<Value>,
    parent: Value,
    /// The parent of each prompt that has not been rewound.
    prompts: Vec<Value>,
}

impl Transcript {
    pub(crate) fn new(session: &str) -> Self {
        Self { session: session.into(), rows: vec![], parent: json!(session), prompts: vec![] }
    }

    pub(crate) fn fork(&self, session: &str) -> Self {
        Self { session: session.into(), ..self.clone() }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The transcript as it was when it had this many rows.
    pub(crate) fn first(&self, rows: usize) -> Self {
        Self { rows: self.rows.iter().take(rows).cloned().collect(), ..self.clone() }
    }

    fn next_id(&self) -> String {
        format!("{}-{}", self.session, self.rows.len())
    }

    pub(crate) fn row(&mut self, mut row: Value) -> &mut Self {
        row["uuid"] = self.next_id().into();
        row["parentUuid"] = std::mem::replace(&mut self.parent, row["uuid"].clone());
        row["timestamp"] = "2026-03-01T10:00:00Z".into();
        row["cwd"] = "/srv/shop".into();
        self.rows.push(row);
        self
    }

    pub(crate) fn user(&mut self, text: &str) -> &mut Self {
        self.prompts.push(self.parent.clone());
        self.row(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    /// Takes back the last prompts, and types another in their place.
    pub(crate) fn rewind(&mut self, prompts: usize, text: &str) -> &mut Self {
        let kept = self.prompts.len().saturating_sub(prompts);
        self.parent = self.prompts.drain(kept..).next().unwrap_or(self.parent.clone());
        self.user(text)
    }

    fn respond(&mut self, block: Value) -> &mut Self {
        let usage = json!({"input_tokens": 100, "output_tokens": 10});
        let message =
            json!({"id": self.next_id(), "role": "assistant", "content": [block], "usage": usage});
        self.row(json!({"type": "assistant", "message": message}))
    }

    pub(crate) fn say(&mut self, text: &str) -> &mut Self {
        self.respond(json!({"type": "text", "text": text}))
    }

    pub(crate) fn call(&mut self, tool: &str, input: Value) -> &mut Self {
        self.respond(
            json!({"type": "tool_use", "id": self.next_id(), "name": tool, "input": input}),
        )
    }

    /// The result of the call just made.
    pub(crate) fn result(&mut self, output: Result<&str, &str>) -> &mut Self {
        let (Ok(text) | Err(text)) = output;
        let block = json!({"type": "tool_result", "tool_use_id": self.parent, "content": text, "is_error": output.is_err()});
        self.row(json!({"type": "user", "message": {"role": "user", "content": [block]}}))
    }

    pub(crate) fn run(&mut self, command: &str, output: Result<&str, &str>) -> &mut Self {
        self.call("Bash", json!({"command": command})).result(output)
    }

    pub(crate) fn write(&mut self, path: &str) -> &mut Self {
        self.call("Write", json!({"file_path": format!("/srv/shop/{path}")})).result(Ok("done"))
    }

    pub(crate) fn plan(&mut self, steps: &[(&str, &str)]) -> &mut Self {
        let todos: Value =
            steps.iter().map(|(text, status)| json!({"content": text, "status": status})).collect();
        self.call("TodoWrite", json!({"todos": todos})).result(Ok("noted"))
    }

    pub(crate) fn add_task(&mut self, id: u32, subject: &str) -> &mut Self {
        let output = format!("Task #{id} created successfully: {subject}");
        self.call("TaskCreate", json!({"subject": subject})).result(Ok(&output))
    }

    pub(crate) fn set_task(&mut self, id: u32, status: &str) -> &mut Self {
        self.call("TaskUpdate", json!({"taskId": id.to_string(), "status": status}))
            .result(Ok("updated"))
    }

    pub(crate) fn ask(&mut self, question: &str) -> &mut Self {
        let options = json!([{"label": "Yes"}, {"label": "No"}]);
        self.call(
            "AskUserQuestion",
            json!({"questions": [{"question": question, "options": options}]}),
        )
    }

    pub(crate) fn answer(&mut self, question: &str, answer: &str) -> &mut Self {
        self.result(Ok(&format!(
            "User has answered: \"{question}\"=\"{answer}\". You can now continue."
        )))
    }
}

/// A ledger, and a folder for transcripts and bundles.
pub(crate) struct Desk {
    pub(crate) ledger: Ledger,
    pub(crate) folder: TempDir,
}

impl Desk {
    pub(crate) fn new() -> Self {
        Self { ledger: Ledger::in_memory().unwrap(), folder: TempDir::new().unwrap() }
    }

    pub(crate) fn with(transcript: &Transcript) -> Self {
        let desk = Self::new();
        desk.import(transcript);
        desk
    }

    pub(crate) fn save(&self, transcript: &Transcript) -> std::path::PathBuf {
        let path = self.folder.path().join(format!("{}.jsonl", transcript.session));
        let line = |mut row: Value| {
            row["sessionId"] = transcript.session.as_str().into();
            format!("{row}\n")
        };
        fs::write(&path, transcript.rows.iter().cloned().map(line).collect::<String>()).unwrap();
        path
    }

    pub(crate) fn import_to(
        &self,
        transcript: &Transcript,
        named: Option<&str>,
    ) -> Result<Imported, Error> {
        let mut placement = Placement::new(self.folder.path().to_owned());
        placement.named = named.map(str::to_owned);
        import(&self.ledger, &recognise(&self.save(transcript), None)?, &placement, &mut |_| {})
    }

    pub(crate) fn import(&self, transcript: &Transcript) -> Imported {
        self.import_to(transcript, None).unwrap()
    }

    pub(crate) fn items(&self, thread: &str) -> Vec<Item> {
        self.ledger.open_items(&self.ledger.thread(thread).unwrap()).unwrap()
    }

    /// The texts of the first thread's open items of this kind.
    pub(crate) fn open(&self, kind: ItemKind) -> Vec<String> {
        self.items("main")
            .into_iter()
            .filter(|item| item.kind == kind)
            .map(|item| item.text)
            .collect()
    }

    pub(crate) fn events(&self, thread: &str) -> Vec<Event> {
        let mut events = Vec::new();
        let each = |event| {
            events.push(event);
            ControlFlow::Continue(())
        };
        self.ledger.events(&self.ledger.thread(thread).unwrap(), Order::After(0), each).unwrap();
        events
    }

    /// The user's messages that have not been taken back.
    pub(crate) fn said(&self, thread: &str) -> Vec<String> {
        let mut said = Vec::new();
        for event in self.events(thread) {
            match event.body {
                Body::Message(message) if event.by == By::User => {
                    said.push((event.id, message.text))
                }
                Body::Retracted { retracts } => said.retain(|(id, _)| !retracts.contains(id)),
                _ => {}
            }
        }
        said.into_iter().map(|(_, text)| text).collect()
    }
}
