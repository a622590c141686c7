//! Reports what is new in a history.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::align::{Known, Opening, Print};
use super::document::PREVIOUS_RESPONSE;
use super::message::Part;
use super::{History, TakeBack};
use crate::reading::json::{Raw, parse};
use crate::reading::text::digest;
use crate::reading::{Class, Role, Sink, tools};
use crate::{Action, Cursor, EntryKind, Omission, Outcome, Usage, Via};

/// The to-do tools of LangChain and of agents modelled on Claude Code.
const PLAN_TOOLS: [&str; 3] = ["write_todos", "todo_write", "TodoWrite"];
const SHELL_TOOLS: [&str; 3] = ["bash", "shell", "Bash"];

/// How many of the user's latest messages can be taken back one by one.
const UNDOABLE_MESSAGES: usize = 32;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    known: Known,
    prompt: Option<Print>,
    /// How many parts have been reported. It tells a part from an earlier one that says the same.
    reported: u64,
    first_entry: Option<String>,
    /// The user's latest messages, each with its entry.
    said: VecDeque<(Print, String)>,
}

impl Saved {
    fn begin(&mut self, sink: &mut Sink<'_>) {
        self.reported += 1;
        let conversation = sink.conversation;
        sink.begin(
            &[&conversation.session, &self.reported.to_string()],
            Some(conversation.updated),
        );
    }

    /// Reports one part, and notes the entries that a rewind may go back to.
    fn report(&mut self, part: &Part, sink: &mut Sink<'_>) {
        self.begin(sink);
        report(part, sink);
        self.note_first_entry(sink);
        if matches!(part, Part::Words(_)) {
            self.said.push_back((print(part), sink.last_id().to_owned()));
            self.said.drain(..self.said.len().saturating_sub(UNDOABLE_MESSAGES));
        }
    }

    fn note_first_entry(&mut self, sink: &Sink<'_>) {
        if self.first_entry.is_none() && !sink.last_id().is_empty() {
            self.first_entry = Some(sink.last_id().to_owned());
        }
    }

    fn take_back(&mut self, what: TakeBack, history: &History, sink: &mut Sink<'_>) {
        let to = match what {
            TakeBack::All => {
                std::mem::replace(self, Self { reported: self.reported, ..Self::default() })
                    .first_entry
            }
            TakeBack::LastMessage => {
                let last = history.messages.iter().rfind(|message| message.is_users_own());
                let words =
                    last.and_then(|it| it.parts.iter().find(|it| matches!(it, Part::Words(_))));
                let place = self.said.iter().rposition(|(said, _)| Some(*said) == words.map(print));
                place.and_then(|place| self.said.drain(place..).next()).map(|(said, entry)| {
                    self.known.forget_from(said);
                    entry
                })
            }
        };
        if let Some(to) = to {
            self.begin(sink);
            sink.emit(EntryKind::Rewound { to });
        }
    }
}

/// A history's parts, divided by how they are known again.
struct Layout<'a> {
    prompt: Option<String>,
    /// The seeds and summaries, which stand for earlier messages.
    stand_ins: Vec<&'a Part>,
    body: Vec<&'a Part>,
    prints: Vec<Print>,
    opening: Opening,
}

impl<'a> Layout<'a> {
    fn of(history: &'a History) -> Self {
        let (mut prompts, mut stand_ins, mut body) =
            (Vec::from_iter(history.prompt.as_deref()), vec![], vec![]);
        for part in history.messages.iter().flat_map(|message| &message.parts) {
            match part {
                Part::Instructions(text) if body.is_empty() => prompts.push(text),
                Part::Seed(_) | Part::Summary(_) if body.is_empty() => stand_ins.push(part),
                _ => body.push(part),
            }
        }
        let prints = Vec::from_iter(body.iter().map(|part| print(part)));
        let opening = match (stand_ins.last(), history.document[PREVIOUS_RESPONSE].as_str()) {
            (Some(seed @ Part::Seed(_)), _) => Opening::Seed(print(seed)),
            (_, Some(response)) => Opening::Response(Print::new(hash(&[response]), false)),
            (Some(summary), None) => Opening::Summary(print(summary)),
            (None, None) => Opening::Other(prints.first().copied().unwrap_or(Print::new(0, false))),
        };
        let prompt = Some(prompts.join("\n\n")).filter(|prompt| !prompt.trim().is_empty());
        Self { prompt, stand_ins, body, prints, opening }
    }
}

pub(super) fn continues(history: &History, cursor: &Cursor) -> bool {
    let Layout { opening, prints, body, .. } = Layout::of(history);
    let is_unique_call = |at: usize| matches!(body[at], Part::Call { id, .. } if is_unique(id));
    cursor
        .unpack::<Saved>()
        .is_some_and(|saved| saved.known.is_continued_by(opening, &prints, is_unique_call))
}

