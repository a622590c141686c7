//! Turns the events of a Copilot session into entries.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::speech;
use super::tools::Tools;
use super::wire::{Event, Fields};
use crate::reading::cursor::REMEMBERED_PROMPTS;
use crate::reading::log::{self, Place};
use crate::reading::spend::Amount;
use crate::reading::{Class, Format, Role, Sink};
use crate::{Cursor, EntryKind, Omission, ReadError, Usage};

/// Events that hold settings or progress, or repeat what other events say.
const IGNORED: &[&str] = &[
    "assistant.turn_end",
    "assistant.turn_start",
    "hook.start",
    "permission.requested",
    "session.auto_mode_resolved",
    "session.binary_asset",
    "session.compaction_start",
    "session.context_changed",
    "session.mode_changed",
    "session.mode_notice_delivered",
    "session.model_change",
    "session.model_deselected",
    "session.permissions_changed",
    "session.plan_changed",
    "session.remote_steerable_changed",
    "session.resume",
    "session.session_limits_changed",
    "session.truncation",
    "session.usage_checkpoint",
    "session.warning",
    "session.workspace_file_changed",
    "subagent.completed",
    "subagent.configured",
    "subagent.deselected",
    "subagent.failed",
    "subagent.selected",
    "subagent.started",
    "system.message",
    "tool_search.activated",
];

/// The events of this family trace requests to the model, and repeat the whole history.
const REQUEST_TRACE: &str = "model.";

#[derive(Default, Serialize, Deserialize)]
struct Reader {
    tools: Tools,
    /// When each recent prompt was said, and its entry.
    prompts: Vec<(Timestamp, String)>,
    /// The same for those of an earlier read that this one has yet to meet.
    unmet: Vec<(Timestamp, String)>,
    /// Whether each response's spend is recorded. Older versions give only totals, as they exit.
    has_usage_records: bool,
    totals: Amount,
}

/// A rewind deletes events, so the file is read again, and the prompts that were in it are looked for.
pub(super) fn read(cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
    let path = &sink.conversation.path;
    let (place, mut reader) = log::resume(path, cursor).unwrap_or_else(|| {
        let (_, earlier): (Place, Reader) = cursor.unpack().unwrap_or_default();
        (Place::default(), Reader { unmet: earlier.prompts, ..Reader::default() })
    });
    log::read_from(path, place, &mut reader, sink)
}

impl Format for Reader {
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let event: Event<'_> = serde_json::from_str(line)?;
        let kind = &*event.kind;
        if IGNORED.contains(&kind) || kind.starts_with(REQUEST_TRACE) {
            return Ok(());
        }
        let (data, at) = (Fields::of(event.data), event.timestamp.time());
        sink.begin(&[event.id.filled().unwrap_or(line)], at);
        let is_sub_agents = !event.agent_id.is_empty() || data.get("parentToolCallId").is_present();
        let background = |shape| Class::Context(shape, Role::Background);
        match kind {
            "session.start" => sink.set_version(&data.text("copilotVersion")),
            "session.usage_record" => self.usage(&data, is_sub_agents, sink),
            "human_response.recorded" => self.tools.answered(&data, sink),
            "permission.completed" => self.tools.decided(&data, sink),
            "user.message" if is_sub_agents => {
                sink.context(&data.text("content"), background("sub-agent's task"));
            }
            "tool.execution_start" if is_sub_agents => self.tools.watch_plan(&data),
            "tool.execution_complete" if is_sub_agents => self.tools.update_plan(&data, sink),
            // What a sub-agent did reaches its parent as a report.
            _ if is_sub_agents && is_work(kind) => {}
            "user.message" => {
                let said = speech::report(&data, event.data, sink);
                said.zip(at).into_iter().for_each(|(entry, at)| self.prompted(entry, at));
            }
            "assistant.message" => assistant(&data, sink),
            "assistant.reasoning" => sink.omitted(Omission::Reasoning, data.get("content").bytes()),
            "session.task_complete" => sink.assistant(&data.text("summary")),
            "tool.execution_start" => self.tools.call(&data, sink),
            "tool.user_requested" => {
                let command = data.get("arguments").field("command");
                sink.user_command(&data.text("toolCallId"), &command.text());
            }
            "tool.execution_complete" => self.tools.result(&data, sink),
            "hook.end" => self.tools.hook_ended(&data),
            "system.notification" => self.tools.notified(&data, sink),
            "skill.invoked" => sink.context(&data.text("content"), background("skill")),
            "session.info" if &*data.text("infoType") == "rewind" => self.rewound(at, sink),
            "session.info" => {}
            "abort" => drop(sink.emit(EntryKind::Interrupted)),
            "session.error" if is_limit(&data) => {
                sink.emit(EntryKind::limit(data.text("message").into_string()));
            }
            "session.error" => sink.error(&data.text("message")),
            "session.compaction_complete" => compaction(&data, sink),
            "session.shutdown" => self.shutdown(&data, sink),
            unknown => sink.unknown_record(unknown, line),
        }
        Ok(())
    }
}

