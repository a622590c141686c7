//! The tasks that the editor extension kept before it kept sessions. What is read is the record of
//! its chat panel, which has the user's words apart from all that the extension adds to them.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Cline;
use crate::reading::files::{self, name};
use crate::reading::json::{Raw, Text, parse};
use crate::reading::log::describe;
use crate::reading::rewritten::{self, Turns};
use crate::reading::spend::{Amount, Count};
use crate::reading::text::append_line;
use crate::reading::tools::{Asked, checklist_step};
use crate::reading::{Class, Role, Sink};
use crate::{
    Action, Conversation, Cursor, EntryKind, Environment, Omission, Outcome, ReadError, Via,
};

pub(super) const PANEL: &str = "ui_messages.json";
const EDITORS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
const STORAGE: &str = "User/globalStorage/saoudrizwan.claude-dev";

/// A task, as the extension's history lists it.
#[derive(Deserialize)]
pub(super) struct Task {
    pub(super) id: String,
    #[serde(rename = "cwdOnTaskInitialization")]
    pub(super) folder: Option<PathBuf>,
}

/// The folders that may hold `tasks`: Cline's own, and one in each editor.
pub(super) fn homes(environment: &Environment, data: Option<PathBuf>) -> Vec<PathBuf> {
    let applications = noloss_platform::application_folders(environment);
    let editors = applications.iter().flat_map(|all| EDITORS.map(|editor| all.join(editor)));
    let editors = editors.chain(files::in_home(environment, ".vscode-server/data"));
    editors.map(|editor| editor.join(STORAGE)).chain(data).collect()
}

pub(super) fn tasks(home: &Path) -> Vec<Task> {
    files::json(&home.join("state/taskHistory.json")).unwrap_or_default()
}

/// The task's conversation, unless it has been deleted.
pub(super) fn conversation(home: &Path, task: Task) -> Result<Option<Conversation>, ReadError> {
    let path = home.join("tasks").join(&task.id).join(PANEL);
    let file = path.is_file().then(|| Conversation::in_file(Cline, &task.id, &path)).transpose()?;
    Ok(file.map(|file| Conversation { cwd: task.folder, ..file }))
}

/// The conversation of the task to which a file belongs.
pub(super) fn recognise(path: &Path) -> Result<Option<Conversation>, ReadError> {
    let panel = path.with_file_name(PANEL);
    if ![PANEL, "api_conversation_history.json"].contains(&name(path)) || !panel.is_file() {
        return Ok(None);
    }
    let panel = std::path::absolute(&panel).map_err(ReadError::io(path))?;
    let id = panel.parent().map(name).unwrap_or_default();
    let listed = panel.ancestors().nth(3).map(tasks).unwrap_or_default();
    let cwd = listed.into_iter().find(|task| task.id == id).and_then(|task| task.folder);
    Ok(Some(Conversation { cwd, ..Conversation::in_file(Cline, id, &panel)? }))
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Shown<'a> {
    ts: i64,
    say: Text<'a>,
    ask: Text<'a>,
    text: Text<'a>,
    images: Raw<'a>,
    files: Raw<'a>,
    partial: Option<bool>,
}

pub(super) fn read(cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
    let path = &sink.conversation.path;
    rewritten::read(cursor, Some(files::stamp(path)?), sink, |turns, sink| {
        let broken = || ReadError::not_transcript(path, "it is half-written, damaged or too large");
        let panel: Vec<Box<RawValue>> = files::json(path).ok_or_else(broken)?;
        let mut reader = Reader { turns, calls: Vec::new(), printed: String::new(), asked: None };
        for (number, json) in (1..).zip(panel.iter().map(|it| it.get())) {
            sink.position += json.len() as u64;
            match serde_json::from_str::<Shown<'_>>(json) {
                Ok(Shown { partial: Some(true), .. }) if number == panel.len() => {
                    sink.unfinished_bytes = json.len() as u64;
                }
                Ok(shown) => reader.report(&shown, number == 1, json, sink),
                Err(error) => sink.unreadable(format!("message {number}"), describe(&error), json),
            }
        }
        if let Some(call) = reader.calls.last().filter(|_| !reader.printed.is_empty()) {
            sink.begin(&[call, "running"], None);
            sink.result(call, reader.printed, Outcome::Detached);
        }
        Ok(())
    })
}

struct Reader<'a> {
    turns: &'a mut Turns,
    /// The calls since the last request to the model, which is where their results are.
    calls: Vec<String>,
    /// What their commands have printed.
    printed: String,
    /// The question that the user's next words answer.
    asked: Option<String>,
}

