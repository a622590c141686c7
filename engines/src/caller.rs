//! Which engine's shell, if any, noloss is called from.

use std::ffi::OsStr;

use crate::{Engine, Environment};

/// For each engine, the variable that holds its session's id, and others that only it sets.
const SIGNS: [(Engine, Option<&str>, &[&str]); 4] = [
    (Engine::Claude, Some("CLAUDE_CODE_SESSION_ID"), &["CLAUDECODE"]),
    (Engine::Codex, Some("CODEX_THREAD_ID"), &["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"]),
    (Engine::Gemini, Some("GEMINI_SESSION_ID"), &["GEMINI_CLI"]),
    (Engine::Opencode, None, &["OPENCODE", "OPENCODE_PID"]),
];

/// The engine that started this process.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Caller {
    /// The engine.
    pub engine: Engine,
    /// Its conversation, if it says.
    pub session: Option<String>,
}

/// The engine whose shell has this environment. Of several, one that names its session wins.
pub fn caller(environment: &Environment) -> Option<Caller> {
    let callers = SIGNS.iter().filter_map(|(engine, session, marks)| {
        let session = session.and_then(|name| environment.text(name)).map(str::to_owned);
        let is_marked = marks.iter().any(|mark| environment.get(mark).is_some());
        (is_marked || session.is_some()).then_some(Caller { engine: *engine, session })
    });
    callers.min_by_key(|caller| caller.session.is_none())
}

/// Whether an engine keeps its session's id in this variable.
pub(crate) fn holds_session(variable: &OsStr) -> bool {
    SIGNS.iter().any(|(_, session, _)| session.is_some_and(|name| variable == name))
}
