//! Turns a Gemini CLI chat into entries.
//!
//! The file is a log of edits to a list of messages. Replaying it would lose what a compression
//! or a cancellation removes, so removals are ignored and only a real rewind takes anything back.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::copies::{self, Copies};
use super::prompts::{Dropped, Prompts};
use super::speech::{self, Sifted};
use super::wire::{Record, visible};
use super::{background, tools};
use crate::reading::background::Background;
use crate::reading::document::{self, Header};
use crate::reading::json::{Parts, Raw, parse};
use crate::reading::text::short_digest;
use crate::reading::{Class, Format, Role, Sink, files, log};
use crate::{Cursor, EntryKind, Omission, Outcome, ReadError, Via};

const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
const INTERRUPTION: &str = "[The previous response was interrupted before it completed.]";
const FAILED_REQUEST: &str =
    "The last request failed. Gemini CLI doesn't record why; a rate limit leaves this trace.";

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
    copies: Copies,
    background: Background,
    /// The ids and texts of repeated prompts, until a later record tells whether they are copies.
    #[serde(skip)]
    in_doubt: Vec<(String, String)>,
    is_sub_agent: bool,
    /// Whether the last compression has been reported, though its notice is still to come.
    is_compacted: bool,
    is_cancelled: bool,
}

impl Format for Reader {
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let record = Record::parse(line)?;
        if let Some(message) = record.rewind_to.filled() {
            self.resolve_doubt(false, sink);
            self.rewind(message, sink);
        } else if record.patch.is_present() {
            // A burst ends by removing the originals.
            let removed: Vec<String> = record.patch.field("removeIds").or_default();
            let is_kept = self.in_doubt.iter().all(|(id, _)| !removed.contains(id));
            self.resolve_doubt(is_kept && removed.iter().any(|id| self.prompts.has(id)), sink);
            self.copies.is_copying = false;
            self.keep_changed_prompts(record.patch.field("updates"), sink);
        } else if record.set.is_present() {
            self.replace_list(record.set.field("messages"), sink)?;
        } else if !record.kind.is_empty() || record.session_id.is_empty() {
            self.message(&record, sink);
        } else {
            self.is_sub_agent = &*record.owner.text() == "subagent";
        }
        Ok(())
    }
}

impl Reader {
    fn rewind(&mut self, message: &str, sink: &mut Sink<'_>) {
        sink.begin(&[&sink.conversation.session, message], self.latest);
        let what = match self.prompts.drop_from(message) {
            Some(Dropped::Rewind(to)) => EntryKind::Rewound { to },
            Some(Dropped::Rollback) if !self.is_cancelled => {
                EntryKind::Limit { text: FAILED_REQUEST.into(), resets_at: None, resumes: false }
            }
            _ => return,
        };
        sink.emit(what);
    }

