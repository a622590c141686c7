//! Codex's tool calls and their results, whether the model made them directly or from a script.

use serde::{Deserialize, Serialize};

use super::wire::{Payload, joined, parts};
use super::{script, speech};
use crate::reading::cursor::Recent;
use crate::reading::json::{Raw, mend, parse};
use crate::reading::text::append_line;
use crate::reading::tools::{Asked, exit_outcome, hunks, patched_files, plan};
use crate::reading::{Class, Element, Role, Sink};
use crate::{Action, Change, EntryKind, Omission, Outcome};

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
    workdir: Raw<'a>,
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
        let signalled = sink.tentatively(call, |sink| signal(call, tool, &arguments, sink));
        let awaited = signalled.unwrap_or_else(|| {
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
        let parts = parts(payload.output);
        let Some(call) = payload.call_id.filled() else {
            // That is how the app delivers a message from another thread.
            let text = joined(&parts);
            let known = Element::only(&text).and_then(|it| speech::wrapper_class(it.tag));
            let class = known.unwrap_or(Class::Context("output of no call", Role::Background));
            return sink.context(&text, class);
        };
        for image in parts.iter().filter(|part| part.image_url.is_present()) {
            sink.omitted(Omission::Image, image.image_url.bytes());
        }
        let is_object = payload.output.json().starts_with('{');
        let text =
            if is_object { payload.output.field("content").display() } else { joined(&parts) };
        match self.open.take(call) {
            Some(Awaited::Nothing) => sink.settle(call, !has_failed(&text)),
            Some(Awaited::Answers) => {
                sink.settle(call, !has_failed(&text));
                answers(call, &text, sink);
            }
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
                sink.settle(call, !has_failed(&text));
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
            sink.command_in(call, "exec_command", &command_line(item.command), &item.cwd.text());
        } else if item.changes.is_present() {
            let files = item.changes.fields();
            let changes = |path: &str| files.get(path).copied().map(changes).unwrap_or_default();
            let paths = files.keys().map(String::as_str);
            sink.write(call, "apply_patch", item.changes.display(), paths, changes);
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

/// What one file of a `FileChange` item undergoes. Older versions name its type by a key.
fn changes(change: Raw<'_>) -> Vec<Change> {
    let keyed = || change.fields().into_iter().next().unwrap_or_default();
    let (kind, fields) = change.field("type").parse().map_or_else(keyed, |kind| (kind, change));
    match kind.as_str() {
        "add" => vec![Change::Whole(fields.field("content").display())],
        "delete" => vec![Change::Deleted],
        _ => hunks(&fields.field("unified_diff").text()),
    }
}

/// Reports a call that is a change of plan, a question or a message.
fn signal(call: &str, tool: &str, given: &Arguments<'_>, sink: &mut Sink<'_>) -> Option<Awaited> {
    match tool {
        "update_plan" => drop(sink.emit(plan(given.plan)?)),
        "request_user_input" => {
            for asked in given.questions.parse::<Vec<Asked<'_>>>()? {
                sink.emit(asked.entry(call, &asked.id));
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
    let action = match tool {
        "shell" | "shell_command" | "exec_command" | "container.exec" | "local_shell" => {
            let line = command_line(if given.cmd.is_present() { given.cmd } else { given.command });
            return match line.contains("apply_patch") && patched_files(&line).next().is_some() {
                true => sink.patch(call, tool, &line),
                false => sink.command_in(call, tool, &line, &given.workdir.text()),
            };
        }
        "apply_patch" => {
            return sink.patch(call, tool, given.input.text().filled().unwrap_or(input));
        }
        "spawn_agent" => Action::Delegate(
            given.task_name.parse().unwrap_or_else(|| given.message.text().into_string()),
        ),
        "view_image" | "read_file" | "list_dir" | "grep_files" | "write_stdin" => Action::Look,
        "exec" => {
            let plan =
                |sink: &mut Sink<'_>| script::plan(input).map(|it| sink.emit(EntryKind::Plan(it)));
            // A script that calls other tools too can fail after its plan has been accepted.
            match input.matches("tools.").count() {
                1 => sink.tentatively(call, plan),
                _ => plan(sink),
            };
            Action::Other
        }
        _ => Action::Other,
    };
    sink.call(call, tool, input.to_owned(), action);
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
    let answers = parse::<Raw<'_>>(output).unwrap_or_default().field("answers");
    if !answers.json().starts_with('{') && !output.starts_with("aborted") && !has_failed(output) {
        sink.context(output, Class::Unknown("answer", Role::Attached));
    }
    for (id, answer) in answers.fields() {
        let said: Vec<String> =
            answer.field("answers").parse().unwrap_or_else(|| vec![answer.display()]);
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

/// Whether the engine says that it could not carry out the call.
fn has_failed(output: &str) -> bool {
    let first = output.lines().next().unwrap_or_default();
    FAILURES.iter().any(|start| first.starts_with(start))
        || [" is not allowed in ", " is unavailable in "].iter().any(|why| first.contains(why))
}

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
