//! Codex's tool calls and their results, whether the model made them directly or from a script.

use serde::{Deserialize, Serialize};

use super::script;
use super::wire::{Payload, joined, parts};
use crate::reading::cursor::Recent;
use crate::reading::json::{Raw, mend, parse};
use crate::reading::sink::Sink;
use crate::reading::text::append_line;
use crate::reading::tools::{Asked, exit_outcome, patched_files, plan};
use crate::{Action, EntryKind, Omission, Outcome};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tools {
    open: Recent<Awaited>,
    /// The call that started each process which is still running.
    running: Recent<String>,
}

#[derive(Serialize, Deserialize)]
enum Awaited {
    Output,
    /// All that the output says has been reported.
    Nothing,
    Answers,
    /// More output of this process.
    Process(String),
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Arguments<'a> {
    command: Raw<'a>,
    cmd: Raw<'a>,
    input: Raw<'a>,
    plan: Raw<'a>,
    questions: Raw<'a>,
    session_id: Raw<'a>,
    task_name: Raw<'a>,
    message: Raw<'a>,
}

impl Tools {
    pub(super) fn call(&mut self, payload: &Payload<'_>, sink: &mut Sink<'_>) {
        let call = payload.call_id.filled().unwrap_or(&payload.id);
        let tool = payload.name.filled().unwrap_or("shell");
        let given = [payload.arguments, payload.input, payload.action];
        let input = given.into_iter().find(|raw| raw.is_present()).unwrap_or_default().display();
        let input = mend(&input);
        let arguments: Arguments<'_> = parse(&input).unwrap_or_default();
        let awaited = signal(call, tool, &arguments, sink).unwrap_or_else(|| {
            report_call(call, tool, &input, &arguments, sink);
            match tool {
                "write_stdin" => Awaited::Process(arguments.session_id.display()),
                _ => Awaited::Output,
            }
        });
        self.open.push(call, awaited);
    }

    /// `follow` is whether only later output will tell how a running process ended.
    pub(super) fn output(&mut self, payload: &Payload<'_>, follow: bool, sink: &mut Sink<'_>) {
        let Some(call) = payload.call_id.filled() else { return };
        let parts = parts(payload.output);
        for image in parts.iter().filter(|part| part.image_url.is_present()) {
            sink.omitted(Omission::Image, image.image_url.bytes());
        }
        let is_object = payload.output.json().starts_with('{');
        let text =
            if is_object { payload.output.field("content").display() } else { joined(&parts) };
        match self.open.take(call) {
            Some(Awaited::Nothing) => {}
            Some(Awaited::Answers) => answers(call, &text, sink),
            Some(Awaited::Process(process)) => {
                let (output, outcome) = ending(text);
                let is_over = outcome != Outcome::Detached;
                match is_over.then(|| self.running.take(&process)).flatten() {
                    Some(first) => {
                        sink.result(call, String::new(), Outcome::Detached);
                        sink.result(&first, output, outcome);
                    }
                    None => sink.result(call, output, Outcome::Detached),
                }
            }
            Some(Awaited::Output) | None => {
                if let Some(process) = header(&text, RUNNING).filter(|_| follow) {
                    self.running.push(process, call.to_owned());
                }
                let (output, outcome) = ending(text);
                sink.result(call, output, outcome);
            }
        }
    }

    /// A command, edit or MCP call that has ended. If a script made it, this is its only record.
    pub(super) fn completed(&mut self, item: &Payload<'_>, sink: &mut Sink<'_>) {
        let call = item.call_id.filled().unwrap_or(&item.id);
        if self.open.take(call).is_some() {
            self.open.push(call, Awaited::Nothing);
        } else if &*item.source.text() == "user_shell" {
            sink.user_command(call, &command_line(item.command));
        } else if !item.call_id.is_empty() && !call.starts_with("exec-") {
            // An older version's event, for a direct call whose output has been reported.
            return;
        } else if item.command.is_present() {
            sink.command(call, "exec_command", &command_line(item.command));
        } else if item.changes.is_present() {
            let action = sink.writing(item.changes.fields().keys().map(String::as_str));
            sink.call(call, "apply_patch", item.changes.display(), action);
        } else {
            let tool = format!("mcp__{}__{}", &*item.server.text(), &*item.tool.text());
            sink.call(call, &tool, item.arguments.display(), Action::Other);
        }
        let mut output = item.aggregated_output.text().into_string();
        if output.is_empty() {
            for more in [item.stdout, item.stderr, item.error.field("message")] {
                append_line(&mut output, &more.text());
            }
            append_line(&mut output, &joined(&parts(item.result.field("content"))));
        }
        let outcome = match &*item.status.text() {
            "declined" => Outcome::Rejected,
            "failed" => Outcome::Failed,
            _ => item.exit_code.map_or(Outcome::Succeeded, exit_outcome),
        };
        sink.result(call, output, outcome);
    }
}

