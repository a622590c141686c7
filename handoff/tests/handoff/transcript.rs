//! Writes a conversation as Claude Code would.

use serde_json::{Value, json};

pub(crate) const CWD: &str = "/srv/shop";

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

    pub(crate) fn file_name(&self) -> String {
        format!("{}.jsonl", self.session)
    }

    /// The file's content, had the conversation been held in that folder.
    pub(crate) fn jsonl(&self, cwd: &str) -> String {
        let line = |mut row: Value| {
            (row["sessionId"], row["cwd"]) = (self.session.as_str().into(), cwd.into());
            format!("{row}\n")
        };
        self.rows.iter().cloned().map(line).collect()
    }

    fn next_id(&self) -> String {
        format!("{}-{}", self.session, self.rows.len())
    }

    pub(crate) fn row(&mut self, mut row: Value) -> &mut Self {
        row["uuid"] = self.next_id().into();
        row["parentUuid"] = std::mem::replace(&mut self.parent, row["uuid"].clone());
        row["timestamp"] = "2026-03-01T10:00:00Z".into();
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

    /// Goes on from where `earlier` stood, as a second terminal on the session would.
    pub(crate) fn back_to(&mut self, earlier: &Self) -> &mut Self {
        (self.parent, self.prompts) = (earlier.parent.clone(), earlier.prompts.clone());
        self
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
        self.call("Write", json!({"file_path": format!("{CWD}/{path}")})).result(Ok("done"))
    }

    pub(crate) fn plan(&mut self, steps: &[(&str, &str)]) -> &mut Self {
        let todos: Value =
            steps.iter().map(|(text, status)| json!({"content": text, "status": status})).collect();
        self.call("TodoWrite", json!({"todos": todos})).result(Ok("noted"))
    }

    pub(crate) fn refused_plan(&mut self, steps: &[(&str, &str)]) -> &mut Self {
        self.plan(steps);
        self.parent = self.rows.pop().unwrap()["parentUuid"].clone();
        self.result(Err("InputValidationError"))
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
