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
use crate::reading::cursor::{REMEMBERED_PROMPTS, Recent};
use crate::reading::text::digest;
use crate::reading::tools::Asked;
use crate::reading::{Class, Format, Partition, Role, Sink};
use crate::{Action, EntryKind, Omission, Outcome, Via};

/// Records, response items, events and items that hold settings, or repeat what others say.
const IGNORED: &[&str] = &[
    "CollabAgentToolCall",
    "ContextCompaction",
    "DynamicToolCall",
    "ExitedReviewMode",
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

/// A file that is read for the history which a later one goes on from.
#[derive(Default)]
pub(super) struct Earlier {
    /// If a fork goes on from it, the first ordinal that is not the fork's.
    pub(super) end: Option<u64>,
    /// The ordinal and the entry of each of its prompts.
    pub(super) prompts: Vec<(u64, String)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Source {
    Response,
    Event,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reader {
    #[serde(skip)]
    pub(super) earlier: Option<Earlier>,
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
    /// The last of the user's messages and its line in `trail`, to tell a doubled line by.
    last_input: (Option<(String, Source, Timestamp)>, u64),
    /// The entries of the user's last messages, for a rollback that only gives a count.
    messages: Recent<(), REMEMBERED_PROMPTS>,
    /// Whether the turn under way has had its prompt; `None` in versions that mark no turns.
    prompted: Option<bool>,
    goal: String,
    has_events: bool,
    has_items: bool,
    version: String,
    /// In a sub-agent's log, the ordinal at which the copy of its parent's history ends.
    sub_agent_start: Option<u64>,
}

impl Format for Reader {
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let record: Record<'_> = serde_json::from_str(line)?;
        (self.ordinal, self.at) = (record.ordinal, record.timestamp.time());
        if self.earlier.as_ref().and_then(|it| it.end).is_some_and(|end| self.ordinal >= Some(end))
        {
            return Ok(());
        }
        if self.ordinal.is_some() && self.ordinal < self.sub_agent_start {
            return Ok(());
        }
        // Without ordinals, two records of a fork's copied history can be alike, time and all.
        if self.ordinal.is_some() && sink.is_repeat(line, self.at) {
            return Ok(());
        }
        sink.set_version(&self.version);
        if let Some(meta) = Meta::of(line, &record) {
            if meta.is_sub_agent() {
                self.sub_agent_start = Some(meta.subagent_history_start_ordinal.unwrap_or(0));
            }
            self.version = meta.cli_version.unwrap_or_default();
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
            "event_msg" => self.event(&payload()?, json, sink)?,
            "token_usage_record" => self.spend.record(&payload()?, sink),
            "compacted" => {
                let summary = speech::summary(&payload()?.message.text()).to_owned();
                sink.emit(EntryKind::Compacted { summary });
            }
            unknown if unknown != "response_item" && record.payload.is_present() => {
                sink.unknown_record(unknown, json);
            }
            _ => self.response_item(&payload()?, json, sink),
        }
        Ok(())
    }
}

fn keep_unless_ignored(kind: &str, json: &str, sink: &mut Sink<'_>) {
    if !IGNORED.contains(&kind) {
        sink.unknown_record(kind, json);
    }
}

/// Names a message in either source, though they join its parts differently.
fn pairing_key(text: &str) -> String {
    digest(&[text.split_whitespace().collect::<String>()])
}

/// Reports what the user asked a `/review` to look for, unless the reviewer's prompt then repeats it.
fn review(entered: &Payload<'_>, sink: &mut Sink<'_>) {
    let instructions = entered.target.field("instructions").text();
    if !instructions.trim().is_empty() {
        let key = pairing_key(&instructions);
        sink.settle(&key, false);
        sink.tentatively(&key, |sink| {
            sink.user(&format!("/review {}", &*instructions), Via::Command)
        });
    }
}

impl Reader {
    fn response_item(&mut self, item: &Payload<'_>, json: &str, sink: &mut Sink<'_>) {
        match &*item.kind {
            // Among these is a compaction's summary, which the user never saw.
            "message" if &*item.role == "assistant" => {
                if !self.has_events {
                    self.assistant(&joined(&parts(item.content)), sink);
                }
            }
            "message" if &*item.role == "user" && item.content.is_empty() => {
                sink.unknown_record("message", json);
            }
            "message" => {
                let input = speech::input_of(item, sink);
                self.user(&input, Source::Response, sink);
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
                if self.sub_agent_start.is_none() || !whole.contains("Message Type: NEW_TASK") {
                    return drop(sink.emit(EntryKind::Report { text: text.to_owned() }));
                }
                sink.context(&whole, speech::PARENTS_TASK);
                if json.contains("\"encrypted_content\"") {
                    sink.missing("the task that this sub-agent was given, which Codex encrypts");
                }
            }
            "reasoning" => sink.omitted(Omission::Reasoning, json.len() as u64),
            "image_generation_call" => sink.omitted(Omission::Image, json.len() as u64),
            other => keep_unless_ignored(other, json, sink),
        }
    }

    fn event(
        &mut self,
        event: &Payload<'_>,
        json: &str,
        sink: &mut Sink<'_>,
    ) -> serde_json::Result<()> {
        match &*event.kind {
            "item_completed" => {
                self.item(&serde_json::from_str(event.item.json())?, event.item.json(), sink);
            }
            "entered_review_mode" => review(event, sink),
            "user_message" if !event.message.json().starts_with('"') => {
                sink.unknown_record("user_message", json);
            }
            "user_message" => {
                self.has_events = true;
                let text = event.message.text();
                match &*event.message_kind.text() {
                    "" | "plain" => self.user(&text, Source::Event, sink),
                    "user_instructions" | "environment_context" => sink.context(&text, Class::COPY),
                    unknown => sink.context(&text, Class::Unknown(unknown, Role::Background)),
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
            other => keep_unless_ignored(other, json, sink),
        }
        Ok(())
    }

    fn item(&mut self, item: &Payload<'_>, json: &str, sink: &mut Sink<'_>) {
        match &*item.kind {
            "UserMessage" => {
                (self.has_events, self.has_items) = (true, true);
                speech::keep_unknown_parts(item, json, sink);
                self.user(&joined(&parts(item.content)), Source::Event, sink);
            }
            "AgentMessage" => self.agent_message(item, &joined(&parts(item.content)), sink),
            "EnteredReviewMode" => review(item, sink),
            "Plan" => {
                self.assistant(&item.text.text(), sink);
                self.proposal = item.text.parse();
            }
            "CommandExecution" | "FileChange" | "McpToolCall" => self.tools.completed(item, sink),
            other => keep_unless_ignored(other, json, sink),
        }
    }

    fn agent_message(&mut self, message: &Payload<'_>, text: &str, sink: &mut Sink<'_>) {
        self.has_events = true;
        let questions: Vec<Asked<'_>> = message.questions.or_default();
        if questions.is_empty() {
            self.assistant(text, sink);
        }
        for (index, asked) in questions.iter().enumerate() {
            sink.emit(asked.entry(&message.id, &index.to_string()));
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
        let known = pairing_key(text);
        let input = self.at.map(|at| (known.clone(), source, at));
        let is_next_line = self.last_input.1.wrapping_add(1) == self.trail.1;
        let is_doubled = input.is_some() && is_next_line && self.last_input.0 == input;
        self.last_input = (input, self.trail.1);
        if is_doubled && self.ordinal.is_none()
            || self.unpaired.take_if(|key, seen| key == known && *seen != source).is_some()
        {
            return;
        }
        sink.settle(&known, false);
        self.unpaired.push(known, source);
        self.spend.is_limited = false;
        let via = if self.prompted == Some(true) { Via::MidTurn } else { Via::Prompt };
        self.prompted = self.prompted.map(|_| true);
        self.say(text, via, sink);
        self.last_input.1 = self.trail.1;
    }

    fn say(&mut self, input: &str, via: Via, sink: &mut Sink<'_>) {
        self.trail = (digest(&[&self.trail.0, speech::naming_part(input)]), 0);
        sink.begin(&[&self.trail.0], self.at);
        if input.trim().is_empty() {
            return;
        }
        let mut message = Partition::new();
        match self.sub_agent_start {
            Some(_) => message.mark(input, speech::PARENTS_TASK),
            None => message = speech::partition(input, sink),
        }
        // A turn that a timer started can be rewound too.
        let id = sink.message(message, via).unwrap_or_else(|| sink.last_id().to_owned());
        if let Some(text) = self.proposal.take().filter(|_| input.trim() == APPROVAL) {
            sink.emit(EntryKind::PlanApproved { text });
        }
        if let (Some(earlier), Some(ordinal)) = (&mut self.earlier, self.ordinal) {
            earlier.prompts.push((ordinal, id.clone()));
        }
        if self.ordinal.is_none() && via != Via::Goal {
            self.messages.push(id, ());
        }
    }
}
