//! What every engine must do. An engine joins by adding its [`Fixtures`] to [`all`].
//!
//! That no word of the user's is lost on the way to a seed needs a ledger, so that property is in
//! the handoff crate's tests, under `conservation`.

mod fixtures;
mod installing;
mod launching;
mod reading;

use std::path::PathBuf;

use noloss_engines::{EngineRef, Registry};

use crate::transcripts::Home;

/// The id of the conversation that fixtures write.
const SESSION: &str = "01900000-0000-7000-8000-000000000001";

struct Fixtures {
    engine: &'static str,
    /// Writes, where the engine would, a conversation in `CWD` in which the user typed these
    /// messages and each got an answer. A later call with more messages makes it grow.
    write: fn(&Home, typed: &[&str]) -> PathBuf,
    /// If the engine appends to one file: a transcript with every kind of record.
    log: Option<fn() -> String>,
    /// The start of a stand-in for its program: shell code that answers whatever a launch asks it first.
    helper_commands: &'static str,
}

/// Each engine with its fixtures.
fn all() -> Vec<(EngineRef, Fixtures)> {
    let fixtures =
        Vec::from_iter(fixtures::ALL.into_iter().map(|it| (crate::engine(it.engine), it)));
    let covered: Vec<_> = fixtures.iter().map(|(engine, _)| engine).collect();
    // A snapshot has no id or place, so nothing here applies to it.
    let builtin = Registry::builtin();
    let engines = Vec::from_iter(builtin.iter().filter(|engine| engine.has_ids()));
    assert_eq!(covered, engines, "every engine needs fixtures");
    fixtures
}

#[test]
fn no_two_engines_share_a_name() {
    for (engine, _) in all() {
        assert!(engine.name().chars().all(|letter| letter.is_ascii_lowercase()), "{engine}");
        for name in engine.spec().aliases.iter().chain([&engine.name()]) {
            assert_eq!(crate::engine(name), engine);
        }
    }
}
