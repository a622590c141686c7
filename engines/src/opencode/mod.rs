//! opencode.

mod ask;
mod database;
mod export;
mod find;
mod hook;
mod inline_settings;
mod launch;
mod read;
mod setup;
mod tools;
mod wire;

use std::path::Path;

use crate::SearchScope;
use crate::reading::sink::Sink;
use crate::{
    Conversation, Cursor, Engine, Environment, Hooks, Launcher, Model, ReadError, Spec, Transcripts,
};

pub(crate) struct Opencode;

const SPEC: Spec = Spec {
    programs: &["opencode"],
    install_command: Some("npm install -g opencode-ai"),
    shell_variables: &["OPENCODE", "OPENCODE_PID"],
    mcp_clients: &["opencode"],
    rule_files: &["AGENTS.md"],
    tested_version: Some("1.19.5"),
    ..Spec::new("opencode", "opencode")
};

impl Engine for Opencode {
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

impl Transcripts for Opencode {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        find::in_folder(environment, scope)
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        find::by_session(environment, session)
    }

    fn recognise(
        &self,
        path: &Path,
        session: Option<&str>,
    ) -> Result<Option<Conversation>, ReadError> {
        if database::is_database(path) {
            return find::in_database(path, session).map(Some);
        }
        export::describe(path)
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        read::read(cursor, sink)
    }
}
