//! Turns opencode's messages into entries.
//!
//! Messages are updated in place and deleted, so a read starts again at the first one that could
//! still change, and first checks that the prompts it has reported are still there.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::database::{Database, is_database};
use super::wire::{Message, Part};
use super::{export, tools};
use crate::reading::cursor::REMEMBERED;
use crate::reading::json::Raw;
use crate::reading::log::describe;
use crate::reading::sink::Sink;
use crate::reading::text::append_line;
use crate::{Cursor, EntryKind, Omission, ReadError, SEED_MARK, Via};

/// Parts that hold bookkeeping, or repeat what the message says.
const IGNORED: &[&str] =
    &["agent", "compaction", "patch", "retry", "snapshot", "step-finish", "step-start"];

pub(crate) fn read(cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
    let (session, path) = (&sink.conversation.session, &sink.conversation.path);
    let saved = cursor.unpack::<(String, Reader)>().filter(|(known, _)| known == session);
    let mut reader = saved.unwrap_or_default().1;
    if is_database(path) {
        Database::open(path)?.read(&mut reader, sink)?;
    } else {
        export::read(&mut reader, sink)?;
    }
    reader.settle();
    Ok(Cursor::pack(&(session, reader)))
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reader {
    /// When the first message that could still change was created.
    pub(super) from: i64,
    /// When each of the last prompts was created, and its entry.
    prompts: Vec<(i64, String)>,
    /// Stretches of time whose messages were taken back. If they are redone they need new ids.
    undone: Vec<(i64, i64)>,
    latest: i64,
    /// When the response that has not ended was created.
    #[serde(skip)]
    unended: Option<i64>,
    #[serde(skip)]
    busy_until: i64,
    /// The plan file, and when the message that wrote it was created.
    #[serde(skip)]
    draft: (Option<String>, i64),
    /// Where the next read could start, were nothing left open.
    #[serde(skip)]
    next: Option<i64>,
}

impl Reader {
    /// Takes back the last prompts, as far as the first that `is_live` finds by its time.
    pub(super) fn rewind<E>(
        &mut self,
        mut is_live: impl FnMut(i64) -> Result<bool, E>,
        sink: &mut Sink<'_>,
    ) -> Result<(), E> {
        let mut first = None;
        while let Some((created, _)) = self.prompts.last() {
            if is_live(*created)? {
                break;
            }
            first = self.prompts.pop();
        }
        if let Some((created, to)) = first {
            sink.begin(&[&sink.conversation.session], None);
            sink.emit(EntryKind::Rewound { to });
            self.undone.push((created, self.latest));
            self.from = self.from.min(created);
        }
        Ok(())
    }

    /// Reports a message. Of one that is undone, only the spend stands.
    pub(super) fn message(
        &mut self,
        message: &Message<'_>,
        parts: &[&str],
        is_undone: bool,
        sink: &mut Sink<'_>,
    ) {
        let created = message.time.created;
        if !is_undone {
            self.latest = self.latest.max(created);
            let parts = parts.iter().enumerate().filter_map(|(index, json)| {
                let unreadable = |error: &_| {
                    let place = format!("part {} of message {}", index + 1, &*message.id);
                    sink.unreadable(place, describe(error), json);
                };
                serde_json::from_str::<Part<'_>>(json).inspect_err(unreadable).ok()
            });
            let parts: Vec<_> = parts.collect();
            self.begin(message, "", sink);
            match &*message.role {
                "user" => self.user(message, &parts, sink),
                "assistant" => self.assistant(message, &parts, sink),
                unknown => sink.unknown(unknown),
            }
            self.next = Some(created.saturating_add(message.time.completed.is_some().into()));
        }
        if message.time.completed.is_some() && !message.amount().is_zero() {
            let times = format!("{created}/{}", message.time.completed.unwrap_or_default());
            sink.begin(&[folder(sink), &times], time(created));
            sink.emit(EntryKind::Usage(message.amount().response()));
        }
    }

    /// Notes where the next read starts.
    fn settle(&mut self) {
        let draft = self.draft.0.as_ref().map(|_| self.draft.1);
        let starts = [self.next, self.unended, draft];
        self.from = starts.into_iter().flatten().min().unwrap_or(self.from);
    }

    /// A fork's copies have new ids and keep their times, so the time names a message.
    fn begin(&self, message: &Message<'_>, call: &str, sink: &mut Sink<'_>) {
        let created = message.time.created;
        let undos = self.undone.iter().filter(|(from, to)| (from..=to).contains(&&created)).count();
        let key = format!("{created}/{undos}");
        sink.begin(&[folder(sink), &key, &message.role, call], time(created));
    }

    fn user(&mut self, message: &Message<'_>, parts: &[Part<'_>], sink: &mut Sink<'_>) {
        let created = message.time.created;
        let is_mid_turn = created < self.busy_until;
        let mut via = if is_mid_turn { Via::MidTurn } else { Via::Prompt };
        let mut words = String::new();
        for part in parts {
            match &*part.kind {
                "text" if part.ignored == Some(true) => {}
                "text" if part.synthetic == Some(true) => sink.injected(&part.text),
                "text" => append_line(&mut words, &unquoted_seed(&part.text)),
                "subtask" => {
                    append_line(&mut words, &part.prompt);
                    via = Via::Command;
                }
                _ => other_part(part, sink),
            }
        }
        let entry = sink.user(&words, via);
        if let Some(entry) = entry.filter(|_| self.prompts.last().is_none_or(|p| p.0 < created)) {
            if self.prompts.len() >= REMEMBERED {
                self.prompts.remove(0);
            }
            self.prompts.push((created, entry));
        }
    }

    fn assistant(&mut self, message: &Message<'_>, parts: &[Part<'_>], sink: &mut Sink<'_>) {
        let has_ended = message.time.completed.is_some();
        self.unended = (!has_ended).then_some(message.time.created);
        self.busy_until = message.time.completed.unwrap_or(i64::MAX);
        if self.draft.0.is_none() || !matches!(&*message.agent, "plan" | "compaction") {
            self.draft = (None, message.time.created);
        }
        for (index, part) in parts.iter().enumerate() {
            self.begin(message, &format!("{index}/{}", &*part.call), sink);
            let is_growing = !has_ended && part.time.is_some_and(|time| time.end.is_none());
            match &*part.kind {
                "text" | "reasoning" if is_growing => {
                    sink.unfinished_bytes += part.text.len() as u64;
                }
                "text" if message.summary.json() == "true" => {
                    sink.emit(EntryKind::Compacted { summary: part.text.to_string() });
                }
                "text" if part.synthetic == Some(true) => {}
                "text" => sink.assistant(&part.text),
                "reasoning" => sink.omitted(Omission::Reasoning, part.text.len() as u64),
                "tool" => tools::report(part, &mut self.draft.0, sink),
                _ => other_part(part, sink),
            }
        }
        self.begin(message, "", sink);
        error(message.error, sink);
    }
}

