//! Cursor's editor and its `agent` command, as a source.
//!
//! A conversation may be in two of three stores. The editor's database is read if it has the
//! conversation. Otherwise the transcript is, with the tools' results from the command's chat store.

mod chat;
mod editor;
mod find;
mod message;
mod read;
mod slug;
mod speech;
mod tools;

use crate::{Engine, Spec, Transcripts};

const SPEC: Spec = Spec {
    aliases: &["cursor-agent"],
    programs: &["cursor-agent", "cursor"],
    rule_files: &[".cursorrules", "AGENTS.md"],
    ..Spec::new("cursor", "Cursor")
};

pub(crate) struct CursorAgent;

impl Engine for CursorAgent {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    fn transcripts(&self) -> Option<&dyn Transcripts> {
        Some(self)
    }
}
