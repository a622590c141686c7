//! Tells what the user typed from what Claude Code wrote under the user's role.

use serde::de::IgnoredAny;

use super::wire::{Block, Row};
use crate::reading::text::{append_line, inside};
use crate::reading::{Class, Element, Partition, Role};
use crate::{EntryKind, Via};

/// Elements that the engine, an editor or a hook puts before or after the user's words.
const WRAPPERS: &[(&str, Role)] = &[
    ("<system-reminder>", Role::Background),
    ("<system_instruction>", Role::Background),
    ("<system-instruction>", Role::Background),
    ("<ide_opened_file>", Role::Background),
    ("<ide_selection>", Role::Attached),
    ("<ide_diagnostics>", Role::Background),
    ("<local-command-stdout>", Role::Background),
    ("<local-command-stderr>", Role::Background),
    ("<user-prompt-submit-hook>", Role::Background),
    ("<session-start-hook>", Role::Background),
    ("<post-tool-use-hook>", Role::Background),
    ("<bash-notification>", Role::Background),
    ("<fork-boilerplate>", Role::Background),
    ("<tick>", Role::Background),
    ("<scheduled-task>", Role::Prompt),
];

/// The origins, other than a person's, that start a turn.
const ORIGINS: &[&str] = &[
    "auto-continuation",
    "coordinator",
    "observer",
    "observer-activity",
    "peer",
    "plugin",
    "task-notification",
];

/// The elements that a slash command is recorded as.
const COMMAND: &[&str] =
    &["command-name", "command-message", "command-args", "command-contents", "skill-format"];

/// The elements that the output of the user's own command is recorded as.
const SHELL_OUTPUT: &[&str] = &["bash-stdout", "bash-stderr", "bash-exit-code"];

/// How the line starts that may follow a notification.
const POINTERS: &[&str] = &["Read the output file to retrieve", "Full transcript available at"];

const SUMMARY_START: &str = "This session is being continued from a previous conversation";
const PLAN_START: &str = "Implement the following plan:";
pub(super) const PLAN_FEEDBACK: &str = "User feedback on this plan: ";
const NOTICE: Class<'static> = Class::Context("engine notice", Role::Background);

/// Who a message is from, as far as its row says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Author<'a> {
    /// A person at the terminal, which adds nothing to a prompt of one block.
    Terminal,
    /// A person in an editor or an app, or anyone in a version that doesn't say.
    Person,
    /// Someone else, whose plain text is of this class.
    Other(Class<'a>),
}

impl<'a> Author<'a> {
    pub(super) const ENGINE: Self = Self::Other(NOTICE);
    pub(super) const PARENT: Self = Self::Other(Class::Context("parent's task", Role::Prompt));

    /// `is_engine` is whether the row is marked as the engine's, which a channel's is too.
    pub(super) fn new(origin: &'a str, is_engine: bool, row: &Row<'_>) -> Self {
        let kind = origin.trim_start_matches("origin:");
        match kind {
            "channel" => Self::Person,
            "" | "human" if is_engine => Self::ENGINE,
            "human" if matches!(&*row.entrypoint, "" | "cli") => Self::Terminal,
            "" | "human" => Self::Person,
            _ => Self::Other(match ORIGINS.iter().find(|known| **known == kind) {
                Some(known) => Class::Context(known, Role::Prompt),
                None => Class::Unknown(origin, Role::Prompt),
            }),
        }
    }

    pub(super) fn is_person(self) -> bool {
        !matches!(self, Self::Other(_))
    }
}

/// Something that is stored as a message, and is none.
pub(super) enum Signal<'a> {
    Entry(EntryKind),
    Shell(&'a str),
    ShellOutput(String),
    /// Background work has ended. This is what the notification says of it, less its report.
    Ended(&'a str),
}

/// A message under the user's role, taken apart.
pub(super) struct Speech<'a> {
    pub(super) message: Partition<'a>,
    pub(super) via: Via,
    pub(super) signals: Vec<Signal<'a>>,
}

