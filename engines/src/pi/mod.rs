//! pi.

mod ask;
mod find;
mod hook;
mod launch;
mod read;
mod speech;
mod tools;
mod tree;
mod wire;

use crate::{Engine, Hooks, Launcher, Model, Spec, Transcripts};

pub(crate) struct Pi;

const SPEC: Spec = Spec {
    programs: &["pi"],
    install_command: Some("npm install -g @earendil-works/pi-coding-agent"),
    session_variable: Some("PI_SESSION_ID"),
    shell_variables: &["PI_CODING_AGENT"],
    mcp_clients: &["pi"],
    rule_files: &["AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".pi/APPEND_SYSTEM.md"],
    tested_version: Some("1.11.0"),
    ..Spec::new("pi", "pi")
};

impl Engine for Pi {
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
