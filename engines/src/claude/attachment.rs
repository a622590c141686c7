//! The attachments through which Claude Code tells the model things, under the user's role.

use super::wire::{Attachment, Block};
use crate::SEED_MARK;
use crate::reading::json::{Parts, Raw};
use crate::reading::{Class, Role, Sink};

/// Attachments that describe the engine, its tools and its modes, or repeat the plan.
const BOOKKEEPING: &[&str] = &[
    "agent_listing_delta",
    "auto_mode",
    "auto_mode_exit",
    "budget_usd",
    "command_permissions",
    "compaction_reminder",
    "date",
    "date_change",
    "deferred_tools_delta",
    "deferred_tools_record",
    "dynamic_skill",
    "environment",
    "mcp_instructions_delta",
    "model",
    "output_style",
    "output_token_usage",
    "plan_mode",
    "plan_mode_exit",
    "plan_mode_reentry",
    "prompt_snapshot",
    "remote_session_change",
    "silent_turn_reminder",
    "skill_listing",
    "task_reminder",
    "todo_reminder",
    "token_usage",
    "total_tokens_reminder",
];

/// Attachments that hold files, hooks' output and the editor's state.
const CONTEXT: &[&str] = &[
    "agent_mention",
    "already_read_file",
    "async_hook_response",
    "compact_file_reference",
    "diagnostics",
    "directory",
    "edited_text_file",
    "file",
    "goal_status",
    "hook_additional_context",
    "hook_blocking_error",
    "hook_cancelled",
    "hook_non_blocking_error",
    "hook_success",
    "hook_system_message",
    "instructions",
    "invoked_skills",
    "mcp_resource",
    "nested_memory",
    "opened_file_in_ide",
    "pdf_reference",
    "plan_file_reference",
    "relevant_memories",
    "session_context",
    "task_status",
];

/// Reports an attachment other than a queued message.
pub(super) fn report(attachment: &Attachment<'_>, raw: Raw<'_>, sink: &mut Sink<'_>) {
    let kind = &*attachment.kind;
    if raw.json().contains(SEED_MARK) && report_seeds(attachment, sink) {
        return;
    }
    if matches!(kind, "selected_lines_in_ide" | "selected_lines_in_diff") {
        let file = [raw.field("filename"), raw.field("filePath")].map(Raw::display).concat();
        let text = format!("Selected in {file}:\n{}", attachment.content.display());
        sink.context(&text, Class::Context("editor's selection", Role::Attached));
    } else if let Some(known) = BOOKKEEPING.iter().find(|known| **known == kind) {
        sink.context(raw.json(), Class::Boilerplate(known));
    } else if let Some(known) = CONTEXT.iter().find(|known| **known == kind) {
        sink.record(raw.json(), Class::Context(known, Role::Background));
    } else {
        sink.unknown_record(&format!("attachment/{kind}"), raw.json());
    }
}

/// Reports the seeds that reached the model, if any. A hook's `stdout` is more than the model got.
fn report_seeds(attachment: &Attachment<'_>, sink: &mut Sink<'_>) -> bool {
    let file = attachment.content.field("file").field("content");
    let sent = [attachment.content, attachment.system_prompt, file];
    let blocks: Vec<Block<'_>> =
        sent.into_iter().flat_map(|content| content.or_default::<Parts<_>>().0).collect();
    let has_seed = blocks.iter().any(|block| block.text.contains(SEED_MARK));
    for block in blocks.iter().filter(|_| has_seed) {
        let class = match attachment.system_prompt.is_present() {
            true if !block.text.contains(SEED_MARK) => Class::Boilerplate("prompt_snapshot"),
            _ => Class::Context("hook_additional_context", Role::Background),
        };
        sink.context(&block.text, class);
    }
    has_seed
}
