//! opencode 1 and 2, and what its forks share with it.

mod ask;
mod database;
mod export;
mod find;
mod history;
mod hook;
mod launch;
mod program;
mod prompt;
mod read;
mod session;
mod setup;
mod tools;
mod v1;
mod v2;

use std::path::Path;

use crate::{Engine, Hooks, Launcher, Model, Spec, Transcripts};

pub(crate) const OPENCODE: Variant = Variant {
    spec: Spec {
        aliases: &["opencode2"],
        programs: &["opencode", "opencode2"],
        install_command: Some("npm install -g opencode-ai"),
        session_variable: Some("OPENCODE_SESSION_ID"),
        shell_variables: &["OPENCODE", "OPENCODE_PID"],
        mcp_clients: &["opencode"],
        mcp_session_key: Some("ai.opencode/sessionID"),
        rule_files: &["AGENTS.md"],
        tested_version: Some("1.19.5 and 2.2.5"),
        ..Spec::new("opencode", "opencode")
    },
    wrote: |_, _| true,
    server: SharedServer::SinceVersion2,
    plan_exit: PlanExit::Approves,
    own_tables: &[],
};

/// opencode or a fork of it. A fork has its own id wherever opencode has `opencode`: in the names
/// of its folders, files and environment variables.
#[derive(Clone, Copy)]
pub(crate) struct Variant {
    pub(crate) spec: Spec,
    /// Whether it wrote the session in this file that has this version, and not another variant.
    pub(crate) wrote: fn(&Path, &str) -> bool,
    pub(crate) server: SharedServer,
    pub(crate) plan_exit: PlanExit,
    /// The tables that only it has, and that hold nothing of the user's.
    pub(crate) own_tables: &'static [&'static str],
}

/// When a command joins a server that is already running, which ignores the command's settings and
/// outlives it.
#[derive(Clone, Copy)]
pub(crate) enum SharedServer {
    /// In version 2, unless it is given `--standalone`.
    SinceVersion2,
    /// Unless this variable is set.
    Unless(&'static str),
}

/// What it means that the tool `plan_exit` has completed.
#[derive(Clone, Copy)]
pub(crate) enum PlanExit {
    /// The user approved the plan.
    Approves,
    /// The user is asked next. The answer is a synthetic message: one of these, or what they typed.
    AsksUser { approval: &'static str, refusal: &'static str },
}

impl Variant {
    fn name(&self) -> &'static str {
        self.spec.id
    }

    /// The name of one of its environment variables, such as `OPENCODE_DB` for `DB`.
    fn variable(&self, suffix: &str) -> String {
        format!("{}_{suffix}", self.name().to_uppercase())
    }
}

impl Engine for Variant {
    fn spec(&self) -> &Spec {
        &self.spec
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
