//! Antigravity's editor and its `agy` command, as a source.

mod find;
mod index;
mod read;
mod speech;
mod tools;

use crate::{Engine, Spec, Transcripts};

const SPEC: Spec = Spec {
    aliases: &["agy"],
    programs: &["agy", "antigravity"],
    rule_files: &["GEMINI.md", "AGENTS.md"],
    ..Spec::new("antigravity", "Antigravity")
};

pub(crate) struct Antigravity;

impl Engine for Antigravity {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    fn transcripts(&self) -> Option<&dyn Transcripts> {
        Some(self)
    }
}
