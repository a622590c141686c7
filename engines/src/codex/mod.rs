//! Codex CLI.

mod ask;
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

use std::path::{Path, PathBuf};

use crate::reading::files::Folder;
use crate::reading::sink::Sink;
use crate::{
    Conversation, Cursor, Engine, Environment, Hooks, Launcher, Model, ReadError, Spec, Transcripts,
};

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

impl Transcripts for Codex {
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

    /// Codex starts a new file at a rewind, and archives and compresses old ones.
    fn relocate(&self, session: &str, last_seen: &Path) -> Result<Option<PathBuf>, ReadError> {
        find::newest_beside(last_seen, session)
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        history::read(cursor, sink)
    }
}
