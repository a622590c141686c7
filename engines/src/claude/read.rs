//! Turns the rows of a Claude Code transcript into entries.
//!
//! Rows are read in the order written. Walking their tree would drop parallel tool calls.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::speech::{self, Author, Speech};
use super::spend::Spend;
use super::tools::Tools;
use super::wire::{Attachment, Block, Label, Message, Row, origin};
use crate::reading::cursor::Recent;
use crate::reading::json::Parts;
use crate::reading::log::Format;
use crate::reading::sink::Sink;
use crate::reading::text::digest;
use crate::{EntryKind, Omission, SEED_MARK, Via};

/// Rows that can hold someone's words, so that one of an unexpected shape must be reported.
const SPOKEN: &[&str] = &["user", "assistant", "attachment", "queue-operation"];

/// Rows that hold settings, or repeat what other rows say.
const IGNORED: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "content-replacement",
    "custom-title",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "saved_hook_context",
    "summary",
    "tag",
    "tools-used",
    "worktree-state",
];

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reader {
    tools: Tools,
    spend: Spend,
    /// Whether a turn is under way.
    busy: bool,
    /// The row of the last prompt, and how many messages the user has sent since.
    turn: (String, u64),
    /// The digest and length of each message that was reported when it was queued.
    queued: Recent<usize>,
    /// Whether the next prompt comes out of the queue.
    dequeued: bool,
    /// The row of the last compaction. Rows kept across it are hung anew, which is no rewind.
    boundary: String,
    last_row: String,
    /// The last row of each branch that a prompt left behind, with that prompt's entry.
    left: Recent<String>,
    /// How many rows had no id of their own.
    unnamed: u64,
}

impl Format for Reader {
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let mut row = match serde_json::from_str::<Row<'_>>(line) {
            Ok(row) => row,
            Err(error) => match serde_json::from_str::<Label<'_>>(line)?.kind {
                kind if SPOKEN.contains(&&*kind) => return Err(error),
                kind => Row { kind, ..Row::default() },
            },
        };
        if row.is_sidechain == Some(true) || IGNORED.contains(&&*row.kind) {
            return Ok(());
        }
        self.begin(&row, sink);
        // Two terminals on one session look like a rewind, until the first one goes on.
        if let Some(prompt) = self.left.take(&row.parent_uuid) {
            sink.emit(EntryKind::Restored { prompt });
        }
        let message = row.message.take().unwrap_or_default();
        match &*row.kind {
            "user" => self.user(&row, message.content.0, sink),
            "assistant" => self.assistant(&row, &message, sink),
            "attachment" => self.attachment(&row, sink),
            "system" => self.system(&row, sink),
            "queue-operation" => self.queue(&row, sink),
            "cost-state" => {
                self.busy = false;
                self.spend.total(&serde_json::from_str(line)?, sink);
            }
            unknown => sink.unknown_record(unknown, line),
        }
        if !row.uuid.is_empty() {
            self.last_row.replace_range(.., &row.uuid);
        }
        Ok(())
    }
}

impl Reader {
    fn begin(&mut self, row: &Row<'_>, sink: &mut Sink<'_>) {
        if row.uuid.is_empty() {
            self.unnamed = self.unnamed.wrapping_add(1);
            let key = [&sink.conversation.session, &self.unnamed.to_string(), &*row.timestamp];
            sink.begin(&key, row.timestamp.time());
        } else {
            sink.begin(&[&row.uuid, &row.timestamp], row.timestamp.time());
        }
    }

    fn user(&mut self, row: &Row<'_>, blocks: Vec<Block<'_>>, sink: &mut Sink<'_>) {
        self.busy = true;
        if row.is_compact_summary == Some(true) {
            self.boundary = row.uuid.to_string();
            return blocks.iter().for_each(|block| speech::summary(&block.text, sink));
        }
        let (results, blocks): (Vec<_>, Vec<_>) =
            blocks.into_iter().partition(|block| &*block.kind == "tool_result");
        let is_beside_result = !results.is_empty();
        results.into_iter().for_each(|result| self.tools.result(result, row, sink));
        let is_engine = row.is_meta == Some(true)
            || matches!(&*row.row_source, "harness" | "hook")
            || &*row.prompt_source == "system";
        let author = Author::new(&origin(row.origin), is_engine);
        match speech::sift(&blocks, author, row, sink) {
            Some((words, _)) if is_beside_result => drop(sink.user(&words, Via::MidTurn)),
            Some((words, via)) => self.prompt(row, &words, via, author, sink),
            None => {}
        }
    }

    fn prompt(&mut self, row: &Row<'_>, words: &str, via: Via, by: Author, sink: &mut Sink<'_>) {
        // Older versions also leave a prompt without a parent when they lose track of it.
        let is_placed = !row.parent_uuid.is_empty() || by == Author::Human;
        let branch_point = is_placed.then(|| format!("{}/{}", self.boundary, &*row.parent_uuid));
        self.turn = (row.uuid.to_string(), 0);
        let text = if self.dequeued { self.unreported(words) } else { words };
        self.dequeued &= text.len() < words.len();
        if text.trim().is_empty() {
            return;
        }
        let prompt = sink.emit(EntryKind::User { text: text.to_owned(), via, branch_point });
        if !self.last_row.is_empty() && self.last_row != *row.parent_uuid {
            self.left.push(&self.last_row, prompt);
        }
    }

