//! Gemini CLI's tool calls and their results.

use super::find::project_of;
use super::wire::ToolCall;
use crate::reading::background::Background;
use crate::reading::files::saved_output;
use crate::reading::json::{Raw, parse};
use crate::reading::text::append_line;
use crate::reading::tools::{Asked, edit_change, exit_outcome, plan, progress};
use crate::reading::{Class, Partition, Role, Sink};
use crate::{Action, EntryKind, Omission, Outcome, Step, Via};

const SHELL: &str = "run_shell_command";
const AGENTS: &[&str] = &["invoke_agent", "delegate_to_agent", "codebase_investigator"];

pub(super) fn has_ended(call: &ToolCall<'_>) -> bool {
    matches!(&*call.status, "success" | "error" | "cancelled")
}

pub(super) fn call(id: &str, call: &ToolCall<'_>, sink: &mut Sink<'_>) {
    let arguments = call.args.fields();
    let argument = |name: &str| arguments.get(name).copied().unwrap_or_default();
    let action = match &*call.name {
        SHELL => {
            let folder = [argument("dir_path"), argument("directory")].map(Raw::display).concat();
            return sink.command_in(id, SHELL, &argument("command").text(), &folder);
        }
        // A list that the engine refused changes no plan, so it counts with its result.
        "write_todos" => return,
        "ask_user" if &*call.status == "error" => return,
        "ask_user" => {
            let questions: Vec<Asked<'_>> = argument("questions").or_default();
            for (index, asked) in questions.iter().enumerate() {
                sink.tentatively(id, |sink| sink.emit(asked.entry(id, &index.to_string())));
            }
            return;
        }
        "write_file" | "replace" | "edit" => {
            let (input, path) = (call.args.json().to_owned(), argument("file_path").text());
            let changes = |_: &str| edit_change(call.args).into_iter().collect();
            return sink.write(id, &call.name, input, [&*path], changes);
        }
        "read_file"
        | "read_many_files"
        | "list_directory"
        | "glob"
        | "list_background_processes"
        | "read_background_output"
        | "grep_search"
        | "search_file_content"
        | "google_web_search"
        | "web_fetch" => Action::Look,
        agent if AGENTS.contains(&agent) => {
            Action::Delegate(argument("agent_name").parse().unwrap_or_else(|| agent.to_owned()))
        }
        _ => Action::Other,
    };
    sink.call(id, &call.name, call.args.json().to_owned(), action);
}

pub(super) fn result(
    id: &str,
    call: &ToolCall<'_>,
    background: &mut Background,
    sink: &mut Sink<'_>,
) {
    let output = output(call, sink);
    let outcome = outcome(call, &output);
    let is_done = outcome == Outcome::Succeeded;
    if outcome == Outcome::Detached {
        background.start(id, &output, &["PID: "]);
    } else if &*call.name == "list_background_processes" {
        super::background::listed(background, &output, sink);
    }
    let meaning = match &*call.name {
        "write_todos" => {
            let plan = plan(call.args.field("todos")).filter(|_| is_done);
            return drop(plan.map(|plan| sink.emit(plan)));
        }
        "ask_user" => {
            sink.settle(id, outcome != Outcome::Failed);
            let answers = parse::<Raw<'_>>(&output).unwrap_or_default().field("answers").fields();
            if is_done && answers.is_empty() && !output.contains("dismissed") {
                sink.context(&output, Class::Unknown("answer", Role::Attached));
            }
            return answers.iter().for_each(|(key, answer)| sink.answer(id, key, answer.display()));
        }
        agent if is_done && AGENTS.contains(&agent) => {
            sink.result(id, String::new(), outcome);
            return drop(sink.emit(EntryKind::Report { text: report(&output) }));
        }
        "tracker_create_task" | "tracker_update_task" if is_done => task(call, &output),
        "exit_plan_mode" => verdict(&output, sink),
        _ => None,
    };
    sink.result(id, output, outcome);
    meaning.map(|meaning| sink.emit(meaning));
}

