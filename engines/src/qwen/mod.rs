//! Qwen Code, which began as a fork of Gemini CLI.

mod ask;
mod find;
mod hook;
mod launch;
mod read;
mod setup;
mod speech;
mod tools;
mod wire;

use crate::{Engine, Hooks, Launcher, Model, Spec, Transcripts};

pub(crate) struct Qwen;

const SPEC: Spec = Spec {
    aliases: &["qwen-code"],
    programs: &["qwen"],
    install_command: Some("npm install -g @qwen-code/qwen-code"),
    session_variable: Some("QWEN_CODE_SESSION_ID"),
    shell_variables: &["QWEN_CODE"],
    mcp_clients: &["qwen"],
    rule_files: &["QWEN.md", "AGENTS.md", ".qwen/QWEN.local.md"],
    tested_version: Some("0.24.4"),
    ..Spec::new("qwen", "Qwen Code")
};

impl Engine for Qwen {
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
