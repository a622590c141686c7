//! Tells what the user typed from what Gemini CLI wrote under the user's role.

use super::wire::Part;
use crate::reading::element::opening_tag;
use crate::reading::failure::tells_of_limit;
use crate::reading::json::Raw;
use crate::reading::text::inside;
use crate::reading::{Class, Element, Partition, Role, Sink};

const FILES_START: &str = "--- Content from referenced files ---";
const FILES: Class<'static> = Class::Context("referenced files", Role::Background);
/// What the engine sends, showing the last prompt again, when the model stopped too soon.
pub(super) const CONTINUE: &str = "Please continue.";
const WORKING_IN: &str = "I'm currently working in the directory: ";

/// How the engine's own messages start.
const NOTICES: &[&str] = &[
    "- **Workspace Directories:**\n",
    "Background execution update:\n<background_output>",
    "Here is a summary of changes in the user's editor context, in JSON format.",
    "Here is the user's editor context as a JSON object.",
    WORKING_IN,
    "I'm currently working in the following directories:\n",
    "System: Potential loop detected.",
    "This is the Gemini CLI. We are setting up the context",
    "User has manually exited Plan Mode. Switching to",
    "[Function Response",
    "[System: You previously ",
];

/// A message under the user's role, with all that the engine is known to add marked.
pub(crate) struct Sifted<'a> {
    message: Partition<'a>,
    /// What is left, which is the prompt as it was sent.
    plain: Vec<&'a str>,
    /// What hooks added, as the engine escaped it.
    pub(super) hooks: Vec<&'a str>,
    /// Whether it has words that were typed while the assistant was working.
    pub(super) is_hint: bool,
}

impl<'a> Sifted<'a> {
    /// `typed` is what the engine recorded as typed, if anything, which is no notice however it starts.
    pub(crate) fn of(parts: &'a [Part<'_>], typed: &str) -> Self {
        let (message, plain, hooks) = (Partition::new(), Vec::new(), Vec::new());
        let mut sifted = Self { message, plain, hooks, is_hint: false };
        let is_result = parts.iter().any(|part| part.function_response.is_present());
        let mut in_files = false;
        for whole in parts.iter().filter_map(|part| part.text.filled()) {
            sifted.message.add(whole);
            let (text, files) = match in_files {
                true if Element::only(whole).is_some_and(|it| it.tag == "hook_context") => {
                    (whole, "")
                }
                true => ("", whole),
                false => split_files(whole),
            };
            in_files |= !files.is_empty();
            sifted.message.mark(files, FILES);
            sifted.text(text, is_result, typed);
        }
        // What the user types is one part, so an element in a part of its own was added to it.
        if sifted.plain.iter().any(|text| Element::only(text).is_none()) {
            for added in sifted.plain.extract_if(.., |text| Element::only(text).is_some()) {
                sifted.message.mark(added, Class::Unknown("part", Role::Attached));
            }
        }
        sifted
    }

    fn text(&mut self, text: &'a str, is_result: bool, typed: &str) {
        let text = self.message.mark_wrappers(text, |element| match element.tag {
            "hook_context" => {
                self.hooks.push(element.whole);
                Some(Class::COPY)
            }
            "session_context" => Some(Class::Context("<session_context>", Role::Background)),
            "loaded_context" => Some(Class::Context("<loaded_context>", Role::Background)),
            _ => None,
        });
        if let Some(hint) = hint(text) {
            self.is_hint = true;
            self.message.mark(hint, Class::Words);
            self.message.mark(text, Class::Context("steering instruction", Role::Background));
        } else if let Some(class) =
            notice(text).filter(|_| !typed.trim_start().starts_with(text.trim()))
        {
            self.message.mark(text, class);
        } else if is_result {
            self.message.mark(text, Class::Context("beside a tool's result", Role::Background));
        } else if !text.is_empty() {
            self.plain.push(text);
        }
    }

    /// The prompt as it was sent.
    pub(crate) fn prompt(&self) -> String {
        self.plain.join("\n")
    }

    /// The message, with the prompt in this class.
    pub(crate) fn with_prompt_as(mut self, class: Class<'a>) -> Partition<'a> {
        self.plain.iter().for_each(|text| self.message.mark(text, class));
        self.message
    }

    /// The message, given that the user typed `typed` and the engine sent something else.
    pub(crate) fn with_typed(mut self, typed: &'a str) -> Partition<'a> {
        let sent = self.plain.first().filter(|sent| sent.starts_with(typed));
        self.message.mark(sent.map_or(typed, |sent| &sent[..typed.len()]), Class::Words);
        self.with_prompt_as(match typed.starts_with('/') {
            true => Class::Context("command's template", Role::Background),
            false => Class::Unknown("added-to-prompt", Role::Background),
        })
    }
}

/// Reports a part of this role's message, if it holds no text.
pub(crate) fn report_unless_text(part: Raw<'_>, role: &str, sink: &mut Sink<'_>) {
    let fields = part.fields();
    if let Some(media) = fields.get("inlineData").or(fields.get("fileData")) {
        sink.media(&media.field("mimeType").text(), media.bytes());
    } else if fields.get("text").is_some_and(|text| text.is_empty()) {
        sink.textless(part);
    } else if let Some(name) = fields.keys().next().filter(|_| !fields.contains_key("text")) {
        sink.unknown_record(&format!("{role}/{name}"), part.json());
    }
}

fn notice(text: &str) -> Option<Class<'static>> {
    if text == "System: Please continue." {
        return Some(Class::Boilerplate("request to continue"));
    }
    let start = NOTICES.iter().find(|start| text.trim_start().starts_with(**start))?;
    // People say where they work too. The engine gives only a path, or goes on to list it.
    let place = text.trim().strip_prefix(WORKING_IN).unwrap_or_default();
    if place.contains(char::is_whitespace) && !place.contains("folder structure") {
        return None;
    }
    let role =
        if text.contains("\"selectedText\": \"") { Role::Attached } else { Role::Background };
    Some(Class::Context(start.lines().next().unwrap_or_default().trim_end(), role))
}

