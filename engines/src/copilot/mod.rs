//! GitHub Copilot CLI.

mod answers;
mod ask;
mod find;
mod hook;
mod launch;
mod plan;
mod read;
mod speech;
mod tools;
mod wire;

use crate::{Engine, Hooks, Launcher, Model, Spec, Transcripts};

pub(crate) struct Copilot;

const SPEC: Spec = Spec {
    aliases: &["copilot-cli"],
    programs: &["copilot"],
    install_command: Some("npm install -g @github/copilot"),
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    shell_variables: &["COPILOT_CLI"],
    mcp_clients: &["copilot"],
    rule_files: &[".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"],
    tested_version: Some("1.0.102"),
    ..Spec::new("copilot", "GitHub Copilot CLI")
};

impl Engine for Copilot {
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