impl<'a> Speech<'a> {
    pub(super) fn of(blocks: &'a [Block<'_>], author: Author<'a>) -> Self {
        let mut speech = Self { message: Partition::new(), via: Via::Prompt, signals: Vec::new() };
        let texts =
            || blocks.iter().filter(|block| block.is_text()).filter_map(|b| b.text.filled());
        let has_prose = texts().any(|text| Element::only(text).is_none());
        for text in texts() {
            speech.message.add(text);
            if author == Author::Terminal && blocks.len() == 1 {
                speech.typed_at_terminal(text);
            } else {
                speech.text(text, author, has_prose);
            }
        }
        speech
    }

    /// Unless the row says that the engine wrote it, only what has the engine's shape from its start
    /// to its end is the engine's.
    fn text(&mut self, whole: &'a str, author: Author<'a>, has_prose: bool) {
        let signals = &mut self.signals;
        let mut is_after_notification = false;
        let relayed = after_announcement(whole).filter(|_| author.is_person());
        let text = self.message.mark_wrappers(relayed.unwrap_or(whole), |element| {
            is_after_notification = element.tag.ends_with("-notification");
            wrapper(element, author, signals)
        });
        if relayed.is_some() {
            return self.message.mark(whole, NOTICE);
        }
        let is_engine = !author.is_person();
        let class = if self.local_command(text, is_engine) {
            return;
        } else if is_summary(text, is_engine) {
            self.signals.push(Signal::Entry(summary(text)));
            Class::COPY
        } else if is_peer(text, is_engine) {
            self.signals.push(Signal::Entry(EntryKind::Report { text: text.to_owned() }));
            Class::COPY
        } else if let Some(class) = notice(text.trim_end()) {
            class
        } else if is_after_notification && is_pointer(text.trim()) {
            Class::Boilerplate("pointer to a task's output")
        } else if let Author::Other(class) = author {
            self.approved_plan(text);
            let is_new = class == NOTICE && Element::only(text).is_some();
            if is_new { Class::Unknown("engine", Role::Background) } else { class }
        } else if has_prose && Element::only(whole).is_some() {
            // An editor adds a block of its own. It may be what the typed one refers to.
            Class::Unknown("block", Role::Attached)
        } else {
            return self.typed(text);
        };
        self.message.mark(text, class);
    }

    fn typed_at_terminal(&mut self, text: &'a str) {
        if !self.local_command(text, false) {
            self.typed(text);
        }
    }

    /// A paste is the user's words, and the tags around it are not.
    fn typed(&mut self, whole: &'a str) {
        let mut text = whole;
        while let Some((before, tagged, paste)) = next_paste(text) {
            if text.len() == whole.len() && before.trim().is_empty() {
                self.message.mark(before, Class::MARKUP);
            }
            self.message.mark(paste, Class::Words);
            self.message.mark(tagged, Class::MARKUP);
            text = &text[before.len() + tagged.len()..];
        }
        self.message.mark(whole, Class::Words);
    }

    /// Marks the text if it records something that the user did at the prompt, other than talk.
    fn local_command(&mut self, text: &'a str, is_engine: bool) -> bool {
        let only = Element::only(text);
        let signal = match Element::first(text).map(|(element, _)| element.tag) {
            Some("command-name" | "command-message") if is_made_of(text, COMMAND) => {
                return self.slash_command(text);
            }
            Some("user-memory-input") if let Some(note) = only => {
                self.message.mark(note.inner, Class::Words);
                self.message.mark(text, Class::MARKUP);
                return true;
            }
            Some("bash-input") if let Some(line) = only => Signal::Shell(line.inner),
            // Output can hold any tag, and must not become the user's words by that.
            Some("bash-stdout" | "bash-stderr")
                if is_engine
                    || is_made_of(text, SHELL_OUTPUT)
                    || (text.contains("</bash-stdout><bash-stderr>")
                        && text.trim_end().ends_with("</bash-stderr>")) =>
            {
                let mut output = inside(text, "bash-stdout").unwrap_or_default().to_owned();
                append_line(&mut output, inside(text, "bash-stderr").unwrap_or_default());
                Signal::ShellOutput(output)
            }
            _ if is_interruption(text) => Signal::Entry(EntryKind::Interrupted),
            _ => return false,
        };
        self.signals.push(signal);
        self.message.mark(text, Class::COPY);
        true
    }

    /// A built-in command has its name first, and one that stands for a prompt has its message first.
    fn slash_command(&mut self, text: &'a str) -> bool {
        let Some(name) = inside(text, "command-name") else { return false };
        let name = name.trim_start_matches('/');
        let line = match inside(text, "command-args").filter(|given| !given.trim().is_empty()) {
            Some(arguments) => format!("/{name} {arguments}"),
            None if text.starts_with("<command-message>") => format!("/{name}"),
            None => {
                self.message.mark(text, Class::Boilerplate("built-in command with no arguments"));
                return true;
            }
        };
        self.message.substitute(text, line);
        self.via = Via::Command;
        true
    }

    /// "Clear context and implement" starts a conversation with the plan and the user's feedback.
    fn approved_plan(&mut self, text: &'a str) {
        let Some(rest) = text.strip_prefix(PLAN_START) else { return };
        let (rest, feedback) =
            rest.split_once(&format!("\n\n{PLAN_FEEDBACK}")).unwrap_or((rest, ""));
        let (plan, hints) = rest.split_at(hints_start(rest));
        self.signals.push(Signal::Entry(EntryKind::PlanApproved { text: plan.trim().to_owned() }));
        self.message.mark(&text[..PLAN_START.len()], Class::Context("approved plan", Role::Prompt));
        self.message.mark(plan, Class::COPY);
        self.message.mark(hints, NOTICE);
        self.message.mark(feedback, Class::Words);
        self.message.mark(text, Class::MARKUP);
    }
}

