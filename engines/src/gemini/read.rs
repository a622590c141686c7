//! Turns a Gemini CLI chat into entries.
//!
//! The file is a log of edits to a list of messages. Replaying it would lose what a compression
//! or a cancellation removes, so removals are ignored and only a real rewind takes anything back.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::prompts::{Dropped, Prompts};
use super::wire::{Record, visible};
use super::{speech, tools};
use crate::reading::document::{self, Header};
use crate::reading::files;
use crate::reading::json::{Raw, parse};
use crate::reading::log::{self, Format};
use crate::reading::sink::Sink;
use crate::reading::text::short_digest;
use crate::{Cursor, EntryKind, Omission, Outcome, ReadError, Via};

const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
const INTERRUPTION: &str = "[The previous response was interrupted before it completed.]";
const FAILED_REQUEST: &str =
    "The last request failed. Gemini CLI doesn't record why; a rate limit leaves this trace.";
/// A compression writes its summary and its copies in one go.
const COPYING_TIME: SignedDuration = SignedDuration::from_secs(2);

pub(crate) fn read(cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
    let path = &sink.conversation.path;
    if !Header::of(path)?.has_messages {
        return log::read::<Reader>(cursor, sink);
    }
    // The older form is one document, rewritten in place, so a change means reading it all.
    let stamp = files::stamp(path)?;
    if let Some((known, prompts)) = cursor.unpack::<(String, Prompts)>() {
        if known == stamp {
            return Ok(cursor.clone());
        }
        report_deleted(&prompts, &stamp, sink)?;
    }
    let mut reader = Reader::default();
    let is_whole = document::read(sink, |message, sink| reader.line(message, sink))?;
    Ok(if is_whole { Cursor::pack(&(stamp, reader.prompts)) } else { cursor.clone() })
}

/// In the older form a rewind deletes its messages and leaves no mark.
fn report_deleted(prompts: &Prompts, stamp: &str, sink: &mut Sink<'_>) -> Result<(), ReadError> {
    let mut present = BTreeSet::new();
    let walked = document::messages(&sink.conversation.path, &mut |message| {
        present.extend(parse::<Raw<'_>>(message).map(|raw| short_digest(&raw.field("id").text())));
        ControlFlow::Continue(())
    })?;
    if let Some(to) = prompts.first_gone(|id| present.contains(id)).filter(|_| walked.is_ok()) {
        sink.begin(&[&sink.conversation.session, stamp], None);
        sink.emit(EntryKind::Rewound { to });
    }
    Ok(())
}

#[derive(Default, Serialize, Deserialize)]
struct Reader {
    prompts: Prompts,
    /// The last response, which is written again as its calls move on, and what it has reported.
    response: (String, BTreeSet<String>),
    latest: Option<Timestamp>,
    /// Whether a compression is writing copies of the messages that it keeps.
    is_copying: bool,
    /// Whether the last compression has been reported, though its notice is still to come.
    is_compacted: bool,
    is_cancelled: bool,
}

impl Format for Reader {
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let record: Record<'_> = serde_json::from_str(line)?;
        if let Some(message) = record.rewind_to.filled() {
            self.rewind(message, sink);
        } else if record.patch.is_present() {
            self.is_copying = false;
        } else if record.set.is_present() {
            self.replace_list(record.set.field("messages"), sink)?;
        } else if !record.kind.is_empty() || record.session_id.is_empty() {
            self.message(&record, sink);
        }
        Ok(())
    }
}

impl Reader {
    fn rewind(&mut self, message: &str, sink: &mut Sink<'_>) {
        sink.begin(&[&sink.conversation.session, message], self.latest);
        let happening = match self.prompts.drop_from(message) {
            Some(Dropped::Rewind(to)) => EntryKind::Rewound { to },
            Some(Dropped::Rollback) if !self.is_cancelled => {
                EntryKind::Limit { text: FAILED_REQUEST.into(), resets_at: None, resumes: false }
            }
            _ => return,
        };
        sink.emit(happening);
    }

