//! Cline, as a source.

mod extension;
mod find;
mod read;
mod speech;
mod tools;

use crate::{Engine, Spec, Transcripts};

const SPEC: Spec = Spec {
    programs: &["cline"],
    rule_files: &[".clinerules", "AGENTS.md"],
    tested_version: Some("3.0.76"),
    ..Spec::new("cline", "Cline")
};

pub(crate) struct Cline;

impl Engine for Cline {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    fn transcripts(&self) -> Option<&dyn Transcripts> {
        Some(self)
    }
}
