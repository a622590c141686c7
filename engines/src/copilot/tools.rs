//! Copilot's tool calls and their results.

use serde::{Deserialize, Serialize};

use super::wire::Fields;
use super::{answers, plan};
use crate::reading::cursor::Recent;
use crate::reading::json::Raw;
use crate::reading::tools::exit_outcome;
use crate::reading::{Class, Role, Sink};
use crate::{Action, Change, EntryKind, Outcome, Via};

const REJECTION: &str = "The user rejected this tool call.";
/// What follows this in a result came from a hook.
const GUIDANCE: &str = "Additional guidance from postToolUse hooks:\n";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tools {
    /// The calls whose results say more than what was printed.
    open: Recent<Awaited>,
    /// The calls that the user has refused.
    refused: Recent<()>,
    /// The call behind each command that runs in the background, by its shell's id.
    shells: Recent<String>,
    /// How many results to come end with a hook's words.
    guided: u32,
    has_plan: bool,
}

#[derive(Serialize, Deserialize)]
enum Awaited {
    /// The result adds nothing.
    Nothing,
    Answer,
    /// The verdict on a proposed plan.
    Review,
    Plan,
    Report,
    Command,
    /// The state of this shell.
    Poll(String),
    /// The end of this shell.
    Stop(String),
}

impl Tools {
    pub(super) fn call(&mut self, data: &Fields<'_>, sink: &mut Sink<'_>) {
        let (call, tool) = (&*data.text("toolCallId"), &*data.text("toolName"));
        let (json, arguments) = (data.get("arguments"), Fields::of(data.get("arguments")));
        let shell = || arguments.text("shellId").into_string();
        let is_view = &*arguments.text("command") == "view";
        let (awaited, action) = match tool {
            "bash" | "powershell" => {
                sink.command(call, tool, &arguments.text("command"));
                (Some(Awaited::Command), None)
            }
            "create" | "edit" | "str_replace" | "insert" | "str_replace_editor" if !is_view => {
                let path = arguments.text("path");
                let changes = |_: &str| Vec::from_iter(change(&arguments));
                return sink.write(call, tool, json.display(), [&*path], changes);
            }
            "apply_patch" => {
                let patch = [arguments.get("input"), arguments.get("patch")];
                let patch = patch.into_iter().find(|it| it.is_present()).unwrap_or(json);
                return sink.patch(call, tool, &patch.display());
            }
            "ask_user" => {
                sink.tentatively(call, |sink| answers::question(call, &arguments, sink));
                (Some(Awaited::Answer), None)
            }
            "update_todo" => {
                sink.tentatively(call, |sink| sink.emit(plan::checklist(&arguments.text("todos"))));
                (Some(Awaited::Nothing), None)
            }
            // The first is a status line. The second's summary has an event of its own.
            "report_intent" | "task_complete" => (Some(Awaited::Nothing), None),
            "exit_plan_mode" => {
                sink.assistant(&arguments.text("summary"));
                (Some(Awaited::Review), None)
            }
            "sql" => (changes_plan(data).then_some(Awaited::Plan), Some(Action::Look)),
            "task" => {
                let task = arguments.text("description").into_string();
                (Some(Awaited::Report), Some(Action::Delegate(task)))
            }
            "read_agent" => (Some(Awaited::Report), Some(Action::Look)),
            "read_bash" | "read_powershell" => (Some(Awaited::Poll(shell())), Some(Action::Look)),
            "stop_bash" | "stop_powershell" => (Some(Awaited::Stop(shell())), Some(Action::Other)),
            "view" | "str_replace_editor" | "glob" | "grep" | "rg" | "web_fetch" | "web_search"
            | "list_bash" | "list_agents" | "session_store_sql" => (None, Some(Action::Look)),
            _ => (None, Some(Action::Other)),
        };
        awaited.into_iter().for_each(|awaited| self.open.push(call, awaited));
        action.into_iter().for_each(|action| sink.call(call, tool, json.display(), action));
    }

    pub(super) fn result(&mut self, data: &Fields<'_>, sink: &mut Sink<'_>) {
        let (call, result) = (&*data.text("toolCallId"), data.get("result").field("content"));
        let text = if result.is_present() { result } else { data.get("error").field("message") };
        let text = text.text();
        let (output, guidance) = self.split_guidance(&text);
        let awaited = self.open.take(call);
        let exit_code = data.get("shellExecution").field("exitCode").parse();
        let was_refused = self.refused.take(call).is_some();
        let outcome = match (data.is("success"), &awaited) {
            (false, _) if was_refused || output.starts_with(REJECTION) => Outcome::Rejected,
            (false, _) => Outcome::Failed,
            // A command that fails is a call that succeeds.
            (true, Some(Awaited::Command)) => {
                exit_code.map_or_else(|| shell_outcome(output), exit_outcome)
            }
            (true, _) => exit_code.map_or(Outcome::Succeeded, exit_outcome),
        };
        sink.settle(call, outcome != Outcome::Failed);
        match (awaited, outcome) {
            (Some(Awaited::Nothing), _) => {}
            (Some(Awaited::Answer), _) => answers::in_result(call, output, sink),
            (Some(Awaited::Review), _) => answers::review_in_result(output, sink),
            (Some(Awaited::Report), Outcome::Succeeded) => {
                sink.result(call, String::new(), outcome);
                sink.emit(EntryKind::Report { text: output.to_owned() });
            }
            (awaited, _) => {
                sink.result(call, output.to_owned(), outcome);
                match (awaited, outcome) {
                    // Statements before the one that failed may have run.
                    (Some(Awaited::Plan), _) => self.plan_changed(sink),
                    (_, Outcome::Detached) => self.shells.push(shell_named(output), call.into()),
                    (Some(Awaited::Poll(shell)), Outcome::Succeeded | Outcome::Failed) => {
                        self.end_shell(&shell, output, shell_outcome(output), sink);
                    }
                    (Some(Awaited::Stop(shell)), Outcome::Succeeded) => {
                        self.end_shell(&shell, "", Outcome::Stopped, sink);
                    }
                    _ => {}
                }
            }
        }
        if outcome == Outcome::Rejected
            && !was_refused
            && let Some((_, feedback)) = output.split_once("User feedback: ")
        {
            sink.user(feedback, Via::Rejection);
        }
        sink.context(guidance, Class::Context("hook", Role::Background));
    }