impl Reader {
    fn prompted(&mut self, entry: String, at: Timestamp) {
        // One that is gone although a later one is here was not taken by a rewind that follows.
        self.unmet.retain(|(said, _)| *said > at);
        if self.prompts.len() >= REMEMBERED_PROMPTS {
            self.prompts.remove(0);
        }
        self.prompts.push((at, entry));
    }

    /// The notice stands where the deleted events were.
    fn rewound(&mut self, at: Option<Timestamp>, sink: &mut Sink<'_>) {
        let gone = self.unmet.iter().take_while(|(said, _)| Some(*said) <= at).count();
        let first = self.unmet.drain(..gone).next();
        if let Some((_, to)) = first {
            sink.emit(EntryKind::Rewound { to });
            // The plan's table is not rewound.
            self.tools.report_plan(sink);
        }
    }

    fn usage(&mut self, data: &Fields<'_>, is_sub_agents: bool, sink: &mut Sink<'_>) {
        self.has_usage_records = true;
        let usage = Fields::of(data.get("usage"));
        let window_tokens = usage.get("maxPromptTokens").parse();
        sink.emit(EntryKind::Usage(match is_sub_agents {
            true => usage.tokens().usage(),
            false => Usage { window_tokens, ..usage.tokens().response() },
        }));
    }

    fn shutdown(&mut self, data: &Fields<'_>, sink: &mut Sink<'_>) {
        let models = data.get("modelMetrics").fields().into_values();
        let totals = models.map(|model| Fields::of(model.field("usage")).tokens());
        let growth = self.totals.raise_to(totals.fold(Amount::default(), Amount::plus));
        if !self.has_usage_records && !growth.is_zero() {
            sink.emit(EntryKind::Usage(growth.usage()));
        }
    }
}

/// Whether an event tells what an agent did or how it fared, and so holds nothing of the user's.
fn is_work(kind: &str) -> bool {
    let family = kind.split('.').next().unwrap_or(kind);
    matches!(family, "abort" | "assistant" | "hook" | "session" | "skill" | "system" | "tool")
}

/// Its calls are read as they start.
fn assistant(data: &Fields<'_>, sink: &mut Sink<'_>) {
    let reasoning = ["reasoningText", "reasoningOpaque", "encryptedContent"];
    match reasoning.iter().map(|name| data.get(name).bytes()).sum() {
        0 => {}
        bytes => sink.omitted(Omission::Reasoning, bytes),
    }
    sink.assistant(&data.text("content"));
}

fn compaction(data: &Fields<'_>, sink: &mut Sink<'_>) {
    if data.is("success") {
        sink.emit(EntryKind::compacted(data.text("summaryContent").into_string()));
    }
    let spent = Fields::of(data.get("compactionTokensUsed")).tokens();
    if !spent.is_zero() {
        sink.emit(EntryKind::Usage(spent.usage()));
    }
}

/// Whether a `session.error` is about a rate or usage limit.
pub(super) fn is_limit(error: &Fields<'_>) -> bool {
    matches!(&*error.text("errorType"), "rate_limit" | "quota")
        || matches!(error.get("statusCode").parse::<u16>(), Some(402 | 429))
}
