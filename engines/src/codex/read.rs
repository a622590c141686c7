//! Turns the records of a Codex rollout into entries.
//!
//! Most things are recorded twice: as a response item, which the model sees, and as an event,
//! which the user sees. Which of the two is there depends on the version.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::speech;
use super::spend::Spend;
use super::tools::Tools;
use super::wire::{Meta, Payload, Record, joined, parts};
use crate::reading::cursor::Recent;
use crate::reading::log::Format;
use crate::reading::sink::Sink;
use crate::reading::text::digest;
use crate::reading::tools::Asked;
use crate::{Action, EntryKind, Omission, Outcome, Via};

/// Records, response items, events and items that hold settings, or repeat what others say.
const IGNORED: &[&str] = &[
    "CollabAgentToolCall",
    "ContextCompaction",
    "DynamicToolCall",
    "HookPrompt",
    "ImageView",
    "Reasoning",
    "SubAgentActivity",
    "WebSearch",
    "additional_tools",
    "agent_reasoning",
    "agent_reasoning_raw_content",
    "collab_agent_interaction_end",
    "collab_agent_spawn_end",
    "collab_close_end",
    "collab_waiting_end",
    "compaction",
    "compaction_summary",
    "configuration_update",
    "context_compacted",
    "dynamic_tool_call_request",
    "dynamic_tool_call_response",
    "entered_review_mode",
    "exited_review_mode",
    "ghost_snapshot",
    "guardian_assessment",
    "image_generation_end",
    "inter_agent_communication_metadata",
    "item_started",
    "mcp_tool_call_end",
    "retained_context",
    "session_meta",
    "thread_name_updated",
    "thread_settings_applied",
    "tool_search_call",
    "tool_search_output",
    "turn_context",
    "undo_completed",
    "view_image_tool_call",
    "web_search_end",
    "world_state",
];

/// What the terminal sends when the user accepts a plan.
const APPROVAL: &str = "Implement the plan.";

/// Where the next file takes over from the one being read.
pub(super) struct Cut {
    /// The first ordinal that the next file leaves out.
    pub(super) end: u64,
    /// What a rewind leaves out did happen, and is taken back. What a fork leaves out is another's.
    pub(super) is_rewind: bool,
    pub(super) first_taken_back: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Source {
    Response,
    Event,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reader {
    #[serde(skip)]
    pub(super) cut: Option<Cut>,
    #[serde(skip)]
    ordinal: Option<u64>,
    #[serde(skip)]
    at: Option<Timestamp>,
    /// A plan that the user has yet to answer. No cursor can hold it, so none is made past it.
    #[serde(skip)]
    pub(super) proposal: Option<String>,
    tools: Tools,
    spend: Spend,
    /// A digest of the last `session_meta`.
    origin: String,
    /// A digest of that and of what the user has said since. With the number of lines since the
    /// last message it names a record: most have no id, and a fork's copy has another time.
    trail: (String, u64),
    /// Digests of the user's messages that have been seen in one source and not the other.
    unpaired: Recent<Source>,
    /// The entries of the user's last messages, for a rollback that only gives a count.
    messages: Recent<()>,
    /// Whether the turn under way has had its prompt; `None` in versions that mark no turns.
    prompted: Option<bool>,
    goal: String,
    has_events: bool,
    has_items: bool,
}

impl Format for Reader {
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let record: Record<'_> = serde_json::from_str(line)?;
        (self.ordinal, self.at) = (record.ordinal, record.timestamp.time());
        if self.cut.as_ref().is_some_and(|cut| !cut.is_rewind && self.ordinal >= Some(cut.end)) {
            return Ok(());
        }
        if let Some(meta) = Meta::of(line, &record) {
            let origin = digest(&[meta.id, meta.timestamp]);
            if origin != self.origin {
                (self.trail, self.origin) = ((origin.clone(), 0), origin);
            }
            return Ok(());
        }
        if IGNORED.contains(&&*record.kind) || !record.record_type.is_empty() {
            return Ok(());
        }
        if self.trail.0.is_empty() {
            self.trail.0 = digest(&[&sink.conversation.session]);
        }
        self.trail.1 = self.trail.1.wrapping_add(1);
        sink.begin(&[&self.trail.0, &self.trail.1.to_string()], self.at);
        let json = if record.payload.is_present() { record.payload.json() } else { line };
        let payload = || serde_json::from_str::<Payload<'_>>(json);
        match &*record.kind {
            "event_msg" => self.event(&payload()?, sink)?,
            "token_usage_record" => self.spend.record(&payload()?, sink),
            "compacted" => {
                let summary = speech::summary(&payload()?.message.text()).to_owned();
                sink.emit(EntryKind::Compacted { summary });
            }
            unknown if unknown != "response_item" && record.payload.is_present() => {
                sink.unknown(unknown);
            }
            _ => self.response_item(&payload()?, json.len() as u64, sink),
        }
        Ok(())
    }
}

fn pass_over(kind: &str, sink: &mut Sink<'_>) {
    if !IGNORED.contains(&kind) {
        sink.unknown(kind);
    }
}

impl Reader {
    fn response_item(&mut self, item: &Payload<'_>, bytes: u64, sink: &mut Sink<'_>) {
        match &*item.kind {
            // Among these is a compaction's summary, which the user never saw.
            "message" if &*item.role == "assistant" => {
                if !self.has_events {
                    self.assistant(&joined(&parts(item.content)), sink);
                }
            }
            "message" => {
                let words = speech::sift(item, sink);
                self.user(&words, Source::Response, sink);
            }
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                self.unpaired.clear();
                self.tools.call(item, sink);
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.tools.output(item, !self.has_items, sink);
            }
            "web_search_call" => {
                let call = format!("{}/{}", self.trail.0, self.trail.1);
                sink.call(&call, "web_search", item.action.display(), Action::Look);
                sink.result(&call, String::new(), Outcome::Succeeded);
            }
            "agent_message" => {
                let whole = joined(&parts(item.content));
                let text = whole.split_once("\nPayload:\n").map_or(&*whole, |(_, text)| text);
                sink.emit(EntryKind::Report { text: text.to_owned() });
            }
            "reasoning" => sink.omitted(Omission::Reasoning, bytes),
            "image_generation_call" => sink.omitted(Omission::Image, bytes),
            other => pass_over(other, sink),
        }
    }