/// Splits a text where the content of the files that it names begins.
pub(crate) fn split_files(text: &str) -> (&str, &str) {
    match text.split_once(FILES_START) {
        Some((before, _)) if before.is_empty() || before.ends_with('\n') => {
            text.split_at(before.strip_suffix('\n').unwrap_or(before).len())
        }
        _ => (text, ""),
    }
}

fn hint(text: &str) -> Option<&str> {
    let is_hint = text.starts_with("User steering update:\n") || text.starts_with("User hints:\n");
    is_hint.then(|| inside(text, "user_input"))?.map(|hint| hint.trim_matches('\n'))
}

/// The summary, if the text is a compression's.
pub(super) fn snapshot(text: &str) -> Option<&str> {
    let opens = matches!(opening_tag(text), Some("state_snapshot" | "scratchpad"))
        || text.starts_with("```xml\n<state_snapshot>");
    opens.then(|| inside(text, "state_snapshot"))?.map(str::trim)
}

/// The command and its output, if the text reports one that the user ran.
pub(super) fn shell(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("I ran the following shell command:\n```sh\n")?;
    let (command, output) =
        rest.split_once("\n```\n\nThis produced the following result:\n```\n")?;
    Some((command, output.trim_end().trim_end_matches("```")))
}

/// Whether an error is the model's API refusing at a limit. Tools and servers have rate limits too.
pub(super) fn is_limit(error: &str) -> bool {
    const OF_THE_MODEL: [&str; 4] = ["api error", "exhausted", "usage limit", "quota"];
    let lower = error.to_lowercase();
    tells_of_limit(error) && OF_THE_MODEL.iter().any(|wording| lower.contains(wording))
}
