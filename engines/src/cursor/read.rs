//! Reports a conversation, whichever store it is in.
//!
//! A transcript has no ids. A turn is known by its prompt and the one before, and a part of a turn
//! by its content, each with a count of the times that the same has come before.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;

use super::chat::Chat;
use super::editor::{self, Editor};
use super::find::chat_beside;
use super::message::{self, Results};
use super::tools::{self, Ending};
use crate::reading::json::Raw;
use crate::reading::log::{self, describe};
use crate::reading::rewritten::{self, Turns};
use crate::reading::sqlite::{Snapshot, is_database};
use crate::reading::text::digest;
use crate::reading::{Class, Partition, Role, Sink, files};
use crate::{Cursor, Driver, EntryKind, Omission, Outcome, ReadError, Via};

/// What a transcript has in place of hidden reasoning.
const REDACTED: &str = "[REDACTED]";

pub(super) fn read(cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
    let (path, id) = (&sink.conversation.path, &sink.conversation.session);
    if is_database(path) {
        let is_editors = Snapshot::open(path)?.has_table(editor::TABLE);
        return rewritten::read(cursor, None, sink, |turns, sink| {
            let mut reader = Reader::new(turns, sink);
            if is_editors {
                Editor::open(path)?.read(&mut reader, sink)
            } else {
                read_chat(path, &mut reader, sink)
            }
        });
    }
    // Without its results a transcript is still worth reading, and the seed names the lack.
    let stored = chat_beside(path, id).and_then(|chat| stored_messages(&chat).ok());
    let stamp = stored.is_none().then(|| files::stamp(path)).transpose()?;
    rewritten::read(cursor, stamp, sink, |turns, sink| {
        let mut results = stored.as_deref().map(Results::of).unwrap_or_default();
        let mut reader = Reader::new(turns, sink);
        log::read_all(sink, |line, sink| message::report(line, &mut results, &mut reader, sink))?;
        if stored.is_none() {
            reader.give_up_waiting(sink);
        }
        Ok(())
    })
}

/// A message that the store lists and lacks is empty.
fn stored_messages(path: &Path) -> Result<Vec<String>, ReadError> {
    let chat = Chat::open(path)?;
    chat.hashes()?.iter().map(|hash| Ok(chat.message(hash)?.unwrap_or_default())).collect()
}

fn read_chat(path: &Path, reader: &mut Reader<'_>, sink: &mut Sink<'_>) -> Result<(), ReadError> {
    let messages = stored_messages(path)?;
    let mut results = Results::of(&messages);
    for (number, json) in (1..).zip(&messages) {
        sink.position += json.len() as u64;
        if json.is_empty() {
            reader.lacks_messages("messages that Cursor's chat store lists and has lost", sink);
        } else if let Err(error) = message::report(json, &mut results, reader, sink) {
            sink.unreadable(format!("message {number}"), describe(&error), json);
        }
    }
    Ok(())
}

pub(super) struct Reader<'a> {
    /// The class of what was given at the prompt.
    pub(super) typed: Class<'static>,
    turns: &'a mut Turns,
    /// Digests of the last summary and of the last prompt's words.
    last_summary: String,
    last_prompt: String,
    repeats: HashMap<String, u32>,
    /// The calls whose results have not been seen.
    waiting: Vec<String>,
}

impl<'a> Reader<'a> {
    fn new(turns: &'a mut Turns, sink: &Sink<'_>) -> Self {
        let typed = match sink.conversation.driver {
            Driver::Agent => Class::Context("a parent agent's task", Role::Prompt),
            _ => Class::Words,
        };
        let (last_summary, last_prompt, repeats, waiting) = Default::default();
        Self { typed, turns, last_summary, last_prompt, repeats, waiting }
    }

    /// A name for these parts that tells them from the same parts earlier on.
    fn name(&mut self, parts: &[&str]) -> String {
        let name = digest(parts);
        let count = self.repeats.entry(name.clone()).or_default();
        *count += 1;
        format!("{name}/{count}")
    }

    /// Starts a record of the turn, and gives its key.
    fn begin(&mut self, kind: &str, content: &str, sink: &mut Sink<'_>) -> String {
        let turn = self.turns.key().to_owned();
        let key = self.name(&[&sink.conversation.session, &turn, kind, content]);
        sink.begin(&[&key], None);
        key
    }

