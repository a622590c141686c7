//! Claude Code.

mod answers;
mod ask;
mod attachment;
mod failure;
mod find;
mod hook;
mod launch;
mod queue;
mod read;
mod setup;
mod speech;
mod spend;
mod tools;
mod wire;

use crate::{Engine, Hooks, Launcher, Model, Spec, Transcripts};

pub(crate) struct Claude;

const SPEC: Spec = Spec {
    aliases: &["claude-code"],
    programs: &["claude"],
    install_command: Some("npm install -g @anthropic-ai/claude-code"),
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    shell_variables: &["CLAUDECODE"],
    mcp_clients: &["claude"],
    rule_files: &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
    tested_version: Some("2.1.358"),
    ..Spec::new("claude", "Claude Code")
};

impl Engine for Claude {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    fn transcripts(&self) -> Option<&dyn Transcripts> {
        Some(self)
    }

    fn launcher(&self) -> Option<&dyn Launcher> {
        Some(self)
    }

    fn hooks(&self) -> Option<&dyn Hooks> {
        Some(self)
    }

    fn model(&self) -> Option<&dyn Model> {
        Some(self)
    }
}
