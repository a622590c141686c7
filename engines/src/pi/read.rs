//! Turns the records of a pi session file into entries, in the order written.

use serde::{Deserialize, Serialize};

use super::tree::Branches;
use super::wire::{Message, Record, amount, blocks};
use super::{speech, tools};
use crate::reading::json::Raw;
use crate::reading::text::digest;
use crate::reading::{Class, Format, Role, Sink};
use crate::{EntryKind, Omission, Via};

/// Records that hold settings.
const IGNORED: &[&str] = &["session", "session_info", "model_change", "thinking_level_change"];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reader {
    branches: Branches,
    /// When the last result came, in milliseconds, if the model has yet to see it.
    result_at: Option<i64>,
    /// The last record, if it is an error that pi may yet retry.
    error: Option<String>,
}

impl Format for Reader {
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let mut record: Record<'_> = serde_json::from_str(line)?;
        let message = record.message()?;
        if sink.is_repeat(line, record.timestamp.time()) {
            return Ok(());
        }
        if let Some(error) = self.error.take() {
            // Before pi retries, it takes the error out of the model's context.
            sink.settle(&error, *record.target_id.text() != *error);
        }
        // The first format has no ids, and no tree.
        let content_id = record.id.is_empty().then(|| digest(&[line]));
        if let Some(id) = &content_id {
            record.id = id.as_str().into();
        }
        record.begin(sink);
        if content_id.is_none() && &*record.kind != "session" {
            self.branches.follow(&record, &message, sink);
        }
        let background = |shape| Class::Context(shape, Role::Background);
        match &*record.kind {
            "message" => self.message(&record, &message, line, sink),
            "custom_message" => speech::extension(record.content, sink),
            "compaction" => drop(sink.emit(EntryKind::compacted(record.summary.display()))),
            "branch_summary" => sink.context(&record.summary.text(), background("branch summary")),
            "context_edit" if record.replacement.is_present() => {
                sink.record(record.replacement.json(), background("context edit"));
            }
            "custom" if record.custom_type.text().starts_with("pi.") => {}
            "custom" => sink.record(line, background("extension state")),
            "label" => sink.record(line, background("label")),
            "context_edit" | "usage" => {}
            known if IGNORED.contains(&known) => {}
            unknown => sink.unknown_record(unknown, line),
        }
        other_spend(record.usage, sink);
        Ok(())
    }
}

impl Reader {
    fn message(
        &mut self,
        record: &Record<'_>,
        said: &Message<'_>,
        line: &str,
        sink: &mut Sink<'_>,
    ) {
        match &*said.role {
            "user" if said.content.is_empty() => sink.unknown_record("message/user", line),
            "user" => {
                // A message that steers was typed before the result that it follows.
                let times = said.timestamp.parse::<i64>().zip(self.result_at);
                let steers = times.is_some_and(|(typed, result)| typed <= result);
                speech::user(said.content, if steers { Via::MidTurn } else { Via::Prompt }, sink);
            }
            "assistant" => self.assistant(&record.id, said, sink),
            "toolResult" => {
                self.result_at = record.timestamp.time().map(|at| at.as_millisecond());
                tools::result(said, sink);
                other_spend(said.usage, sink);
            }
            "bashExecution" => tools::user_command(&record.id, said, sink),
            "custom" | "hookMessage" => speech::extension(said.content, sink),
            "system" => {}
            unknown => sink.unknown_record(&format!("message/{unknown}"), line),
        }
    }

    fn assistant(&mut self, id: &str, message: &Message<'_>, sink: &mut Sink<'_>) {
        self.result_at = None;
        let is_cut_off = matches!(&*message.stop_reason, "aborted" | "error");
        for block in blocks(message.content) {
            match &*block.kind {
                "text" => sink.assistant(&block.text),
                "thinking" => sink.omitted(Omission::Reasoning, block.thinking.bytes()),
                // pi runs no call of a response that was cut off.
                "toolCall" if is_cut_off => {}
                "toolCall" => tools::call(&block, sink),
                unknown => sink.unknown_record(&format!("assistant/{unknown}"), block.json),
            }
        }
        let spent = amount(message.usage);
        if !spent.is_zero() {
            sink.emit(EntryKind::Usage(spent.response()));
        }
        match &*message.stop_reason {
            "aborted" => drop(sink.emit(EntryKind::Interrupted)),
            "length" => sink.reached_output_limit(),
            "error" => {
                sink.tentatively(id, |sink| sink.failure(&message.error_message));
                self.error = Some(id.to_owned());
            }
            _ => {}
        }
    }
}

/// Reports spend that is not a response's, such as a summary's.
fn other_spend(usage: Raw<'_>, sink: &mut Sink<'_>) {
    let spent = amount(usage);
    if !spent.is_zero() {
        sink.emit(EntryKind::Usage(spent.usage()));
    }
}