    pub(super) fn prompt(
        &mut self,
        message: Partition<'_>,
        at: Option<Timestamp>,
        sink: &mut Sink<'_>,
    ) {
        if !message.words().trim().is_empty() {
            let words = digest(&[message.words().trim()]);
            let before = std::mem::replace(&mut self.last_prompt, words.clone());
            let name = self.name(&[&before, &words]);
            self.turns.start(&[&self.last_summary, &name]);
        }
        let key = self.begin("prompt", "", sink);
        sink.begin(&[&key], at);
        self.turns.opened_by(sink.message(message, Via::Prompt));
    }

    pub(super) fn summary(&mut self, summary: &str, sink: &mut Sink<'_>) {
        if self.last_prompt.is_empty() {
            let what = "any messages that Cursor's summary had replaced before they were imported";
            self.lacks_messages(what, sink);
        }
        self.last_summary = digest(&[summary]);
        self.turns.abridged();
        self.begin("summary", summary, sink);
        sink.emit(EntryKind::compacted(summary.to_owned()));
    }

    pub(super) fn reply(&mut self, text: &str, sink: &mut Sink<'_>) {
        let visible = text.trim_end().strip_suffix(REDACTED).map(str::trim_end);
        if visible.is_some() {
            self.omitted(Omission::Reasoning, 0, sink);
        }
        let text = visible.unwrap_or(text);
        self.begin("reply", text, sink);
        sink.assistant(text);
    }

    /// Reports a call whose result will be in the same store, and gives its id.
    pub(super) fn running_call(
        &mut self,
        tool: &str,
        input: Raw<'_>,
        sink: &mut Sink<'_>,
    ) -> String {
        let id = self.begin(tool, input.json(), sink);
        sink.tentatively(&id, |sink| tools::report_intent(&id, tool, input, sink));
        tools::report_call(&id, tool, input, sink);
        id
    }

    /// Reports a call, and its result if that can be seen.
    pub(super) fn call(
        &mut self,
        tool: &str,
        input: Raw<'_>,
        ending: Option<Ending>,
        sink: &mut Sink<'_>,
    ) {
        let id = self.running_call(tool, input, sink);
        sink.settle(&id, ending.as_ref().is_none_or(|it| it.outcome != Outcome::Failed));
        match ending {
            Some(ending) => tools::report_result(&id, tool, input, ending, sink),
            None => self.waiting.push(id),
        }
    }

    /// Ends the calls whose results can't be seen, and names that lack once.
    pub(super) fn give_up_waiting(&mut self, sink: &mut Sink<'_>) {
        for call in std::mem::take(&mut self.waiting) {
            sink.begin(&[&call, "unseen"], None);
            sink.result(&call, String::new(), Outcome::Unknown);
            let what = "the results of tool calls and the answers to questions, which Cursor's \
                        transcript doesn't keep, so a command or an edit may have failed";
            self.missing(what, sink);
        }
    }

    pub(super) fn lacks_messages(&mut self, what: &str, sink: &mut Sink<'_>) {
        self.turns.abridged();
        self.missing(what, sink);
    }

    fn missing(&mut self, what: &str, sink: &mut Sink<'_>) {
        if self.repeats.insert(what.to_owned(), 1).is_none() {
            sink.begin(&[&sink.conversation.session], None);
            sink.missing(what);
        }
    }

    pub(super) fn failure(&mut self, text: &str, sink: &mut Sink<'_>) {
        self.begin("failure", text, sink);
        sink.failure(text);
    }

    pub(super) fn interruption(&mut self, sink: &mut Sink<'_>) {
        self.begin("interruption", "", sink);
        sink.emit(EntryKind::Interrupted);
    }

    pub(super) fn omitted(&mut self, what: Omission, bytes: u64, sink: &mut Sink<'_>) {
        self.begin("omitted", "", sink);
        sink.omitted(what, bytes);
    }

    pub(super) fn unknown(&mut self, kind: &str, json: &str, sink: &mut Sink<'_>) {
        self.begin("unknown", json, sink);
        sink.unknown_record(kind, json);
    }
}
