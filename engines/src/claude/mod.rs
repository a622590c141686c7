//! Claude Code.

mod ask;
mod find;
mod hook;
mod launch;
mod read;
mod setup;
mod speech;
mod spend;
mod tools;
mod wire;

use std::path::Path;

use crate::reading::files::Folder;
use crate::reading::log;
use crate::reading::sink::Sink;
use crate::{
    Conversation, Cursor, Engine, Environment, Hooks, Launcher, Model, ReadError, Spec, Transcripts,
};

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

impl Transcripts for Claude {
    fn find(
        &self,
        environment: &Environment,
        folder: &Folder,
    ) -> Result<Vec<Conversation>, ReadError> {
        find::in_folder(environment, folder)
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        find::by_session(environment, session)
    }

    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        find::describe(path)
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        log::read::<read::Reader>(cursor, sink)
    }
}