/// `opencode run TEXT` quotes its argument. Only of a seed is it sure that the user didn't.
fn unquoted_seed(text: &str) -> Cow<'_, str> {
    let inner = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    let seed = inner.filter(|inner| inner.starts_with(SEED_MARK));
    seed.map_or(Cow::Borrowed(text), |seed| Cow::Owned(seed.replace("\\\"", "\"")))
}

fn folder<'a>(sink: &Sink<'a>) -> &'a str {
    sink.conversation.cwd.as_ref().and_then(|cwd| cwd.to_str()).unwrap_or_default()
}

pub(super) fn time(milliseconds: i64) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds).ok()
}

fn other_part(part: &Part<'_>, sink: &mut Sink<'_>) {
    match &*part.kind {
        "file" if part.url.json().starts_with("\"data:") => {
            sink.omitted(Omission::Image, part.url.bytes());
        }
        // The content of a file that the user named is in a synthetic part.
        "file" => {}
        known if IGNORED.contains(&known) => {}
        unknown => sink.unknown(unknown),
    }
}

fn error(error: Raw<'_>, sink: &mut Sink<'_>) {
    let data = error.field("data");
    if &*error.field("name").text() == "MessageAbortedError" {
        sink.emit(EntryKind::Interrupted);
    } else if data.field("statusCode").parse() == Some(429) {
        let text = data.field("message").text().into_string();
        sink.emit(EntryKind::Limit { text, resets_at: None, resumes: false });
    }
}
