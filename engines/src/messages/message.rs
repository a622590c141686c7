//! One message of any of the forms, as the parts that it holds.

use serde_json::Value;

use super::content;
use crate::SEED_MARK;

/// How frameworks begin the summary that they put in place of older messages.
const SUMMARY_OPENINGS: [&str; 2] =
    ["Here is a summary of the conversation to date:", "Summary of the conversation so far:"];
/// How tools' output begins when they fail, in forms that have no flag for that. In lower case.
const ERROR_OPENINGS: [&str; 7] = [
    "an error occurred while",
    "error calling",
    "error executing",
    "error invoking",
    "error running",
    "error while",
    "traceback (most recent call last):",
];
/// How much of an output's start is looked at for those.
const ERROR_OPENING_CHARS: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Speaker {
    System,
    User,
    Assistant,
    Tool,
    Unknown,
}

#[derive(Debug)]
pub(super) struct Message {
    pub(super) speaker: Speaker,
    pub(super) parts: Vec<Part>,
}

#[derive(Debug)]
pub(super) enum Part {
    Words(String),
    /// A text of the user's role that holds a seed.
    Seed(String),
    /// A framework's or an API's summary of earlier messages. It is empty if it is encrypted.
    Summary(String),
    Instructions(String),
    Reply(String),
    Call {
        id: String,
        tool: String,
        input: String,
    },
    Result {
        id: String,
        output: String,
        failed: bool,
    },
    /// A document whose text came with the user's message.
    Attached(String),
    Media {
        media_type: &'static str,
        bytes: u64,
    },
    /// A file that can't be read as text, by its name if it has one.
    File(String),
    Reasoning(u64),
    Usage {
        tokens_in: u64,
        tokens_out: u64,
    },
    Unknown {
        kind: String,
        json: String,
    },
    Unreadable {
        line: usize,
        cause: String,
        text: String,
    },
}

impl Part {
    pub(super) fn text(speaker: Speaker, text: String) -> Self {
        let is_summary = SUMMARY_OPENINGS.iter().any(|opening| text.starts_with(opening));
        match speaker {
            Speaker::User if text.contains(SEED_MARK) => Self::Seed(text),
            Speaker::User | Speaker::System if is_summary => Self::Summary(text),
            Speaker::User => Self::Words(text),
            Speaker::System => Self::Instructions(text),
            Speaker::Assistant => Self::Reply(text),
            Speaker::Tool | Speaker::Unknown => {
                Self::Unknown { kind: "role".to_owned(), json: text }
            }
        }
    }

    pub(super) fn unknown(kind: &str, value: &Value) -> Self {
        Self::Unknown { kind: kind.to_owned(), json: value.to_string() }
    }

    /// A call in any of the forms, which differ in their fields' names.
    pub(super) fn call(call: &Value) -> Self {
        let inner = ["function", "custom"].iter().find_map(|name| call.get(name)).unwrap_or(call);
        let input = ["arguments", "args", "input", "action", "operation", "queries", "code"];
        let input = input.iter().find_map(|name| inner.get(name)).map(content::display);
        let tool = string(inner, &["name", "type"]).to_owned();
        Self::Call { id: call_id(call, &tool), tool, input: input.unwrap_or_default() }
    }

    /// A result in any of the forms.
    pub(super) fn result(result: &Value) -> Self {
        let output = ["content", "output", "results", "outputs", "error"].map(|name| &result[name]);
        let output = output.into_iter().find(|value| !value.is_null()).map(content::display);
        let output = output.unwrap_or_default();
        let failed = result["is_error"].as_bool().unwrap_or_else(|| {
            matches!(string(result, &["status"]), "error" | "failed")
                || is_set(&result["error"])
                || result["output"].as_array().into_iter().flatten().any(is_failed_command)
                || reports_an_error(&output)
        });
        Self::Result { id: call_id(result, string(result, &["name", "tool_name"])), output, failed }
    }
}