/// Reports a call that is a change of plan, a question or a message.
fn signal(call: &str, tool: &str, given: &Arguments<'_>, sink: &mut Sink<'_>) -> Option<Awaited> {
    match tool {
        "update_plan" => drop(sink.emit(plan(given.plan)?)),
        "request_user_input" => {
            for asked in given.questions.parse::<Vec<Asked<'_>>>()? {
                sink.emit(asked.happening(call, &asked.id));
            }
            return Some(Awaited::Answers);
        }
        // The engine records these again as the assistant's message.
        "request_user_input_async" | "send_message_to_user_async" => {}
        _ => return None,
    }
    Some(Awaited::Nothing)
}

fn report_call(call: &str, tool: &str, input: &str, given: &Arguments<'_>, sink: &mut Sink<'_>) {
    let mut input = input.to_owned();
    let action = match tool {
        "shell" | "shell_command" | "exec_command" | "container.exec" | "local_shell" => {
            input = command_line(if given.cmd.is_present() { given.cmd } else { given.command });
            let is_patch = input.contains("apply_patch") && patched_files(&input).next().is_some();
            if is_patch { sink.writing(patched_files(&input)) } else { Action::Run(input.clone()) }
        }
        "apply_patch" => {
            input = given.input.parse().unwrap_or(input);
            sink.writing(patched_files(&input))
        }
        "spawn_agent" => Action::Delegate(
            given.task_name.parse().unwrap_or_else(|| given.message.text().into_string()),
        ),
        "view_image" | "read_file" | "list_dir" | "grep_files" | "write_stdin" => Action::Look,
        "exec" => {
            script::plan(&input).map(|steps| sink.emit(EntryKind::Plan(steps)));
            Action::Other
        }
        _ => Action::Other,
    };
    sink.call(call, tool, input, action);
}

/// The line that a shell was given, or else the words as a shell would take them.
fn command_line(command: Raw<'_>) -> String {
    let Some(words) = command.parse::<Vec<String>>() else { return command.display() };
    match words.as_slice() {
        [_, .., flag, line] if matches!(flag.as_str(), "-lc" | "-Command") => line.clone(),
        [shell, flag, line] if flag == "-c" && shell.ends_with("sh") => line.clone(),
        [program, patch] if program == "apply_patch" => format!("{program}\n{patch}"),
        _ => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" ")),
    }
}

fn answers(call: &str, output: &str, sink: &mut Sink<'_>) {
    for (id, answer) in parse::<Raw<'_>>(output).unwrap_or_default().field("answers").fields() {
        let said: Vec<String> = answer.field("answers").or_default();
        let said = said.iter().map(|text| text.strip_prefix("user_note: ").unwrap_or(text));
        sink.answer(call, &id, said.collect::<Vec<_>>().join("\n"));
    }
}

const RUNNING: &str = "Process running with session ID ";

/// How the engine's own reports of a failure start.
const FAILURES: &[&str] = &[
    "Script failed",
    "Script error",
    "apply_patch verification failed",
    "error: ",
    "err: ",
    "execution error",
    "exec_command failed",
    "failed in sandbox",
    "failed to ",
    "unsupported call",
];

/// The rest of the line that starts with `name`, among those that the engine puts before the output.
fn header<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let headers = text.lines().take(6).take_while(|line| *line != "Output:");
    headers.filter_map(|line| line.strip_prefix(name)).next()
}

/// What a tool printed and how it ended, in any of the forms that versions have used.
fn ending(text: String) -> (String, Outcome) {
    #[derive(Deserialize)]
    struct Wrapped {
        output: String,
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        exit_code: i64,
    }
    if let Some(wrapped) = parse::<Wrapped>(&text) {
        return (wrapped.output, exit_outcome(wrapped.metadata.exit_code));
    }
    let status = header(&text, "Exit code: ").or(header(&text, "Process exited with code "));
    let first = text.lines().next().unwrap_or_default();
    let outcome = match status.and_then(|status| status.parse().ok()) {
        Some(status) => exit_outcome(status),
        None if header(&text, RUNNING).is_some() => Outcome::Detached,
        None if first.starts_with("Script running") => Outcome::Detached,
        None if first.contains("rejected by user") => Outcome::Rejected,
        None if first == "aborted" || header(&text, "aborted by user").is_some() => {
            Outcome::Stopped
        }
        None if FAILURES.iter().any(|start| first.starts_with(start)) => Outcome::Failed,
        None => Outcome::Succeeded,
    };
    match text.split_once("\nOutput:\n").filter(|_| status.is_some()) {
        Some((_, output)) => (output.to_owned(), outcome),
        None => (text, outcome),
    }
}