    /// Of a whole new list, only the messages that are later than all before it are news.
    fn replace_list(&mut self, list: Raw<'_>, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        if list.is_present() {
            let known = self.latest;
            for message in serde_json::from_str::<Vec<Record<'_>>>(list.json())? {
                if known.is_none() || message.timestamp.time() > known {
                    self.message(&message, sink);
                }
            }
            self.is_copying = false;
        }
        Ok(())
    }

    fn message(&mut self, message: &Record<'_>, sink: &mut Sink<'_>) {
        let at = message.timestamp.time();
        let pause = at.zip(self.latest).map(|(at, latest)| at.duration_since(latest));
        self.is_copying &= message.tokens.is_none()
            && message.display_content.0.is_empty()
            && matches!(&*message.kind, "user" | "gemini")
            && pause.is_none_or(|pause| pause < COPYING_TIME);
        self.latest = self.latest.max(at);
        sink.begin(&[&message.id, &message.timestamp], at);
        match &*message.kind {
            "user" if self.is_copying => {
                self.prompts.rename(&speech::sift(&message.content.0).words, &message.id);
            }
            "gemini" if self.is_copying => {}
            "user" => self.user(message, sink),
            "gemini" => self.gemini(message, sink),
            "info" | "warning" | "error" => self.notice(message, sink),
            unknown => sink.unknown(unknown),
        }
    }

    fn user(&mut self, message: &Record<'_>, sink: &mut Sink<'_>) {
        let sent = speech::sift(&message.content.0);
        let shown = speech::sift(&message.display_content.0).words;
        if let Some(summary) = speech::snapshot(&sent.words).filter(|_| shown.is_empty()) {
            return self.compacted(summary, sink);
        }
        if let Some((command, output)) = speech::shell(&sent.words) {
            sink.user_command(&message.id, command);
            return sink.result(&message.id, output.to_owned(), Outcome::Unknown);
        }
        sent.injected.iter().for_each(|text| sink.injected(&super::hook::unescaped(text)));
        let is_result = message.content.0.iter().any(|part| part.function_response.is_present());
        for part in message.content.0.iter().filter(|part| part.inline_data.is_present()) {
            if !is_result {
                sink.omitted(Omission::Image, part.inline_data.bytes());
            }
        }
        if sent.is_hint {
            return drop(sink.user(&sent.words, Via::MidTurn));
        }
        let was_rewritten = !shown.is_empty() && shown != sent.words;
        // A command or an attachment rewrites a prompt too, and the user may send one twice.
        let may_be_typed = shown.starts_with('/') || sent.words.starts_with(&shown);
        if was_rewritten && !may_be_typed && self.prompts.is_last(&shown) {
            // A hook made the engine go on: it sent the hook's reason, and shows the last prompt.
            return sink.injected(&sent.words);
        }
        let via = if was_rewritten && shown.starts_with('/') { Via::Command } else { Via::Prompt };
        let words = if was_rewritten { &shown } else { &sent.words };
        if let Some(entry) = sink.user(words, via) {
            self.prompts.push(&message.id, entry, words);
            self.is_cancelled = false;
        }
    }

    fn compacted(&mut self, summary: &str, sink: &mut Sink<'_>) {
        (self.is_copying, self.is_compacted) = (true, true);
        sink.emit(EntryKind::Compacted { summary: summary.to_owned() });
    }

    fn gemini(&mut self, message: &Record<'_>, sink: &mut Sink<'_>) {
        let text = visible(&message.content);
        let calls = message.tool_calls.as_deref().unwrap_or_default();
        match text.as_str() {
            INTERRUPTION => return,
            // What passed for a prompt was a summary that lacked its tags.
            ACKNOWLEDGEMENT if message.model.is_empty() && message.tokens.is_none() => {
                self.prompts.pop().map(|to| sink.emit(EntryKind::Rewound { to }));
                return self.compacted("", sink);
            }
            _ => self.prompts.set_answered(calls.is_empty() && !text.is_empty()),
        }
        if *self.response.0 != *message.id {
            self.response = (message.id.to_string(), BTreeSet::new());
        }
        let mut is_new = |what: String| self.response.1.insert(what);
        if message.thoughts.bytes() > "[]".len() as u64 && is_new("thoughts".into()) {
            sink.omitted(Omission::Reasoning, message.thoughts.bytes());
        }
        if is_new(short_digest(&text)) {
            sink.assistant(&text);
        }
        if let Some(tokens) = message.tokens.filter(|_| is_new("tokens".into())) {
            sink.emit(EntryKind::Usage(tokens.amount().response()));
        }
        for (index, call) in calls.iter().enumerate() {
            let id = call.id.filled().map_or(format!("{}/{index}", &*message.id), str::to_owned);
            sink.begin(&[&message.id, &message.timestamp, &id], message.timestamp.time());
            if is_new(format!("call {index}")) {
                tools::call(&id, call, sink);
            }
            if tools::has_ended(call) && is_new(format!("result {index}")) {
                tools::result(&id, call, sink);
            }
        }
    }

    fn notice(&mut self, message: &Record<'_>, sink: &mut Sink<'_>) {
        const LIMITS: [&str; 5] =
            ["429", "quota", "resource_exhausted", "usage limit", "rate limit"];
        let text = visible(&message.content);
        let was_compacted = std::mem::take(&mut self.is_compacted);
        if &*message.kind == "error" {
            let folded = text.to_lowercase();
            if LIMITS.iter().any(|wording| folded.contains(wording)) {
                sink.emit(EntryKind::Limit { text, resets_at: None, resumes: false });
            }
        } else if text == "Request cancelled." {
            self.is_cancelled = true;
            sink.emit(EntryKind::Interrupted);
        } else if text.is_empty() && !was_compacted {
            // In older versions this is all that a compression leaves.
            sink.emit(EntryKind::Compacted { summary: String::new() });
        }
    }
}