impl Message {
    pub(super) fn of(value: &Value) -> Self {
        if let Some([role, content]) = value.as_array().map(Vec::as_slice) {
            let speaker = speaker(role.as_str().unwrap_or_default());
            return Self { speaker, parts: content::parts(speaker, content) };
        }
        // LangChain's two serialisations wrap the message.
        let wrapped = ["kwargs", "data"].iter().map(|name| &value[name]);
        let fields = wrapped.into_iter().find(|it| it.get("content").is_some()).unwrap_or(value);
        let class = value["id"].as_array().and_then(|path| path.last()?.as_str());
        let names =
            [fields["role"].as_str(), fields["type"].as_str(), value["type"].as_str(), class];
        let known = names.into_iter().flatten().map(speaker).find(|it| *it != Speaker::Unknown);
        let has_body =
            ["content", "tool_calls", "function_call"].iter().any(|it| fields.get(it).is_some());
        match known.filter(|_| has_body) {
            Some(Speaker::Tool) => {
                Self { speaker: Speaker::Tool, parts: vec![Part::result(fields)] }
            }
            Some(_) if fields["additional_kwargs"]["lc_source"] == "summarization" => {
                let summary = Part::Summary(content::text_of(&fields["content"]));
                Self { speaker: Speaker::Unknown, parts: vec![summary] }
            }
            Some(speaker) => Self { speaker, parts: said(speaker, fields) },
            None => Self::item(value),
        }
    }

    /// Whether it is the user's own, and not tools' results under the user's role.
    pub(super) fn is_users_own(&self) -> bool {
        self.speaker == Speaker::User
            && !self.parts.iter().any(|it| matches!(it, Part::Result { .. }))
    }

    pub(super) fn saying(speaker: Speaker, text: &str) -> Self {
        Self { speaker, parts: vec![Part::text(speaker, text.to_owned())] }
    }

    pub(super) fn unreadable(line: usize, text: &str, error: &serde_json::Error) -> Self {
        let cause = crate::reading::log::describe(error);
        let parts = vec![Part::Unreadable { line, cause, text: text.to_owned() }];
        Self { speaker: Speaker::Unknown, parts }
    }

    /// An item of the Responses API that is not a message.
    fn item(item: &Value) -> Self {
        let (kind, size) = (string(item, &["type"]), || item.to_string().len() as u64);
        let (speaker, parts) = match kind {
            "reasoning" => (Speaker::Assistant, vec![Part::Reasoning(size())]),
            "compaction" => (Speaker::Unknown, vec![Part::Summary(String::new())]),
            "mcp_approval_request" => (Speaker::Assistant, vec![Part::call(item)]),
            "mcp_approval_response" => (Speaker::Tool, vec![Part::result(item)]),
            _ if kind.ends_with("_call_output") => (Speaker::Tool, vec![Part::result(item)]),
            _ if kind.ends_with("_call") && item.get("call_id").is_some() => {
                (Speaker::Assistant, vec![Part::call(item)])
            }
            // A tool that the API runs itself has its result in the call.
            _ if kind.ends_with("_call") => {
                (Speaker::Assistant, vec![Part::call(item), Part::result(item)])
            }
            _ => (Speaker::Unknown, vec![Part::unknown(kind, item)]),
        };
        Self { speaker, parts }
    }
}

/// The parts of a message that is not a tool's.
fn said(speaker: Speaker, fields: &Value) -> Vec<Part> {
    let mut parts = content::parts(speaker, &fields["content"]);
    parts.extend(fields["refusal"].as_str().map(|text| Part::Reply(text.to_owned())));
    let listed = ["tool_calls", "invalid_tool_calls"].map(|name| fields[name].as_array());
    let legacy = fields.get("function_call").filter(|call| call.is_object());
    for call in listed.into_iter().flatten().flatten().chain(legacy).map(Part::call) {
        // LangChain lists a call again that the content has as a block.
        let is_same = |part: &Part| matches!((part, &call), (Part::Call { id, .. }, Part::Call { id: other, .. }) if id == other);
        if !parts.iter().any(is_same) {
            parts.push(call);
        }
    }
    let usage =
        ["usage_metadata", "usage"].iter().map(|name| &fields[name]).find(|it| it.is_object());
    parts.extend(usage.map(|usage| {
        let sum = |names: &[&str]| {
            names.iter().filter_map(|it| usage[it].as_u64()).fold(0, u64::saturating_add)
        };
        let cached = ["cache_read_input_tokens", "cache_creation_input_tokens"];
        Part::Usage {
            tokens_in: sum(&["input_tokens", "prompt_tokens"]).saturating_add(sum(&cached)),
            tokens_out: sum(&["output_tokens", "completion_tokens"]),
        }
    }));
    parts
}

