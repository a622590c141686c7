//! Turns the rows of a Claude Code transcript into entries.
//!
//! Rows are read in the order written. Walking their tree would drop parallel tool calls.

use serde::{Deserialize, Serialize};

use super::queue::{Queue, Queued};
use super::speech::{self, Author, PLAN_FEEDBACK, Signal, Speech};
use super::spend::Spend;
use super::tools::Tools;
use super::wire::{Attachment, Block, IGNORED, Label, Message, Row, SPOKEN, STATUS, origin};
use super::{attachment, failure};
use crate::reading::cursor::Recent;
use crate::reading::json::{Parts, Raw, parse};
use crate::reading::text::inside;
use crate::reading::{Class, Format, Partition, Role, Sink};
use crate::{EntryKind, Omission, Outcome, Via};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reader {
    tools: Tools,
    spend: Spend,
    /// Whether a turn is under way.
    busy: bool,
    /// The row of the last prompt, and how many messages the user has sent since.
    turn: (String, u64),
    queue: Queue,
    /// The entries of the prompts that came out of the queue, by their branch points.
    delivered: Recent<String>,
    /// Whether the next prompt comes out of the queue.
    dequeued: bool,
    /// Whether a compaction has come since the last prompt.
    is_compacted: bool,
    last_row: String,
    /// The kind of program that wrote the last row, and its version.
    last_writer: (String, String),
    /// The last row of each branch that a prompt left behind, with that prompt's entry.
    left: Recent<String>,
    /// How many rows had no id of their own.
    unnamed: u64,
    /// Whether a message of the main conversation has been read. A sub-agent's own log has none.
    has_main: bool,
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
        row.json = line;
        let is_sidechain = row.is_sidechain == Some(true);
        if IGNORED.contains(&&*row.kind) || sink.is_repeat(line, row.timestamp.time()) {
            return Ok(());
        }
        if is_sidechain && self.has_main {
            sub_agents_row(&row, sink);
            return Ok(());
        }
        self.has_main |= !is_sidechain && row.message.is_some();
        sink.set_version(&row.version);
        self.begin(&row, sink);
        // Two terminals on one session look like a rewind, until the first one goes on.
        while let Some(prompt) = self.left.take(&row.parent_uuid) {
            sink.emit(EntryKind::Restored { prompt });
        }
        let message = row.message.take().unwrap_or_default();
        match &*row.kind {
            "user" => self.user(&row, message.content.0, sink),
            "assistant" => self.assistant(&row, &message, sink),
            "attachment" => self.attachment(&row, sink),
            "system" => self.system(&row, sink),
            "queue-operation" => self.queue_operation(&row, sink),
            "cost-state" => {
                self.busy = false;
                self.spend.total(&serde_json::from_str(line)?, sink);
            }
            unknown => sink.unknown_record(unknown, line),
        }
        if !row.uuid.is_empty() {
            self.last_row.replace_range(.., &row.uuid);
            self.last_writer.0.replace_range(.., &row.entrypoint);
            self.last_writer.1.replace_range(.., &row.version);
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
        if blocks.iter().all(|block| block.is_text() && block.text.is_empty()) {
            return sink.unknown_record("user", row.json);
        }
        if row.is_compact_summary == Some(true) {
            self.is_compacted = true;
            return blocks.iter().for_each(|block| drop(sink.emit(speech::summary(&block.text))));
        }
        let (mut others, mut is_beside_result) = (Vec::new(), false);
        for (index, block) in blocks.into_iter().enumerate() {
            if &*block.kind == "tool_result" {
                is_beside_result = true;
                self.tools.result(block, row, sink);
            } else {
                report_unless_text(&block, || block_json(row, index), sink);
                others.push(block);
            }
        }
        if others.is_empty() {
            return;
        }
        let is_engine = row.is_meta == Some(true)
            || matches!(&*row.row_source, "harness" | "hook")
            || &*row.prompt_source == "system";
        let origin = origin(row.origin);
        let author = match Author::new(&origin, is_engine, row) {
            author if author.is_person() && row.is_sidechain == Some(true) => Author::PARENT,
            author => author,
        };
        let Speech { mut message, via, signals } = Speech::of(&others, author);
        self.report(signals, row, sink);
        if is_beside_result {
            if message.words().starts_with(PLAN_FEEDBACK) {
                message.mark_repeated(PLAN_FEEDBACK.len());
            }
            sink.message(message, Via::MidTurn);
        } else if message.words().trim().is_empty() {
            self.disown(&others, author, sink);
            sink.message(message, via);
        } else {
            // Older versions also leave a prompt without a parent when they lose track of it.
            let is_placed = !row.parent_uuid.is_empty() || origin == "origin:human";
            let point = is_placed.then(|| format!("/{}", &*row.parent_uuid));
            self.prompt(row, message, via, point, origin == "origin:channel", sink);
        }
    }

    /// Whether this prompt's parent may be an old row though the user rewound nothing.
    fn may_have_stale_parent(&self, row: &Row<'_>) -> bool {
        let differs = |last: &str, now: &str| !last.is_empty() && !now.is_empty() && last != now;
        // Another process on the same session knows nothing of what this one has written.
        let is_other_process = differs(&self.last_writer.0, &row.entrypoint)
            || differs(&self.last_writer.1, &row.version);
        // A program built on the SDK has no other way in than the queue.
        let is_sent_into_terminal = self.dequeued && matches!(&*row.entrypoint, "" | "cli");
        // The rows that are kept across a compaction are hung anew.
        self.is_compacted || is_other_process || is_sent_into_terminal
    }

    /// Two prompts at one branch point show a rewind, unless the second waited in the queue, came
    /// through a channel, or may have a stale parent for another reason.
    fn prompt(
        &mut self,
        row: &Row<'_>,
        mut message: Partition<'_>,
        via: Via,
        point: Option<String>,
        is_remote: bool,
        sink: &mut Sink<'_>,
    ) {
        self.turn = (row.uuid.to_string(), 0);
        self.queue.drop_drafts(sink);
        let mut taking_back = Vec::new();
        let is_in_doubt = is_remote || self.may_have_stale_parent(row);
        let has_waited = !self.queue.replace(&message.words(), sink);
        let entries = match has_waited && (self.dequeued || is_remote) {
            true => self.queue.deliver(&mut message, sink),
            false => Vec::new(),
        };
        (self.dequeued, self.is_compacted) = (!entries.is_empty(), false);
        if is_in_doubt || !entries.is_empty() {
            if let Some(point) = point {
                entries.into_iter().for_each(|entry| self.delivered.push(&point, entry));
                sink.emit(EntryKind::BranchPoint { point });
            }
            // An earlier import may have taken it for a rewind.
            taking_back.extend(sink.message(message, via));
        } else {
            while let Some(entry) = point.as_ref().and_then(|point| self.delivered.take(point)) {
                taking_back.push(sink.emit(EntryKind::Withdrawn { entry }));
            }
            taking_back.extend(sink.message_at(message, via, point));
        }
        if !self.last_row.is_empty() && self.last_row != *row.parent_uuid {
            taking_back.into_iter().for_each(|entry| self.left.push(&self.last_row, entry));
        }
    }

    /// The queue's rows name no author, so a timer's prompt passes for the user's until it is sent.
    fn disown(&mut self, blocks: &[Block<'_>], author: Author<'_>, sink: &mut Sink<'_>) {
        for block in blocks.iter().filter(|_| !author.is_person()) {
            if !self.queue.replace(&block.text, sink) && author != Author::ENGINE {
                self.queue.withdraw(&block.text, sink);
            }
        }
    }

    fn report(&mut self, signals: Vec<Signal<'_>>, row: &Row<'_>, sink: &mut Sink<'_>) {
        for signal in signals {
            match signal {
                Signal::Entry(what) => drop(sink.emit(what)),
                Signal::Shell(line) => sink.user_command(&row.uuid, line),
                // The engine keeps no exit status for the user's own command.
                Signal::ShellOutput(text) => sink.result(&row.parent_uuid, text, Outcome::Unknown),
                Signal::Ended(notification) => self.tools.background.notified(notification, sink),
            }
        }
    }

    fn queue_operation(&mut self, row: &Row<'_>, sink: &mut Sink<'_>) {
        let blocks = row.content.or_default::<Parts<Block<'_>>>().0;
        match &*row.operation {
            "dequeue" => self.dequeued = true,
            "enqueue" => blocks.chunks(1).for_each(|one| self.enqueue(one, row, sink)),
            "popAll" | "popOne" => {
                for block in blocks.chunks(1) {
                    self.queue.pull_back(&Speech::of(block, Author::Person).message.words(), sink);
                }
            }
            "remove" => {}
            unknown => sink.unknown_record(&format!("queue-operation/{unknown}"), row.json),
        }
    }

    fn enqueue(&mut self, block: &[Block<'_>], row: &Row<'_>, sink: &mut Sink<'_>) {
        let Speech { mut message, signals, .. } = Speech::of(block, Author::Person);
        // Between turns, the engine's own messages get a row at once.
        if !self.busy && message.words().trim().is_empty() {
            return;
        }
        for signal in signals {
            // Older versions name no call in a notification, and may not record it again.
            if let Signal::Ended(notification) = signal
                && inside(notification, "tool-use-id").is_none()
            {
                self.tools.background.notified(notification, sink);
            }
        }
        let words = message.words().into_owned();
        if words.starts_with('/') && speech::is_command_name(words.trim_end()) {
            // It runs once the turn is over, and has a row of its own then.
            message.mark_repeated(words.len());
        }
        if message.words().trim().is_empty() {
            return drop(sink.message(message, Via::MidTurn));
        }
        self.queue.drop_drafts(sink);
        let key = format!("{}/{}", self.turn.0, self.turn.1);
        if let Some(entry) = sink.tentatively(&key, |sink| self.mid_turn(row, message, sink)) {
            let is_between_turns = !self.busy;
            self.queue.push(&words, Queued { length: words.len(), entry, key, is_between_turns });
        }
    }

    /// A fork copies the attachment and not the queue's row, so neither row names the message.
    fn mid_turn(
        &mut self,
        row: &Row<'_>,
        message: Partition<'_>,
        sink: &mut Sink<'_>,
    ) -> Option<String> {
        if !message.words().trim().is_empty() {
            self.turn.1 = self.turn.1.wrapping_add(1);
            let turn = Some(&self.turn.0).filter(|turn| !turn.is_empty());
            let key = [turn.unwrap_or(&sink.conversation.session), &*self.turn.1.to_string()];
            sink.begin(&key, row.timestamp.time());
        }
        sink.message(message, Via::MidTurn)
    }

    fn attachment(&mut self, row: &Row<'_>, sink: &mut Sink<'_>) {
        let attachment: Attachment<'_> = row.attachment.or_default();
        if &*attachment.kind != "queued_command" {
            return attachment::report(&attachment, row.attachment, sink);
        }
        let Some(Parts(blocks)) = attachment.prompt.parse::<Parts<Block<'_>>>() else {
            return sink.unknown_record("attachment/queued_command", row.attachment.json());
        };
        let is_prompt = matches!(&*attachment.command_mode, "" | "prompt");
        let origin = origin(attachment.origin);
        let author = Author::new(&origin, attachment.is_meta == Some(true) || !is_prompt, row);
        blocks.iter().for_each(|block| report_unless_text(block, || attachment.prompt, sink));
        let Speech { mut message, signals, .. } = Speech::of(&blocks, author);
        self.report(signals, row, sink);
        self.disown(&blocks, author, sink);
        self.queue.deliver(&mut message, sink);
        self.mid_turn(row, message, sink);
    }

    fn system(&mut self, row: &Row<'_>, sink: &mut Sink<'_>) {
        match &*row.subtype {
            "turn_duration" => self.busy = false,
            "compact_boundary" => self.is_compacted = true,
            "local_command" => {
                let blocks = [Block::from(row.content.text())];
                let mut message = Speech::of(&blocks, Author::ENGINE).message;
                self.queue.deliver(&mut message, sink);
                sink.message(message, Via::Command);
            }
            // Older versions put hooks' status lines here.
            "" => sink.context(&row.content.text(), Class::Context("status", Role::Background)),
            known if STATUS.contains(&known) => {}
            unknown => sink.unknown_record(&format!("system/{unknown}"), row.json),
        }
    }

    fn assistant(&mut self, row: &Row<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
        self.dequeued = false;
        self.busy = !matches!(&*message.stop_reason, "end_turn" | "stop_sequence");
        if row.is_api_error_message == Some(true) || &*message.model == "<synthetic>" {
            return message
                .content
                .0
                .iter()
                .for_each(|block| failure::report(row, &block.text, sink));
        }
        for (index, block) in message.content.0.iter().enumerate() {
            match &*block.kind {
                "text" | "" => sink.assistant(&block.text),
                "tool_use" => self.tools.call(block, row, sink),
                "thinking" | "redacted_thinking" => {
                    sink.omitted(Omission::Reasoning, block.thinking.bytes() + block.data.bytes());
                }
                unknown => {
                    let json = block_json(row, index).json();
                    sink.unknown_record(&format!("assistant/{unknown}"), json);
                }
            }
        }
        if &*message.stop_reason == "max_tokens" {
            sink.reached_output_limit();
        }
        self.spend.response(row, message, sink);
    }
}

/// What a sub-agent did reaches its parent as a report. What it was told may be nowhere else.
fn sub_agents_row(row: &Row<'_>, sink: &mut Sink<'_>) {
    let Some(message) = row.message.as_ref().filter(|_| &*row.kind == "user") else { return };
    sink.begin(&[row.uuid.filled().unwrap_or(row.json), &row.timestamp], row.timestamp.time());
    for block in message.content.0.iter().filter(|block| block.is_text()) {
        sink.context(&block.text, Class::Context("sub-agent's task", Role::Background));
    }
}

/// One block of a row's message, as it was written.
fn block_json<'a>(row: &Row<'a>, index: usize) -> Raw<'a> {
    let content = parse::<Raw<'a>>(row.json).unwrap_or_default().field("message").field("content");
    content.or_default::<Vec<Raw<'a>>>().get(index).copied().unwrap_or(content)
}

/// Reports a block of the user's message that [`Speech`] doesn't read.
fn report_unless_text<'a>(block: &Block<'_>, json: impl FnOnce() -> Raw<'a>, sink: &mut Sink<'_>) {
    if block.is_text() {
        if block.text.is_empty() {
            sink.textless(json());
        }
        return;
    }
    let source = block.source.fields();
    let field = |name: &str| source.get(name).copied().unwrap_or_default().text();
    match &*field("type") {
        "text" => sink.context(&field("data"), Class::Context("document", Role::Attached)),
        "" => sink.unknown_record(&format!("user/{}", &*block.kind), json().json()),
        _ => sink.media(&field("media_type"), block.source.bytes()),
    }
}
