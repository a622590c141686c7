//! Turns a Qwen Code chat into entries.
//!
//! Records are read in the order written. A rewind has a record of its own, so their tree is not walked.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::wire::Record;
use super::{speech, tools};
use crate::gemini::speech::report_unless_text;
use crate::reading::background::Background;
use crate::reading::cursor::{REMEMBERED_PROMPTS, Recent};
use crate::reading::failure::tells_of_limit;
use crate::reading::json::Raw;
use crate::reading::text::{inside, short_digest};
use crate::reading::{Class, Format, Role, Sink};
use crate::{EntryKind, Omission, Via};

/// Records of the type `system` that hold the engine's state, or repeat what others say.
const IGNORED: &[&str] = &[
    "agent_bootstrap",
    "agent_launch_prompt",
    "agent_retry",
    "agent_session_ready",
    "at_command",
    "attribution_snapshot",
    "background_task_completed",
    "branch_checkpoint",
    "custom_title",
    "file_history_snapshot",
    "goal_turn_end",
    "omni_recall",
    "parent_session",
    "session_artifact_event",
    "session_artifact_snapshot",
    "session_model",
    "session_source",
    "session_sources_snapshot",
    "turn_result",
    "user_text_elements",
];
/// The key of a limit, which is void if a retry gets through.
const LIMIT: &str = "limit";
/// A command's template is recorded within this time, unless a hook runs between. A hook can also
/// refuse it, and then the next record is whatever the user types.
const TEMPLATE_DELAY: SignedDuration = SignedDuration::from_secs(3);
const AFTER_SUMMARY: &str = "\n\nResume the prior task using the summary above.";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reader {
    /// The first entry of each turn, by a digest of the id of the record before it.
    turns: Recent<String, REMEMBERED_PROMPTS>,
    /// The entry of a slash command whose template may be the next prompt.
    command: Option<String>,
    command_at: Option<Timestamp>,
    background: Background,
    /// A digest of the last goal.
    goal: String,
    /// Whether the request that is being retried has been reported as meeting a limit.
    is_limited: bool,
}

impl Format for Reader {
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let record = Record::parse(line)?;
        let parts = record.parts()?;
        if sink.is_repeat(line, record.timestamp.time()) {
            return Ok(());
        }
        sink.set_version(&record.version);
        // A fork copies records with their ids.
        sink.begin(
            &[record.uuid.filled().unwrap_or(line), &record.timestamp],
            record.timestamp.time(),
        );
        match &*record.kind {
            "user" => self.user(&record, &parts, sink),
            "assistant" => self.assistant(&record, &parts, sink),
            "tool_result" => tools::results(&record, &parts, &mut self.background, sink),
            "system" => self.system(&record, sink),
            unknown => sink.unknown_record(unknown, line),
        }
        Ok(())
    }
}

