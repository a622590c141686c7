//! The engines that are known, and the questions that concern them all.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::{Conversation, EngineRef, Environment, ReadError};

/// A set of engines, in the order in which they were added. It is cheap to clone.
///
/// Where several could claim a file or a call, the one that was added last is asked first.
#[derive(Clone, Debug)]
pub struct Registry(Arc<Vec<EngineRef>>);

/// The engine that is running this command or making this MCP call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Caller {
    /// The engine.
    pub engine: EngineRef,
    /// The id of its conversation, if it says.
    pub session: Option<String>,
}

/// A name that no engine has.
#[derive(Debug, thiserror::Error)]
#[error("`{name}` is not an engine that noloss knows; {}use {known}", did_you_mean(.suggestion))]
pub struct UnknownEngine {
    name: String,
    suggestion: Option<&'static str>,
    known: String,
}

fn did_you_mean(suggestion: &Option<&str>) -> String {
    suggestion.map(|name| format!("did you mean `{name}`? If not, ")).unwrap_or_default()
}

impl Registry {
    /// No engines.
    pub fn empty() -> Self {
        Self(Arc::default())
    }

    /// Adds an engine, in place of any that has the same id.
    #[must_use]
    pub fn with(mut self, engine: impl Into<EngineRef>) -> Self {
        let (engine, engines) = (engine.into(), Arc::make_mut(&mut self.0));
        match engines.iter_mut().find(|known| **known == engine) {
            Some(known) => *known = engine,
            None => engines.push(engine),
        }
        self
    }

    /// Every engine.
    pub fn iter(&self) -> std::slice::Iter<'_, EngineRef> {
        self.0.iter()
    }

    /// The engine that has this id or alias, in any case.
    pub fn get(&self, name: &str) -> Option<&EngineRef> {
        let has_name =
            |engine: &&EngineRef| engine.spec().names().any(|it| it.eq_ignore_ascii_case(name));
        self.iter().rfind(has_name)
    }

    /// [`get`](Self::get), with an error that lists the engines and suggests the nearest.
    pub fn named(&self, name: &str) -> Result<&EngineRef, UnknownEngine> {
        self.get(name).ok_or_else(|| UnknownEngine {
            name: name.to_owned(),
            suggestion: self.suggestion(name).map(EngineRef::name),
            known: self.names(|_| true),
        })
    }

    /// The engine of whose name this looks like a misspelling: at most one slip in three letters.
    pub fn suggestion(&self, name: &str) -> Option<&EngineRef> {
        let name = name.to_lowercase();
        let slips = |known: &str| {
            let most = known.len() / 3;
            let is_near = known.len().abs_diff(name.len()) <= most;
            is_near.then(|| strsim::osa_distance(&name, known)).filter(|&slips| slips <= most)
        };
        let near =
            self.iter().filter_map(|it| Some((it.spec().names().filter_map(slips).min()?, it)));
        near.min_by_key(|(slips, _)| *slips).map(|(_, engine)| engine)
    }

    /// The ids of the engines that are `wanted`, as in `one, two or three`.
    pub fn names(&self, wanted: impl Fn(&EngineRef) -> bool) -> String {
        alternatives(self.iter().filter(|engine| wanted(engine)).map(EngineRef::name))
    }

    /// The conversation in a file, whose format is told by its content.
    ///
    /// `session` chooses among the conversations of a file that holds several.
    pub fn recognise(&self, path: &Path, session: Option<&str>) -> Result<Conversation, ReadError> {
        let file = path.metadata().map_err(ReadError::io(path))?;
        if !file.is_file() {
            return Err(ReadError::not_transcript(path, "it is not a regular file"));
        }
        for transcripts in self.iter().rev().filter_map(|engine| engine.transcripts()) {
            if let Some(conversation) = transcripts.recognise(path, session)? {
                return Ok(conversation);
            }
        }
        if file.len() == 0 {
            return Err(ReadError::not_transcript(path, "it is empty"));
        }
        let readable = self.iter().filter(|engine| engine.transcripts().is_some());
        let titles = alternatives(readable.map(EngineRef::title));
        Err(ReadError::not_transcript(path, format!("it has no message that {titles} wrote")))
    }

    /// The engine whose shell has this environment.
    ///
    /// Engines can run inside each other, and a fork sets its original's variables too. One that
    /// names its conversation wins, then the one with the most variables set.
    pub fn caller(&self, environment: &Environment) -> Option<Caller> {
        let callers = self.iter().filter_map(|engine| {
            let spec = engine.spec();
            let session = spec.session_variable.and_then(|name| environment.text(name));
            let set = spec.shell_variables.iter().filter_map(|name| environment.get(name)).count();
            (set > 0 || session.is_some()).then_some((engine, session, set))
        });
        let (engine, session, _) =
            callers.min_by_key(|(_, session, set)| (session.is_none(), Reverse(*set)))?;
        Some(Caller { engine: engine.clone(), session: session.map(str::to_owned) })
    }

    /// The engine behind an MCP call, from the client's name or else from the call's `_meta`.
    pub fn mcp_caller(&self, client: &str, meta: &Map<String, Value>) -> Option<Caller> {
        let client = client.to_lowercase();
        let session = |engine: &EngineRef| meta.get(engine.spec().mcp_session_key?)?.as_str();
        let named = self
            .iter()
            .rfind(|it| it.spec().mcp_clients.iter().any(|word| has_word(&client, word)));
        let engine = named.or_else(|| self.iter().find(|engine| session(engine).is_some()))?;
        Some(Caller { engine: engine.clone(), session: session(engine).map(str::to_owned) })
    }
}

/// Whether `word` stands in `name` with no letter on either side, since one may be as short as `pi`.
fn has_word(name: &str, word: &str) -> bool {
    name.match_indices(word).any(|(at, _)| {
        !name[..at].ends_with(char::is_alphabetic)
            && !name[at + word.len()..].starts_with(char::is_alphabetic)
    })
}

fn alternatives<'a>(words: impl Iterator<Item = &'a str>) -> String {
    match words.collect::<Vec<_>>().split_last() {
        None => "none".to_owned(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
    }
}
