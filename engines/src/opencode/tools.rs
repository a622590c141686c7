//! Tool calls. Both versions keep a call and its result in one record, and an upgraded session
//! holds the tool names of both.

use super::PlanExit;
use super::read::Reader;
use crate::reading::files::saved_output;
use crate::reading::json::{Raw, Text};
use crate::reading::text::inside;
use crate::reading::tools::{Asked, exit_outcome, plan};
use crate::reading::{Element, Sink};
use crate::{Action, Change, EntryKind, Omission, Outcome, Via};

pub(super) const DISMISSAL: &str = "The user dismissed this question";

pub(super) struct ToolCall<'a> {
    pub(super) id: &'a str,
    pub(super) name: &'a str,
    pub(super) input: Raw<'a>,
    pub(super) metadata: Raw<'a>,
    pub(super) state: CallState<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum CallState<'a> {
    Running,
    /// A command that failed is completed too.
    Completed {
        output: &'a str,
        media_bytes: Option<u64>,
    },
    /// `feedback` is what the user typed when refusing it.
    Failed {
        error: &'a str,
        outcome: Outcome,
        feedback: Option<&'a str>,
    },
}

impl<'a> ToolCall<'a> {
    pub(super) fn report(&self, reader: &mut Reader<'_>, sink: &mut Sink<'_>) {
        let has_failed = matches!(self.state, CallState::Failed { outcome: Outcome::Failed, .. });
        if !matches!(self.state, CallState::Running) {
            sink.settle(self.id, !has_failed);
        }
        match (self.name, self.state) {
            ("todowrite", CallState::Running) => {}
            ("todowrite", CallState::Completed { .. }) => {
                if let Some(plan) = plan(self.input.field("todos")) {
                    sink.emit(plan);
                }
            }
            ("question", CallState::Running) => {
                sink.tentatively(self.id, |sink| self.questions(sink));
            }
            ("question", _) if !has_failed => self.questions(sink),
            (_, state) => {
                self.call(sink);
                match state {
                    CallState::Running => {}
                    CallState::Completed { output, media_bytes } => {
                        media_bytes.inspect(|&bytes| sink.omitted(Omission::Image, bytes));
                        self.result(output, reader, sink);
                        self.follow_plan(reader, sink);
                    }
                    CallState::Failed { error, outcome, feedback } => {
                        sink.result(self.id, error.to_owned(), outcome);
                        sink.user(feedback.unwrap_or_default(), Via::Rejection);
                    }
                }
            }
        }
    }