fn wrapper<'a>(
    element: Element<'a>,
    author: Author<'a>,
    signals: &mut Vec<Signal<'a>>,
) -> Option<Class<'a>> {
    let report = |text: &str| Signal::Entry(EntryKind::Report { text: text.to_owned() });
    match element.tag {
        "channel" if author.is_person() && element.attribute("source").is_some() => {
            Some(Class::Words)
        }
        "local-command-caveat" => Some(Class::Boilerplate("caveat about local commands")),
        "task-notification" | "agent-notification" => {
            let result = inside(element.inner, "result");
            let head = element.inner.split("<result>").next().unwrap_or_default();
            signals.push(Signal::Ended(head));
            signals.extend(result.map(report));
            Some(Class::Context("<task-notification>", Role::Background))
        }
        "teammate-message" | "cross-session-message" => {
            signals.push(report(element.whole));
            Some(Class::COPY)
        }
        tag => {
            let known = WRAPPERS.iter().find(|(shape, _)| shape.trim_matches(['<', '>']) == tag);
            known.map(|&(shape, role)| Class::Context(shape, role))
        }
    }
}

/// What follows the line with which the engine announces a channel's message in the middle of a turn.
fn after_announcement(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix("A message arrived from ")?.split_once('\n')?;
    let (element, _) = Element::first(rest)?;
    (element.tag == "channel" && element.attribute("source").is_some()).then_some(rest)
}

fn is_made_of(mut text: &str, tags: &[&str]) -> bool {
    while let Some((_, rest)) = Element::first(text).filter(|(it, _)| tags.contains(&it.tag)) {
        text = rest;
    }
    text.trim().is_empty()
}

fn is_pointer(line: &str) -> bool {
    !line.contains('\n') && POINTERS.iter().any(|start| line.starts_with(start))
}