impl Reader<'_> {
    fn report(&mut self, shown: &Shown<'_>, is_first: bool, json: &str, sink: &mut Sink<'_>) {
        let kind = if is_first { "task" } else { shown.say.filled().unwrap_or(&shown.ask) };
        let (session, time) = (&sink.conversation.session, shown.ts.to_string());
        if matches!(kind, "task" | "user_feedback") {
            self.turns.start(&[session, &time]);
        }
        // Two messages can have the same time.
        let id = format!("{} {time} {kind}", self.turns.key());
        sink.begin(&[&id], Timestamp::from_millisecond(shown.ts).ok());
        let (text, fields) = (&*shown.text, parse::<Raw<'_>>(&shown.text).unwrap_or_default());
        match kind {
            "task" | "user_feedback"
                if text.is_empty() && shown.images.is_empty() && shown.files.is_empty() =>
            {
                sink.unknown_record(kind, json);
            }
            "task" | "user_feedback" => self.prompt(shown, sink),
            "text" | "completion_result" => sink.assistant(text.trim_end_matches("HAS_CHANGES")),
            "plan_mode_respond" | "act_mode_respond" => {
                sink.assistant(fields.field("response").text().filled().unwrap_or(text));
                sink.user(&fields.field("selected").text(), Via::Prompt);
            }
            "followup" => {
                sink.emit(fields.or_default::<Asked<'_>>().entry(&id, ""));
                let chosen = fields.field("selected").text().into_string();
                self.asked = chosen.is_empty().then(|| id.clone());
                sink.answer(&id, "", chosen);
            }
            "task_progress" => {
                sink.emit(EntryKind::Plan(text.lines().filter_map(checklist_step).collect()));
            }
            "reasoning" => sink.omitted(Omission::Reasoning, text.len() as u64),
            "command" => {
                sink.command(&id, "execute_command", text.trim_end_matches("REQ_APP"));
                self.calls.push(id);
            }
            "command_output" => append_line(&mut self.printed, text),
            "tool" | "use_mcp_server" => self.call(id, kind, fields, sink),
            "api_req_started" => self.request(&id, fields, sink),
            "api_req_failed" | "error" => sink.failure(text),
            "condense" => _ = sink.emit(EntryKind::compacted(text.to_owned())),
            "user_feedback_diff" => sink.record(text, Class::Context("edit", Role::Background)),
            _ if text.is_empty() && !kind.is_empty() => {}
            _ => sink.unknown_record(kind, json),
        }
    }

    fn prompt(&mut self, shown: &Shown<'_>, sink: &mut Sink<'_>) {
        match self.asked.take().filter(|_| !shown.text.trim().is_empty()) {
            Some(question) => {
                sink.answer(&question, "", shown.text.to_string());
                self.turns.opened_by(Some(sink.last_id().to_owned()));
            }
            None => self.turns.opened_by(sink.user(&shown.text, Via::Prompt)),
        }
        for image in shown.images.or_default::<Vec<Raw<'_>>>() {
            sink.omitted(Omission::Image, image.bytes());
        }
        for file in shown.files.or_default::<Vec<String>>() {
            sink.context(&file, Class::Context("file", Role::Attached));
        }
    }

    fn call(&mut self, id: String, kind: &str, fields: Raw<'_>, sink: &mut Sink<'_>) {
        let (tool, input) = (fields.field("tool").text(), fields.display());
        match &*tool {
            "summarizeTask" => {
                sink.emit(EntryKind::compacted(fields.field("content").display()));
                return;
            }
            "editedExistingFile" | "newFileCreated" | "fileDeleted" => {
                sink.write(&id, &tool, input, [&*fields.field("path").text()], |_| Vec::new());
            }
            "" => sink.call(&id, kind, input, Action::Other),
            _ => sink.call(&id, &tool, input, Action::Look),
        }
        self.calls.push(id);
    }

    /// A request to the model, which has a heading above each result.
    fn request(&mut self, id: &str, fields: Raw<'_>, sink: &mut Sink<'_>) {
        let request = fields.field("request").text();
        let sent = request.split_once("<environment_details>").map_or(&*request, |(sent, _)| sent);
        let results = Vec::from_iter(sent.split("] Result:").skip(1).map(str::trim));
        let (calls, printed) = (std::mem::take(&mut self.calls), std::mem::take(&mut self.printed));
        self.asked = None;
        for (index, call) in calls.iter().enumerate() {
            match results.get(index).filter(|_| results.len() == calls.len()) {
                Some(result) => sink.result(call, (*result).to_owned(), outcome(result)),
                None => sink.result(call, printed.clone(), Outcome::Unknown),
            }
        }
        // The extension replaces this text once it has loaded the files that a prompt mentions.
        if results.len() != calls.len().max(1) && !sent.trim_end().ends_with("Loading...") {
            sink.context(sent, Class::Context("request", Role::Background));
        }
        if let Some(failure) = fields.field("streamingFailedMessage").text().filled() {
            sink.failure(failure);
        }
        if &*fields.field("cancelReason").text() == "user_cancelled" {
            sink.emit(EntryKind::Interrupted);
        }
        let count = |name| fields.field(name).or_default::<Count>();
        let input = ["tokensIn", "cacheWrites", "cacheReads"].map(count);
        let tokens = Amount::of_tokens(&input, &[count("tokensOut")]);
        if !tokens.is_zero() {
            sink.begin(&[id], None);
            let spent = tokens.plus(Amount::of_dollars(fields.field("cost").parse()));
            sink.emit(EntryKind::Usage(spent.response()));
        }
    }
}

fn outcome(result: &str) -> Outcome {
    const OPENINGS: [(&str, Outcome); 6] = [
        ("The user denied this operation", Outcome::Rejected),
        ("The tool execution failed", Outcome::Failed),
        ("Command failed", Outcome::Failed),
        ("Command is still running", Outcome::Detached),
        ("Command executed successfully", Outcome::Succeeded),
        // Older versions say this whatever the exit status.
        ("Command executed", Outcome::Unknown),
    ];
    let known = OPENINGS.iter().find(|(opening, _)| result.starts_with(opening));
    known.map_or(Outcome::Succeeded, |(_, outcome)| *outcome)
}