    /// What is left of `words` without the queued messages, which the engine may have joined.
    fn unreported<'a>(&mut self, mut words: &'a str) -> &'a str {
        while let Some(length) = self.queued.take_if(|known, length| {
            words.split_at_checked(*length).is_some_and(|(start, rest)| {
                (rest.is_empty() || rest.starts_with('\n')) && digest(&[start]) == known
            })
        }) {
            words = words.get(length..).unwrap_or_default().trim_start_matches('\n');
        }
        words
    }

    /// A message sent mid-turn may leave no other trace, so it is reported as it is queued.
    fn queue(&mut self, row: &Row<'_>, sink: &mut Sink<'_>) {
        match &*row.operation {
            "dequeue" => self.dequeued = true,
            "enqueue" if self.busy => {
                let blocks = row.content.or_default::<Parts<Block<'_>>>().0;
                for block in &blocks {
                    let Speech::Typed(text) =
                        speech::classify(speech::unwrapped(&block.text), Author::Unmarked)
                    else {
                        continue;
                    };
                    let words = speech::without_paste_tags(text);
                    let is_bare_command =
                        words.starts_with('/') && speech::is_command_name(words.trim_end());
                    if !words.trim().is_empty() && !is_bare_command {
                        self.queued.push(digest(&[&words]), words.len());
                        self.mid_turn(row, &words, sink);
                    }
                }
            }
            "enqueue" | "popAll" => self.queued.clear(),
            _ => {}
        }
    }

    /// A fork copies the attachment and not the queue's row, so neither row names the message.
    fn mid_turn(&mut self, row: &Row<'_>, words: &str, sink: &mut Sink<'_>) {
        self.turn.1 = self.turn.1.wrapping_add(1);
        let turn = Some(&self.turn.0).filter(|turn| !turn.is_empty());
        let key = [turn.unwrap_or(&sink.conversation.session), &*self.turn.1.to_string()];
        sink.begin(&key, row.timestamp.time());
        sink.user(words, Via::MidTurn);
    }

    fn attachment(&mut self, row: &Row<'_>, sink: &mut Sink<'_>) {
        let attachment: Attachment<'_> = row.attachment.or_default();
        if &*attachment.kind == "queued_command" {
            let is_prompt = matches!(&*attachment.command_mode, "" | "prompt");
            let is_engine = attachment.is_meta == Some(true) || !is_prompt;
            let author = Author::new(&origin(attachment.origin), is_engine);
            let blocks = attachment.prompt.or_default::<Parts<Block<'_>>>().0;
            if let Some((words, _)) = speech::sift(&blocks, author, row, sink) {
                let words = self.unreported(&words);
                if !words.is_empty() {
                    self.mid_turn(row, words, sink);
                }
            }
        } else if row.attachment.json().contains(SEED_MARK) {
            // A hook's `stdout`, and output that was saved aside, is more than the model got.
            let file = attachment.content.field("file").field("content");
            for content in [attachment.content, attachment.system_prompt, file] {
                let blocks = content.or_default::<Parts<Block<'_>>>().0;
                blocks.iter().for_each(|block| sink.injected(&block.text));
            }
        }
    }

    fn system(&mut self, row: &Row<'_>, sink: &mut Sink<'_>) {
        match &*row.subtype {
            "turn_duration" => self.busy = false,
            "compact_boundary" => self.boundary = row.uuid.to_string(),
            "local_command" => {
                if let Speech::Command(line) = speech::classify(&row.content.text(), Author::Engine)
                {
                    sink.user(self.unreported(&line), Via::Command);
                }
            }
            _ => {}
        }
    }

    fn assistant(&mut self, row: &Row<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
        self.dequeued = false;
        self.busy = !matches!(&*message.stop_reason, "end_turn" | "stop_sequence");
        if row.is_api_error_message == Some(true) || &*message.model == "<synthetic>" {
            return message.content.0.iter().for_each(|block| limit(row, &block.text, sink));
        }
        for block in &message.content.0 {
            match &*block.kind {
                "text" | "" => sink.assistant(&block.text),
                "tool_use" => self.tools.call(block, row, sink),
                "thinking" | "redacted_thinking" => {
                    sink.omitted(Omission::Reasoning, block.thinking.bytes() + block.data.bytes());
                }
                unknown => sink.unknown(&format!("assistant/{unknown}")),
            }
        }
        self.spend.response(row, message, sink);
    }
}

/// Reports a message that the engine wrote in the model's place, if it is about a limit.
fn limit(row: &Row<'_>, text: &str, sink: &mut Sink<'_>) {
    const WORDINGS: [&str; 4] = ["limit reached", "hit your limit", "rate_limit", "Error: 429"];
    let is_limit = match row.error.text().filled() {
        Some("rate_limit" | "billing_error") => true,
        _ => WORDINGS.iter().any(|wording| text.contains(wording)) && !text.contains("Context"),
    };
    if is_limit {
        // Older versions end the message with `|` and the time.
        let quoted = || text.rsplit_once('|')?.1.parse().ok();
        let seconds = row.quota_limits.field("resetsAt").parse().or_else(quoted);
        sink.emit(EntryKind::Limit {
            text: text.to_owned(),
            resets_at: seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()),
            resumes: &*row.api_error.text() == "usage_limit_reached" && &*row.entrypoint == "cli",
        });
    }
}
