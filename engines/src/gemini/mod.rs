//! Gemini CLI. The modules that are not private have parts which its forks kept.

mod ask;
mod background;
mod copies;
mod find;
pub(crate) mod hook;
pub(crate) mod launch;
mod prompts;
mod read;
pub(crate) mod setup;
pub(crate) mod speech;
mod tools;
pub(crate) mod wire;

use crate::{Engine, Hooks, Launcher, Model, Spec, Transcripts};

pub(crate) struct Gemini;

const SPEC: Spec = Spec {
    aliases: &["gemini-cli"],
    programs: &["gemini"],
    install_command: Some("npm install -g @google/gemini-cli"),
    session_variable: Some("GEMINI_SESSION_ID"),
    shell_variables: &["GEMINI_CLI"],
    mcp_clients: &["gemini"],
    rule_files: &["GEMINI.md"],
    tested_version: Some("0.72.0"),
    ..Spec::new("gemini", "Gemini CLI")
};

impl Engine for Gemini {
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