    fn argument(&self, name: &str) -> Text<'a> {
        self.input.field(name).text()
    }

    fn path(&self) -> Text<'a> {
        let fields = self.input.fields();
        fields.get("filePath").or(fields.get("path")).map(|path| path.text()).unwrap_or_default()
    }

    fn call(&self, sink: &mut Sink<'_>) {
        let Self { id, name, input, .. } = *self;
        let action = match name {
            "bash" | "shell" => {
                let line = input.field("command").display();
                return sink.command_in(id, name, &line, &self.argument("workdir"));
            }
            "write" | "edit" | "multiedit" => {
                return sink
                    .write(id, name, input.json().into(), [&*self.path()], |_| self.changes());
            }
            "patch" | "apply_patch" => return sink.patch(id, name, &self.argument("patchText")),
            "read" | "glob" | "grep" | "list" | "lsp" | "webfetch" | "websearch" | "codesearch"
            | "todoread" => Action::Look,
            "task" | "subagent" => Action::Delegate(self.argument("description").into_string()),
            _ => Action::Other,
        };
        sink.call(id, name, input.json().into(), action);
    }

    /// What a `write`, `edit` or `multiedit` does to its file.
    fn changes(&self) -> Vec<Change> {
        let change = |edit: Raw<'_>| {
            let text = |name| edit.field(name).parse::<String>();
            let replace =
                || Some(Change::Replace { old: text("oldString")?, new: text("newString")? });
            text("content").map(Change::Whole).or_else(replace)
        };
        let edits = self.input.field("edits").parse().unwrap_or_else(|| vec![self.input]);
        edits.into_iter().filter_map(change).collect()
    }

    fn questions(&self, sink: &mut Sink<'_>) {
        let questions: Vec<Asked<'_>> = self.input.field("questions").or_default();
        for (index, asked) in questions.iter().enumerate() {
            sink.emit(asked.entry(self.id, &index.to_string()));
        }
        let answers: Vec<Vec<String>> = self.metadata.field("answers").or_default();
        for (index, choices) in answers.iter().enumerate() {
            sink.answer(self.id, &index.to_string(), choices.join(", "));
        }
    }

    fn result(&self, preview: &str, reader: &mut Reader<'_>, sink: &mut Sink<'_>) {
        let metadata = self.metadata.fields();
        let field = |name: &str| metadata.get(name).copied().unwrap_or_default();
        let saved = field("outputPath").text().filled().and_then(|named| {
            saved_output(&sink.conversation.path.with_file_name("tool-output"), named)
        });
        let output = saved.unwrap_or_else(|| preview.to_owned());
        if &*field("status").text() == "running" || field("background").json() == "true" {
            let job = ["shellID", "sessionID", "sessionId"].map(field);
            let job = job.into_iter().find(|id| id.is_present()).unwrap_or_default();
            reader.detach(&job.text(), self.id);
            return sink.result(self.id, output, Outcome::Detached);
        }
        let outcome = match (self.name, metadata.get("exit")) {
            ("task" | "subagent", _) => {
                let wrapped = Element::only(&output).filter(|element| element.tag == "subagent");
                let report = wrapped.map(|it| body(&it)).or_else(|| inside(&output, "task_result"));
                let report = report.unwrap_or(&output);
                return sub_agent_ended(Some(self.id), report, Outcome::Succeeded, sink);
            }
            ("bash" | "shell", Some(exit)) => exit.parse().map_or(Outcome::Stopped, exit_outcome),
            ("bash" | "shell", None) if field("timeout").is_present() => Outcome::Stopped,
            ("bash" | "shell", None) if field("signal").is_present() => Outcome::Stopped,
            // Version 1 records no exit status for a command that the user ran.
            ("bash" | "shell", None) => Outcome::Unknown,
            ("invalid", _) => Outcome::Failed,
            _ => Outcome::Succeeded,
        };
        sink.result(self.id, output, outcome);
    }

    fn follow_plan(&self, reader: &mut Reader<'_>, sink: &mut Sink<'_>) {
        let (variant, plan) = (reader.variant, &mut reader.plan);
        match (self.name, variant.plan_exit) {
            ("write" | "edit", _) => {
                let folder = format!("{}/plans/", variant.name());
                let is_plan = self.path().replace('\\', "/").contains(&folder);
                for change in if is_plan { self.changes() } else { Vec::new() } {
                    plan.text = match change {
                        Change::Whole(text) => Some(text),
                        Change::Replace { old, new } => {
                            plan.text.as_ref().map(|text| text.replacen(&old, &new, 1))
                        }
                        Change::Deleted => None,
                    };
                }
            }
            ("plan_exit", PlanExit::Approves) => {
                if let Some(text) = plan.text.take() {
                    sink.emit(EntryKind::PlanApproved { text });
                }
            }
            ("plan_exit", PlanExit::AsksUser { .. }) => plan.is_proposed = true,
            _ => {}
        }
    }
}

/// What a report holds between the lines of its tags, whose attributes are not escaped.
pub(super) fn body<'a>(report: &Element<'a>) -> &'a str {
    let after_tag = report.whole.split_once("\">\n").map(|(_, rest)| rest);
    after_tag.and_then(|rest| rest.rsplit_once("</")).map_or(report.inner, |(body, _)| body).trim()
}

/// Reports what a sub-agent answered, and ends the `call` that started it if that is known.
pub(super) fn sub_agent_ended(
    call: Option<&str>,
    report: &str,
    outcome: Outcome,
    sink: &mut Sink<'_>,
) {
    let report = report.trim().to_owned();
    match call {
        Some(call) if outcome != Outcome::Succeeded => return sink.result(call, report, outcome),
        Some(call) => sink.result(call, String::new(), outcome),
        None => {}
    }
    sink.emit(EntryKind::Report { text: report });
}