impl Reader {
    fn user(&mut self, record: &Record<'_>, parts: &[Raw<'_>], sink: &mut Sink<'_>) {
        let starts_turn = record.subtype.is_empty();
        let command = self.command.take_if(|_| starts_turn).filter(|_| self.is_template(record));
        if &*record.subtype == "notification" {
            parts.iter().for_each(|part| tools::notified(*part, &mut self.background, sink));
        }
        let entry = speech::report(record, parts, command.is_some(), sink);
        if starts_turn {
            sink.settle(LIMIT, true);
            self.is_limited = false;
            let entry = entry.or(command).unwrap_or_else(|| sink.last_id().to_owned());
            self.turns.push(short_digest(&record.parent_uuid), entry);
        }
    }

    /// Whether this prompt is what the last command was expanded to.
    fn is_template(&self, prompt: &Record<'_>) -> bool {
        match prompt.system_payload.field("displayText").text().trim() {
            "" => (prompt.timestamp.time().zip(self.command_at))
                .is_some_and(|(at, command_at)| at.duration_since(command_at) <= TEMPLATE_DELAY),
            typed => typed.starts_with('/'),
        }
    }

    fn assistant(&mut self, record: &Record<'_>, parts: &[Raw<'_>], sink: &mut Sink<'_>) {
        if std::mem::take(&mut self.is_limited) {
            sink.settle(LIMIT, false);
        }
        self.command = None;
        for part in parts {
            let fields = part.fields();
            match (fields.get("functionCall"), fields.get("text")) {
                (Some(call), _) => tools::call(*call, sink),
                (_, Some(text)) if fields.get("thought").is_some_and(|it| it.json() == "true") => {
                    sink.omitted(Omission::Reasoning, text.bytes());
                }
                (_, Some(text)) => sink.assistant(&text.display()),
                _ => report_unless_text(*part, "assistant", sink),
            }
        }
        record.usage().map(|usage| sink.emit(EntryKind::Usage(usage)));
    }

    fn system(&mut self, record: &Record<'_>, sink: &mut Sink<'_>) {
        let payload = record.system_payload;
        match &*record.subtype {
            "ui_telemetry" => self.telemetry(payload.field("uiEvent"), sink),
            "chat_compression" => drop(sink.emit(EntryKind::compacted(summary(payload)))),
            "rewind" => {
                if let Some(to) = self.turns.take_last(&short_digest(&record.parent_uuid)) {
                    sink.emit(EntryKind::Rewound { to });
                }
            }
            "slash_command" => self.slash_command(payload, record.timestamp.time(), sink),
            "goal_state" => {
                if matches!(&*payload.field("cause").text(), "create" | "replace" | "edit") {
                    let goal = payload.field("snapshot").field("goal").field("objective").text();
                    self.goal = short_digest(goal.trim());
                    sink.settle(&self.goal, false);
                    sink.user(&goal, Via::Goal);
                }
            }
            known if IGNORED.contains(&known) => {}
            unknown => sink.unknown_record(&format!("system/{unknown}"), record.json),
        }
    }

    /// A limit shows only as a failed request. The engine retries it, and no record marks the last try.
    fn telemetry(&mut self, event: Raw<'_>, sink: &mut Sink<'_>) {
        let fields = event.fields();
        let field = |name: &str| fields.get(name).copied().unwrap_or_default();
        let text = field("error_message").text().into_string();
        if &*field("event.name").text() != "qwen-code.api_error"
            || field("subagent_name").is_present()
        {
            return;
        }
        if field("status_code").json() != "429" && !tells_of_limit(&text) {
            sink.error(&text);
        } else if !std::mem::replace(&mut self.is_limited, true) {
            let limit = EntryKind::Limit { text, resets_at: None, resumes: true };
            sink.tentatively(LIMIT, |sink| sink.emit(limit));
        }
    }

    fn slash_command(&mut self, payload: Raw<'_>, at: Option<Timestamp>, sink: &mut Sink<'_>) {
        if &*payload.field("phase").text() != "invocation" {
            return;
        }
        let line = payload.field("rawCommand").text();
        self.command = None;
        match line.split_once(char::is_whitespace) {
            // A goal that was set has a record of its own, before or after this one.
            Some(("/goal", goal)) => match short_digest(goal.trim()) {
                key if key == self.goal => sink.context(&line, Class::COPY),
                key => drop(sink.tentatively(&key, |sink| sink.user(&line, Via::Command))),
            },
            _ if payload.field("sentToModel").json() == "true" => {
                (self.command, self.command_at) = (sink.user(&line, Via::Command), at);
            }
            Some(_) => drop(sink.user(&line, Via::Command)),
            None => sink.context(&line, Class::Context("command", Role::Background)),
        }
    }
}

/// Empty if the engine only dropped tool output, and wrote no summary.
fn summary(payload: Raw<'_>) -> String {
    fn first(list: Raw<'_>) -> Raw<'_> {
        list.or_default::<Vec<_>>().first().copied().unwrap_or_default()
    }
    let text = first(first(payload.field("compressedHistory")).field("parts")).field("text").text();
    let bare = || Some(text.rsplit_once(AFTER_SUMMARY)?.0);
    inside(&text, "state_snapshot").or_else(bare).unwrap_or_default().trim().to_owned()
}