pub(super) fn read(history: &History, cursor: &Cursor, sink: &mut Sink<'_>) -> Cursor {
    let (layout, mut saved) = (Layout::of(history), cursor.unpack::<Saved>().unwrap_or_default());
    let (session, at) = (&sink.conversation.session, Some(sink.conversation.updated));
    if let Some(text) = layout.prompt
        && let print = Print::new(hash(&["prompt", &text]), false)
        && saved.prompt.replace(print) != Some(print)
    {
        saved.begin(sink);
        sink.emit(EntryKind::Instructions { text, is_prompt: true });
        saved.note_first_entry(sink);
    }
    let run = saved.known.align(layout.opening, &layout.prints);
    if !saved.known.has_opening(layout.opening) {
        for part in &layout.stand_ins {
            saved.report(part, sink);
        }
        if matches!(layout.stand_ins.last(), Some(Part::Summary(_))) && !run.overlaps() {
            sink.missing("the messages that a summary had replaced before noloss saw the history");
        }
    }
    if history.has_stored_past {
        sink.begin(&[session, "stored"], at);
        sink.missing("the earlier turns that the API keeps, which the request only points to");
    }
    let new = layout.body.iter().enumerate().filter(|&(index, _)| run.is_new(index));
    for (_, part) in new {
        saved.report(part, sink);
    }
    sink.position = history.bytes;
    saved.known.learn(layout.opening, &layout.prints, &run);
    if let Some(what) = history.takes_back {
        saved.take_back(what, history, sink);
    }
    Cursor::pack(&saved)
}

fn report(part: &Part, sink: &mut Sink<'_>) {
    match part {
        // The importer takes a known seed out of the text, and keeps what was typed around it.
        Part::Words(text) | Part::Seed(text) => _ = sink.user(text, Via::Prompt),
        Part::Summary(summary) => _ = sink.emit(EntryKind::compacted(summary.clone())),
        Part::Instructions(text) => {
            sink.emit(EntryKind::Instructions { text: text.clone(), is_prompt: false });
        }
        Part::Reply(text) => sink.assistant(text),
        Part::Call { id, tool, input } => call(id, tool, input, sink),
        Part::Result { id, output, failed } => {
            sink.settle(id, !failed);
            sink.result(
                id,
                output.clone(),
                if *failed { Outcome::Failed } else { Outcome::Succeeded },
            );
        }
        Part::Attached(text) => sink.context(text, Class::Context("document", Role::Attached)),
        Part::Media { media_type, bytes } => sink.media(media_type, *bytes),
        Part::File(name) => {
            sink.missing(format!("a file that the user attached {name}").trim_end())
        }
        Part::Reasoning(bytes) => sink.omitted(Omission::Reasoning, *bytes),
        &Part::Usage { tokens_in, tokens_out } => {
            sink.emit(EntryKind::Usage(Usage {
                turns: 1,
                tokens_in,
                tokens_out,
                ..Usage::default()
            }));
        }
        Part::Unknown { kind, json } => sink.unknown_record(kind, json),
        Part::Unreadable { line, cause, text } => {
            sink.unreadable(format!("line {line}"), cause.clone(), text);
        }
    }
}

fn call(id: &str, tool: &str, input: &str, sink: &mut Sink<'_>) {
    let argument = |name| parse::<Raw<'_>>(input).unwrap_or_default().field(name);
    if SHELL_TOOLS.contains(&tool)
        && let Some(line) = argument("command").text().filled()
    {
        return sink.command(id, tool, line);
    }
    let plan = PLAN_TOOLS.contains(&tool).then(|| tools::plan(argument("todos"))).flatten();
    sink.call(
        id,
        tool,
        input.to_owned(),
        if plan.is_some() { Action::Look } else { Action::Other },
    );
    if let Some(plan) = plan {
        sink.tentatively(id, |sink| sink.emit(plan));
    }
}

/// Whether a call's id was drawn at random. Some programs count from `call_0` in each conversation
/// or turn, and some have no ids.
fn is_unique(id: &str) -> bool {
    id.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| {
        word.len() >= 20
            || (word.len() >= 8 && word.bytes().filter(u8::is_ascii_digit).count() >= 2)
    })
}

/// A tool's input, however its JSON is spaced and ordered.
fn canonical(input: &str) -> String {
    serde_json::from_str::<Value>(input).map_or_else(
        |_| input.to_owned(),
        |mut json| {
            json.sort_all_objects();
            json.to_string()
        },
    )
}

/// A result is known by its id alone, since frameworks clear old ones. So is a call, if its id allows.
fn print(part: &Part) -> Print {
    let (kind, text, is_speech) = match part {
        Part::Words(text) | Part::Seed(text) => ("user", text, true),
        Part::Reply(text) => ("reply", text, true),
        Part::Summary(text) => ("summary", text, false),
        Part::Instructions(text) => ("instructions", text, false),
        Part::Call { id, .. } if is_unique(id) => ("call", id, false),
        Part::Call { id, input, .. } => ("call", &format!("{id} {}", canonical(input)), false),
        Part::Result { id, .. } => ("result", id, false),
        Part::Attached(text) | Part::File(text) => ("file", text, false),
        Part::Unknown { json: text, .. } | Part::Unreadable { text, .. } => {
            ("unknown", text, false)
        }
        Part::Media { bytes, .. } | Part::Reasoning(bytes) => {
            ("omitted", &bytes.to_string(), false)
        }
        Part::Usage { tokens_in, tokens_out } => {
            ("usage", &format!("{tokens_in} {tokens_out}"), false)
        }
    };
    Print::new(hash(&[kind, text.trim()]), is_speech)
}

/// 48 bits, so that a print is exact as a JSON number.
fn hash(parts: &[&str]) -> u64 {
    digest(parts).get(..12).and_then(|hex| u64::from_str_radix(hex, 16).ok()).unwrap_or_default()
}