/// What the tool printed, whole, without what the engine and its hooks added.
fn output(call: &ToolCall<'_>, sink: &mut Sink<'_>) -> String {
    let mut whole = String::new();
    for part in &call.result.0 {
        let response = part.function_response.field("response").fields();
        let said = ["output", "error"].into_iter().filter_map(|name| response.get(name));
        said.for_each(|said| append_line(&mut whole, &said.display()));
        append_line(&mut whole, &part.text);
        if part.inline_data.is_present() {
            sink.omitted(Omission::Image, part.inline_data.bytes());
        }
    }
    if whole.is_empty() {
        whole = call.result_display.text().into_string();
    }
    let text = Partition::of(&whole).mark_wrappers(&whole, |element| {
        let class = Class::Context("<hook_context>", Role::Background);
        let context =
            (element.tag == "hook_context").then(|| super::hook::unescaped(element.whole));
        context.map(|context| sink.context(&context, class)).map(|()| Class::COPY)
    });
    unwrapped(restored(unwrapped(text), sink).as_deref().unwrap_or(text)).to_owned()
}

fn unwrapped(text: &str) -> &str {
    let inner =
        || text.strip_prefix("<untrusted_context>\n")?.strip_suffix("\n</untrusted_context>");
    inner().unwrap_or(text)
}

fn restored(preview: &str, sink: &Sink<'_>) -> Option<String> {
    let notice = preview.strip_prefix("Output too large. ")?.lines().next()?;
    let own = format!("session-{}", sink.conversation.session.replace(['/', '\\'], "_"));
    let folder = project_of(&sink.conversation.path)?.join("tool-outputs").join(own);
    saved_output(&folder, notice.split_once(": ")?.1)
}

/// A command that failed still has the status `success`. Its last lines tell.
fn outcome(call: &ToolCall<'_>, output: &str) -> Outcome {
    const DETACHMENTS: [&str; 2] = ["Command is running in background", "Command moved to back"];
    let trailer = |name: &str| {
        output.lines().rev().take(5).find_map(|line| line.strip_prefix(name)?.parse::<i64>().ok())
    };
    match &*call.status {
        "cancelled" if output.contains("User denied") || output.contains("did not allow") => {
            Outcome::Rejected
        }
        "cancelled" => Outcome::Stopped,
        "error" => Outcome::Failed,
        _ if &*call.name == "exit_plan_mode" && output.starts_with("Plan rejected") => {
            Outcome::Rejected
        }
        _ if &*call.name != SHELL => Outcome::Succeeded,
        _ if DETACHMENTS.iter().any(|start| output.starts_with(start)) => Outcome::Detached,
        _ if output.starts_with("Command was ") || trailer("Signal: ") > Some(0) => {
            Outcome::Stopped
        }
        _ => trailer("Exit Code: ").map_or(Outcome::Succeeded, exit_outcome),
    }
}

fn report(output: &str) -> String {
    let result = output.split_once("\nResult:\n").map_or(output, |(_, result)| result);
    let response = parse::<Raw<'_>>(result).and_then(|result| result.field("response").parse());
    response.unwrap_or_else(|| result.to_owned())
}

fn task(call: &ToolCall<'_>, output: &str) -> Option<EntryKind> {
    let created = || Some((output.strip_prefix("Created task ")?.split_once(": ")?.0, "open"));
    let updated = || output.strip_prefix("Updated task ")?.split_once(". Status: ");
    let (id, status) = created().or_else(updated)?;
    let (id, text) = (Some(id.to_owned()), call.args.field("title").parse());
    Some(EntryKind::Task(Step { id, text, progress: progress(status.trim()) }))
}

/// The plan that the user approved, which lies in the session's folder, or their objection to it.
fn verdict(output: &str, sink: &Sink<'_>) -> Option<EntryKind> {
    if let Some(rest) = output.strip_prefix("Plan rejected. User feedback: ") {
        let text = rest.rsplit_once("\n\nThe plan is stored at: ").map_or(rest, |(text, _)| text);
        let (text, via) = (text.to_owned(), Via::Rejection);
        return Some(EntryKind::User { text, via, branch_point: None });
    }
    let named = output.split_once("The approved implementation plan is stored at: ")?.1;
    let own = sink.conversation.session.replace(['/', '\\', '.'], "_");
    let folder = project_of(&sink.conversation.path)?.join(own).join("plans");
    let gone = || EntryKind::Missing {
        what: "the plan that the user approved, whose file is gone".into(),
    };
    Some(
        saved_output(&folder, named.lines().next()?)
            .map_or_else(gone, |text| EntryKind::PlanApproved { text }),
    )
}