    /// A tool's own output can hold the same heading, so it counts only after a hook has spoken.
    fn split_guidance<'a>(&mut self, text: &'a str) -> (&'a str, &'a str) {
        let split = text.split_once(GUIDANCE).filter(|_| self.guided > 0);
        let Some((output, guidance)) = split else { return (text, "") };
        self.guided -= 1;
        (output.rsplit_once("\n\nTool \"").map_or(output, |(output, _)| output), guidance)
    }

    pub(super) fn hook_ended(&mut self, data: &Fields<'_>) {
        let has_spoken = data.get("output").field("additionalContext").is_present();
        if has_spoken && &*data.text("hookType") == "postToolUse" {
            self.guided = self.guided.saturating_add(1);
        }
    }

    /// Takes the response to a question or to a proposed plan.
    pub(super) fn answered(&mut self, data: &Fields<'_>, sink: &mut Sink<'_>) {
        let (call, response) = (&*data.text("toolCallId"), data.get("response"));
        let awaited = self.open.take_if(|open, awaited| {
            open == call && matches!(awaited, Awaited::Answer | Awaited::Review)
        });
        let is_asked = matches!(awaited, Some(Awaited::Answer));
        if awaited.is_some() {
            sink.settle(call, true);
            self.open.push(call, Awaited::Nothing);
        }
        if &*data.text("actor") == "host_automation" {
            sink.record(response.json(), Class::Context("automatic response", Role::Background));
        } else {
            answers::response(call, response, is_asked, sink);
        }
    }

    /// Takes the decision on a request for permission.
    pub(super) fn decided(&mut self, data: &Fields<'_>, sink: &mut Sink<'_>) {
        let result = Fields::of(data.get("result"));
        if &*result.text("kind") == "denied-interactively-by-user" {
            self.refused.push(&*data.text("toolCallId"), ());
            sink.user(&result.text("feedback"), Via::Rejection);
        }
    }

    pub(super) fn notified(&mut self, data: &Fields<'_>, sink: &mut Sink<'_>) {
        let (about, text) = (Fields::of(data.get("kind")), data.text("content"));
        match about.text("shellId").filled() {
            Some(shell) => {
                let outcome = about.get("exitCode").parse().map_or(Outcome::Unknown, exit_outcome);
                self.end_shell(shell, &text, outcome, sink);
            }
            None => sink.context(&text, Class::Context("notification", Role::Background)),
        }
    }

    fn end_shell(&mut self, shell: &str, output: &str, outcome: Outcome, sink: &mut Sink<'_>) {
        if outcome != Outcome::Detached
            && let Some(call) = self.shells.take_last(shell)
        {
            sink.result(&call, output.to_owned(), outcome);
        }
    }

    /// Takes a sub-agent's call, which matters only if it changes the plan that they all share.
    pub(super) fn watch_plan(&mut self, data: &Fields<'_>) {
        if &*data.text("toolName") == "sql" && changes_plan(data) {
            self.open.push(&*data.text("toolCallId"), Awaited::Plan);
        }
    }

    /// Takes the result of a sub-agent's call.
    pub(super) fn update_plan(&mut self, data: &Fields<'_>, sink: &mut Sink<'_>) {
        if self.open.take(&data.text("toolCallId")).is_some() {
            self.plan_changed(sink);
        }
    }

    fn plan_changed(&mut self, sink: &mut Sink<'_>) {
        if !self.report_plan(sink) && !self.has_plan {
            sink.missing("the plan, since the conversation's session.db is gone or can't be read");
        }
        self.has_plan = true;
    }

    /// Reports the plan as it stands, if it can be read.
    pub(super) fn report_plan(&self, sink: &mut Sink<'_>) -> bool {
        plan::current(sink).map(|plan| sink.emit(plan)).is_some()
    }
}

fn changes_plan(call: &Fields<'_>) -> bool {
    let query = call.get("arguments").field("query").text().to_lowercase();
    let changes = ["insert", "update", "delete", "replace"];
    query.contains("todos") && changes.iter().any(|verb| query.contains(verb))
}

fn change(arguments: &Fields<'_>) -> Option<Change> {
    let text = |name| Raw::parse::<String>(arguments.get(name));
    let replace = || Some(Change::Replace { old: text("old_str")?, new: text("new_str")? });
    text("file_text").map(Change::Whole).or_else(replace)
}

/// A shell's output ends with a line that tells its state.
fn shell_outcome(output: &str) -> Outcome {
    let state = output.trim_end().lines().next_back().unwrap_or_default();
    let code = state.strip_suffix('>').and_then(|it| it.rsplit_once("exit code ")?.1.parse().ok());
    match code {
        Some(code) => exit_outcome(code),
        None if state.contains("<command ") && state.contains("Id: ") => Outcome::Detached,
        None => Outcome::Unknown,
    }
}

fn shell_named(output: &str) -> &str {
    let (_, rest) = output.rsplit_once("<command ").unwrap_or_default();
    let (_, rest) = rest.split_once("Id: ").unwrap_or_default();
    rest.split([' ', '>']).next().unwrap_or_default()
}