pub(super) fn speaker(name: &str) -> Speaker {
    // LangChain's classes are named like `AIMessageChunk`.
    let role = name.trim().trim_end_matches("Chunk").trim_end_matches("Message");
    match role.to_ascii_lowercase().as_str() {
        "system" | "developer" => Speaker::System,
        "user" | "human" => Speaker::User,
        "assistant" | "ai" => Speaker::Assistant,
        "tool" | "function" => Speaker::Tool,
        _ => Speaker::Unknown,
    }
}

/// What pairs a call with its result. The oldest form has only the tool's name for that.
fn call_id(value: &Value, tool: &str) -> String {
    let id =
        string(value, &["call_id", "tool_call_id", "tool_use_id", "approval_request_id", "id"]);
    if id.is_empty() { tool } else { id }.to_owned()
}

/// The first of these fields that is a string.
pub(super) fn string<'a>(value: &'a Value, names: &[&str]) -> &'a str {
    names.iter().find_map(|name| value[name].as_str()).unwrap_or_default()
}

fn reports_an_error(output: &str) -> bool {
    let has_error =
        || serde_json::from_str::<Value>(output).is_ok_and(|json| is_set(&json["error"]));
    let start =
        String::from_iter(output.trim_start().chars().take(ERROR_OPENING_CHARS)).to_lowercase();
    // Such as `error:` or `ValueError:`.
    let is_labelled = start.split_once(':').is_some_and(|(label, _)| {
        !label.contains([' ', '\n', '"'])
            && (label.ends_with("error") || label.ends_with("exception"))
    });
    is_labelled
        || ERROR_OPENINGS.iter().any(|opening| start.starts_with(opening))
        || (output.starts_with('{') && output.contains("\"error\"") && has_error())
}

/// Whether this part of a `shell_call_output` is of a command that failed or timed out.
fn is_failed_command(output: &Value) -> bool {
    output["outcome"]["type"] == "timeout" || is_set(&output["outcome"]["exit_code"])
}

fn is_set(error: &Value) -> bool {
    !(error.is_null() || *error == false || *error == "" || *error == 0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failure_is_told_by_its_flag_or_by_how_it_begins() {
        let failed = |output: Value| {
            matches!(Part::result(&json!({"output": output})), Part::Result { failed: true, .. })
        };
        let exit =
            |code: u8| json!([{"stdout": "", "outcome": {"type": "exit", "exit_code": code}}]);
        for output in [
            "Error executing tool refund: timeout",
            "error: permission denied",
            "\nValueError: bad id",
            "java.io.IOException: closed",
        ] {
            assert!(failed(output.into()), "{output}");
        }
        for output in [
            "Error handling in Rust: a guide",
            "Last error: none",
            "errors: 0",
            r#"{"error": null}"#,
        ] {
            assert!(!failed(output.into()), "{output}");
        }
        assert!(failed(exit(1)) && !failed(exit(0)));
    }

    #[test]
    fn a_role_is_known_however_a_program_spells_it() {
        for name in ["user", "User", "HUMAN ", "HumanMessage", "HumanMessageChunk"] {
            assert_eq!(speaker(name), Speaker::User, "{name}");
        }
        assert_eq!(["message", "ChatMessage", "users"].map(speaker), [Speaker::Unknown; 3]);
    }
}
