//! Codex CLI.

mod ask;
mod attachments;
mod envelope;
mod find;
mod history;
mod hook;
mod launch;
mod read;
mod script;
mod setup;
mod speech;
mod spend;
mod tools;
mod wire;

use crate::{Engine, Hooks, Launcher, Model, Spec, Transcripts};

pub(crate) struct Codex;

const SPEC: Spec = Spec {
    programs: &["codex"],
    install_command: Some("npm install -g @openai/codex"),
    session_variable: Some("CODEX_THREAD_ID"),
    shell_variables: &["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
    mcp_clients: &["codex"],
    mcp_session_key: Some("threadId"),
    rule_files: &["AGENTS.override.md", "AGENTS.md"],
    tested_version: Some("0.177.3"),
    ..Spec::new("codex", "Codex")
};

impl Engine for Codex {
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