    /// Nothing says who changed a prompt's text, so the new one is not taken for the user's words.
    fn keep_changed_prompts(&self, updates: Raw<'_>, sink: &mut Sink<'_>) {
        for json in updates.or_default::<Vec<Raw<'_>>>() {
            let id = json.field("id").text();
            if self.prompts.has(&id) {
                let parts = json.field("content").or_default::<Parts<_>>().0;
                let prompt = Sifted::of(&parts, "").prompt();
                if !prompt.is_empty() && !self.copies.has(&prompt) {
                    sink.begin(&[&id, "$patch"], self.latest);
                    sink.unknown_record("$patch/user", json.json());
                }
            }
        }
    }

    /// Of a whole new list, only later messages and prompts that the file lacks are news.
    fn replace_list(&mut self, list: Raw<'_>, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        if list.is_present() {
            let known = self.latest;
            for message in serde_json::from_str::<Vec<Raw<'_>>>(list.json())? {
                let message = Record::parse(message.json())?;
                let is_unseen = &*message.kind == "user"
                    && !self.copies.has(&Sifted::of(&message.content.0, "").prompt());
                if known.is_none() || message.timestamp.time() > known || is_unseen {
                    self.message(&message, sink);
                }
            }
            self.copies.is_copying = false;
        }
        Ok(())
    }

    fn resolve_doubt(&mut self, are_copies: bool, sink: &mut Sink<'_>) {
        for (id, prompt) in std::mem::take(&mut self.in_doubt).into_iter().rev() {
            sink.settle(&id, !are_copies);
            if are_copies {
                self.prompts.pop();
                self.prompts.rename(&prompt, &id);
                self.copies.is_copying = true;
            }
        }
    }

    fn message(&mut self, message: &Record<'_>, sink: &mut Sink<'_>) {
        let at = message.timestamp.time();
        let pause = at.zip(self.latest).map(|(at, latest)| at.duration_since(latest));
        let is_close = copies::is_close_behind(message, pause);
        if !self.in_doubt.is_empty() && (!is_close || &*message.kind != "user") {
            self.resolve_doubt(is_close && copies::is_copied_reply(message), sink);
        }
        self.copies.follow(message, pause);
        self.latest = self.latest.max(at);
        sink.begin(&[&message.id, &message.timestamp], at);
        match &*message.kind {
            "gemini" if self.copies.is_copying => {}
            "user" => self.user(message, sink),
            "gemini" => self.gemini(message, sink),
            "info" | "warning" | "error" => self.notice(message, sink),
            "" => {
                let fields = parse::<Raw<'_>>(message.json).unwrap_or_default().fields();
                let edit = fields.keys().find(|name| name.starts_with('$'));
                sink.unknown_record(edit.map_or("", String::as_str), message.json);
            }
            unknown => sink.unknown_record(unknown, message.json),
        }
    }

    fn user(&mut self, message: &Record<'_>, sink: &mut Sink<'_>) {
        let typed = visible(&message.display_content);
        let sent = Sifted::of(&message.content.0, &typed);
        let (prompt, shown) =
            (sent.prompt(), Sifted::of(&message.display_content.0, &typed).prompt());
        let is_repeat = self.copies.is_repeat(&prompt) || prompt.is_empty();
        if is_repeat && self.copies.is_copying {
            return self.prompts.rename(&prompt, &message.id);
        }
        if let Some(summary) = speech::snapshot(&prompt).filter(|_| shown.is_empty()) {
            return self.compacted(summary, sink);
        }
        self.copies.is_copying &= prompt.is_empty();
        for hook in &sent.hooks {
            let class = Class::Context("<hook_context>", Role::Background);
            sink.context(&super::hook::unescaped(hook), class);
        }
        report_other_parts(message, sink);
        for part in &message.content.0 {
            background::notified(&mut self.background, &part.text, sink);
        }
        let is_rewritten = !shown.is_empty() && shown != prompt && !sent.is_hint;
        // A command or an attachment rewrites a prompt too, and the user may send one twice.
        let may_be_typed = (shown.starts_with('/') || prompt.starts_with(&shown))
            && !matches!(prompt.as_str(), "" | speech::CONTINUE);
        let (partition, via) = if let Some((command, output)) = speech::shell(&prompt) {
            sink.user_command(&message.id, command);
            sink.result(&message.id, output.to_owned(), Outcome::Unknown);
            (sent.with_prompt_as(Class::COPY), Via::Prompt)
        } else if self.is_sub_agent {
            (sent.with_prompt_as(Class::Context("parent's task", Role::Prompt)), Via::Prompt)
        } else if sent.is_hint {
            return drop(sink.message(sent.with_prompt_as(Class::Words), Via::MidTurn));
        } else if !is_rewritten {
            (sent.with_prompt_as(Class::Words), Via::Prompt)
        } else if !may_be_typed && self.prompts.is_last(&shown) {
            // The engine or a hook made the model go on, and the last prompt is shown again.
            (sent.with_prompt_as(Class::Context("nudge", Role::Background)), Via::Prompt)
        } else {
            (
                sent.with_typed(&shown),
                if shown.starts_with('/') { Via::Command } else { Via::Prompt },
            )
        };
        let is_in_doubt = is_repeat && !prompt.is_empty() && copies::could_be_copy(message);
        if !is_in_doubt && !prompt.is_empty() {
            self.resolve_doubt(false, sink);
        }
        let report = |sink: &mut Sink<'_>| sink.message(partition, via);
        let entry = if is_in_doubt { sink.tentatively(&message.id, report) } else { report(sink) };
        let Some(entry) = entry else { return sink.settle(&message.id, true) };
        self.prompts.push(&message.id, entry, if is_rewritten { &shown } else { &prompt });
        self.is_cancelled = false;
        self.in_doubt.extend(is_in_doubt.then(|| (message.id.to_string(), prompt.clone())));
    }

    fn compacted(&mut self, summary: &str, sink: &mut Sink<'_>) {
        (self.copies.is_copying, self.is_compacted) = (true, true);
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
                tools::result(&id, call, &mut self.background, sink);
            }
        }
    }

    fn notice(&mut self, message: &Record<'_>, sink: &mut Sink<'_>) {
        let text = visible(&message.content);
        let was_compacted = std::mem::take(&mut self.is_compacted);
        if &*message.kind == "error" && speech::is_limit(&text) {
            sink.emit(EntryKind::limit(text));
        } else if text == "Request cancelled." {
            self.is_cancelled = true;
            sink.emit(EntryKind::Interrupted);
        } else if !text.is_empty() {
            sink.context(&text, Class::Context("engine notice", Role::Background));
        } else if !was_compacted && message.content.0.iter().all(|it| !it.inline_data.is_present())
        {
            // In older versions this is all that a compression leaves.
            sink.emit(EntryKind::compacted(String::new()));
        }
    }
}

/// Reports the parts of the user's message that hold no text.
fn report_other_parts(message: &Record<'_>, sink: &mut Sink<'_>) {
    let parts = &message.content.0;
    let is_result = parts.iter().any(|part| part.function_response.is_present());
    if is_result || (!parts.is_empty() && parts.iter().all(|part| !part.text.is_empty())) {
        return;
    }
    let content = parse::<Raw<'_>>(message.json).unwrap_or_default().field("content");
    if content.is_empty() && message.display_content.0.is_empty() {
        sink.unknown_record("user", message.json);
    }
    for part in content.parse().unwrap_or_else(|| vec![content]) {
        speech::report_unless_text(part, "user", sink);
    }
}