fn is_peer(text: &str, is_engine: bool) -> bool {
    text.starts_with("Another Claude session sent a message")
        && (is_engine || text.contains(":\n") || text.contains("-message>"))
}

fn is_summary(text: &str, is_engine: bool) -> bool {
    text.strip_prefix(SUMMARY_START).is_some_and(|rest| {
        is_engine || (rest.starts_with(" that ran out of context.") && rest.contains('\n'))
    })
}

/// The class of one of the engine's own messages, which older versions don't mark.
fn notice(text: &str) -> Option<Class<'static>> {
    let is_image = |line: &str| {
        ["[Image: source: ", "[Image: original "].iter().any(|start| line.starts_with(start))
            && line.split_once(']').is_some_and(|(_, rest)| rest.is_empty())
    };
    let (is_notice, shape) = match text.split_once(':') {
        Some(("Caveat", rest)) => {
            let is_caveat = rest.starts_with(" The messages below were generated by the user")
                && (rest.ends_with("asks you to.") || rest.ends_with("local commands."));
            return is_caveat.then_some(Class::Boilerplate("caveat about local commands"));
        }
        Some(("Stop hook feedback", rest)) => (rest.starts_with('\n'), "hook feedback"),
        Some(("Base directory for this skill", rest)) => {
            (rest.split_once("\n\n").is_some_and(|(path, _)| path.contains(['/', '\\'])), "skill")
        }
        Some(("Unknown slash command" | "Unknown skill", name)) => {
            (is_command_name(name.trim()), "unknown command")
        }
        Some(("[Image", _)) => (text.lines().all(is_image), "image's source"),
        Some(("{\"task_id\"", rest)) => {
            (rest.starts_with('"') && serde_json::from_str::<IgnoredAny>(text).is_ok(), "task")
        }
        _ => return (text == "Tool loaded.").then_some(Class::Boilerplate("tool loaded")),
    };
    is_notice.then_some(Class::Context(shape, Role::Background))
}

/// Such as `compact`, `/compact` or `/plugin:review`.
pub(super) fn is_command_name(word: &str) -> bool {
    let name = word.strip_prefix('/').unwrap_or(word);
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
}

pub(super) fn is_interruption(text: &str) -> bool {
    let rest = text.trim_end().strip_prefix("[Request interrupted by user");
    matches!(rest, Some("]" | " for tool use]"))
}

/// What precedes the next paste, the paste with its tags, and the paste alone.
fn next_paste(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("<pasted_content id=\"")?;
    let (paste, rest) = rest.split_once(">\n")?.1.split_once("\n</pasted_content")?;
    let end = text.len() - rest.split_once('>')?.1.len();
    Some((before, &text[before.len()..end], paste))
}

/// Where the engine's advice to the model starts, after a summary or a plan.
fn hints_start(text: &str) -> usize {
    text.find("\n\nIf you need specific details from before").unwrap_or(text.len())
}

pub(super) fn summary(text: &str) -> EntryKind {
    let body = match text.split_once('\n') {
        Some((first, rest)) if first.starts_with(SUMMARY_START) => rest.trim_start(),
        _ => text,
    };
    let summary = body[..hints_start(body)].trim_start_matches("Summary:").trim().to_owned();
    EntryKind::Compacted { summary }
}

/// Marks what the user typed into a dialog, which the engine may have followed with a reminder.
pub(super) fn typed_in_dialog(text: &str) -> Partition<'_> {
    let mut message = Partition::of(text);
    let hint = text.find("\n\nNote: The user's next message").unwrap_or(text.len());
    message.mark(&text[hint..], NOTICE);
    let reminder = Class::Context("<system-reminder>", Role::Background);
    let is_reminder = |element: Element<'_>| (element.tag == "system-reminder").then_some(reminder);
    let words = message.mark_wrappers(&text[..hint], is_reminder);
    message.mark(words, Class::Words);
    message
}