    fn event(&mut self, event: &Payload<'_>, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        match &*event.kind {
            "item_completed" => self.item(&serde_json::from_str(event.item.json())?, sink),
            "user_message" => {
                self.has_events = true;
                if matches!(&*event.message_kind.text(), "" | "plain") {
                    self.user(&event.message.text(), Source::Event, sink);
                }
            }
            "agent_message" => self.agent_message(event, &event.message.text(), sink),
            "exec_command_end" | "patch_apply_end" => self.tools.completed(event, sink),
            "token_count" => self.spend.count(event, self.has_items, sink),
            "task_started" | "turn_started" => {
                (self.prompted, self.spend.is_limited) = (Some(false), false);
                self.spend.window = event.model_context_window.or(self.spend.window);
            }
            "task_complete" | "turn_complete" => {
                self.prompted = Some(false);
                let message = event.error.field("message").text();
                self.spend.error(event.error.field("codex_error_info"), &message, sink);
            }
            "error" => self.spend.error(event.codex_error_info, &event.message.text(), sink),
            "turn_aborted" => {
                if matches!(&*event.reason.text(), "" | "interrupted") {
                    sink.emit(EntryKind::Interrupted);
                }
            }
            "thread_goal_updated" => {
                let objective = event.goal.field("objective").text();
                if std::mem::replace(&mut self.goal, digest(&[&*objective])) != self.goal {
                    self.say(&objective, Via::Goal, sink);
                }
            }
            "thread_rolled_back" => {
                let first = self.messages.unwind(event.num_turns.unwrap_or(0));
                first.map(|to| sink.emit(EntryKind::Rewound { to }));
            }
            other => pass_over(other, sink),
        }
        Ok(())
    }

    fn item(&mut self, item: &Payload<'_>, sink: &mut Sink<'_>) {
        match &*item.kind {
            "UserMessage" => {
                (self.has_events, self.has_items) = (true, true);
                self.user(&joined(&parts(item.content)), Source::Event, sink);
            }
            "AgentMessage" => self.agent_message(item, &joined(&parts(item.content)), sink),
            "Plan" => {
                self.assistant(&item.text.text(), sink);
                self.proposal = item.text.parse();
            }
            "CommandExecution" | "FileChange" | "McpToolCall" => self.tools.completed(item, sink),
            other => pass_over(other, sink),
        }
    }

    fn agent_message(&mut self, message: &Payload<'_>, text: &str, sink: &mut Sink<'_>) {
        self.has_events = true;
        let questions: Vec<Asked<'_>> = message.questions.or_default();
        if questions.is_empty() {
            self.assistant(text, sink);
        }
        for (index, asked) in questions.iter().enumerate() {
            sink.emit(asked.happening(&message.id, &index.to_string()));
        }
    }

    fn assistant(&mut self, text: &str, sink: &mut Sink<'_>) {
        self.unpaired.clear();
        sink.assistant(text);
    }

    /// Either source may be the only one, so the first to have a message reports it.
    fn user(&mut self, text: &str, source: Source, sink: &mut Sink<'_>) {
        if text.trim().is_empty() {
            return;
        }
        // The two sources join a message's parts differently.
        let known = digest(&[text.split_whitespace().collect::<String>()]);
        if self.unpaired.take_if(|key, seen| key == known && *seen != source).is_some() {
            return;
        }
        self.unpaired.push(known, source);
        self.spend.is_limited = false;
        let via = if self.prompted == Some(true) { Via::MidTurn } else { Via::Prompt };
        self.prompted = self.prompted.map(|_| true);
        let (context, words) = speech::split_context(text);
        sink.injected(context);
        self.say(words, via, sink);
    }

    fn say(&mut self, words: &str, via: Via, sink: &mut Sink<'_>) {
        self.trail = (digest(&[&self.trail.0, words]), 0);
        sink.begin(&[&self.trail.0], self.at);
        if speech::replies(words, sink).is_some() {
            return;
        }
        let Some(id) = sink.user(words, via) else { return };
        if let Some(text) = self.proposal.take().filter(|_| words.trim() == APPROVAL) {
            sink.emit(EntryKind::PlanApproved { text });
        }
        if let Some(cut) = self.cut.as_mut().filter(|cut| self.ordinal >= Some(cut.end)) {
            cut.first_taken_back.get_or_insert_with(|| id.clone());
        }
        if self.ordinal.is_none() && via != Via::Goal {
            self.messages.push(id, ());
        }
    }
}
