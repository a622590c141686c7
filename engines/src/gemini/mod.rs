//! Gemini CLI.

mod ask;
mod find;
mod hook;
mod launch;
mod prompts;
mod read;
mod setup;
mod speech;
mod tools;
mod wire;

use std::path::{Path, PathBuf};

use crate::reading::files::Folder;
use crate::reading::sink::Sink;
use crate::{
    Conversation, Cursor, Engine, Environment, Hooks, Launcher, Model, ReadError, Spec, Transcripts,
};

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

impl Transcripts for Gemini {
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

    /// Gemini CLI copies an older chat when it is resumed.
    fn relocate(&self, session: &str, last_seen: &Path) -> Result<Option<PathBuf>, ReadError> {
        find::newest_beside(last_seen, session)
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        read::read(cursor, sink)
    }
}
