//! Cline's tools.

use std::collections::HashMap;

use crate::reading::Sink;
use crate::reading::json::{Raw, parse};
use crate::reading::tools::Asked;
use crate::{Action, Change, EntryKind, Omission, Outcome};

const REFUSAL: &str = "rejected by the user";

/// What a call's result will mean.
enum Awaited {
    /// The results of so many commands, each of which is reported as a call of its own.
    Commands(usize),
    Answer,
    Report,
}

#[derive(Default)]
pub(super) struct Tools(HashMap<String, Awaited>);

impl Tools {
    pub(super) fn call(&mut self, block: Raw<'_>, sink: &mut Sink<'_>) {
        let (id, tool) = (block.field("id").text(), block.field("name").text());
        let input = block.field("input");
        let text = |name| input.field(name).text();
        let action = match &*tool {
            "run_commands" => {
                let lines = command_lines(input);
                for (index, line) in lines.iter().enumerate() {
                    sink.command(&format!("{}#{index}", &*id), &tool, line);
                }
                self.0.insert(id.to_string(), Awaited::Commands(lines.len()));
                return;
            }
            "editor" => {
                let changes = |_: &str| vec![edit(input)];
                return sink.write(&id, &tool, input.display(), [&*text("path")], changes);
            }
            "apply_patch" => {
                return sink.patch(&id, &tool, text("input").filled().unwrap_or(&input.text()));
            }
            "ask_question" => {
                let question = input.or_default::<Asked<'_>>().entry(&id, "");
                sink.tentatively(&id, |sink| sink.emit(question));
                self.0.insert(id.to_string(), Awaited::Answer);
                Action::Look
            }
            "submit_and_exit" => {
                sink.assistant(&text("summary"));
                Action::Look
            }
            "spawn_agent" | "team_run_task" => {
                self.0.insert(id.to_string(), Awaited::Report);
                Action::Delegate(text("task").into_string())
            }
            "read_files" | "search_codebase" | "fetch_web_content" | "skills" => Action::Look,
            _ => Action::Other,
        };
        sink.call(&id, &tool, input.display(), action);
    }

    pub(super) fn result(&mut self, block: Raw<'_>, sink: &mut Sink<'_>) {
        let id = block.field("tool_use_id").text();
        let is_error = block.field("is_error").or_default::<bool>();
        // An object is stored as a string of JSON.
        let (content, stored) = (block.field("content"), block.field("content").text());
        let content = parse::<Raw<'_>>(&stored).filter(|it| is_ending(*it)).unwrap_or(content);
        let parts = content.parse::<Vec<Raw<'_>>>().unwrap_or(vec![content]);
        let endings = Vec::from_iter(parts.into_iter().map(|part| ending(part, is_error, sink)));
        let output = Vec::from_iter(endings.iter().map(|(output, _)| output.as_str())).join("\n");
        let mut outcomes = endings.iter().map(|(_, outcome)| *outcome);
        let outcome = outcomes.find(|it| *it != Outcome::Succeeded).unwrap_or(Outcome::Succeeded);
        match self.0.remove(&*id) {
            Some(Awaited::Commands(count)) => {
                for index in 0..count {
                    let own = endings.get(index).filter(|_| endings.len() == count).cloned();
                    let (output, outcome) = own.unwrap_or_else(|| (output.clone(), outcome));
                    sink.result(&format!("{}#{index}", &*id), output, outcome);
                }
                return;
            }
            Some(Awaited::Answer) => {
                // A question that the user passed over is still open.
                sink.settle(&id, outcome != Outcome::Failed || output.contains("did not answer"));
                if outcome == Outcome::Succeeded {
                    sink.answer(&id, "", output.clone());
                }
            }
            Some(Awaited::Report) if outcome == Outcome::Succeeded => {
                let report = parse::<Raw<'_>>(&output).unwrap_or_default().field("text").text();
                sink.emit(EntryKind::Report { text: report.filled().unwrap_or(&output).into() });
            }
            _ => {}
        }
        sink.result(&id, output, outcome);
    }
}

/// Models give one command or several, each a line or a program with its arguments.
fn command_lines(input: Raw<'_>) -> Vec<String> {
    let commands = Some(input.field("commands")).filter(|it| it.is_present()).unwrap_or(input);
    let line = |command: Raw<'_>| {
        let Some(program) = command.field("command").parse::<String>() else {
            return command.display();
        };
        let arguments: Vec<String> = command.field("args").or_default();
        let quoted = shlex::try_join(arguments.iter().map(String::as_str)).unwrap_or_default();
        format!("{program} {quoted}").trim_end().to_owned()
    };
    let listed = commands.parse::<Vec<Raw<'_>>>().filter(|list| !list.is_empty());
    listed.unwrap_or(vec![commands]).into_iter().map(line).collect()
}

fn edit(input: Raw<'_>) -> Change {
    let [old, new] = ["old_text", "new_text"].map(|name| input.field(name).text().into_string());
    if old.is_empty() && !input.field("insert_line").is_present() {
        Change::Whole(new)
    } else {
        Change::Replace { old, new }
    }
}

fn is_ending(value: Raw<'_>) -> bool {
    ["success", "error"].iter().any(|name| value.field(name).is_present())
}

/// What one part of a result printed, and how it ended.
fn ending(part: Raw<'_>, is_error: bool, sink: &mut Sink<'_>) -> (String, Outcome) {
    let fields = part.fields();
    let field = |name: &str| fields.get(name).copied().unwrap_or_default();
    let (result, error) = (field("result").display(), field("error").display());
    let output = match &*field("type").text() {
        "text" => field("text").display(),
        "image" => {
            sink.omitted(Omission::Image, part.bytes());
            String::new()
        }
        _ if result.is_empty() && error.is_empty() && !field("query").is_present() => {
            part.display()
        }
        _ if result.contains(&error) => result,
        _ => format!("{error}\n{result}").trim_end().to_owned(),
    };
    let has_failed = is_error || !field("success").parse::<bool>().unwrap_or(error.is_empty());
    let outcome = match has_failed {
        true if error.contains(REFUSAL) || is_error && output.contains(REFUSAL) => {
            Outcome::Rejected
        }
        true => Outcome::Failed,
        false => Outcome::Succeeded,
    };
    (output, outcome)
}
