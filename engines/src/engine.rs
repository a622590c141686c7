//! What an engine is to noloss.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use noloss_platform::{Environment, find_program};
use serde::{Serialize, Serializer};

use crate::{Hooks, Launcher, Model, Transcripts};

/// A coding agent, or any other source or target of conversations.
///
/// Each ability is optional: an engine that can only be read has [`Transcripts`] alone. Add one to
/// a [`Registry`](crate::Registry) to have noloss use it.
pub trait Engine: Send + Sync + 'static {
    /// Its names, and the facts that need no code.
    fn spec(&self) -> &Spec;

    /// How its conversations are found and read.
    fn transcripts(&self) -> Option<&dyn Transcripts> {
        None
    }

    /// How it is started or resumed with a seed.
    fn launcher(&self) -> Option<&dyn Launcher> {
        None
    }

    /// How noloss is installed in it, and called by it.
    fn hooks(&self) -> Option<&dyn Hooks> {
        None
    }

    /// How it is asked one question, as a writer, extractor or judge.
    fn model(&self) -> Option<&dyn Model> {
        None
    }
}

/// An engine's names and facts. Write one as `Spec { programs, ..Spec::new(id, title) }`, so that
/// it still compiles when a field is added.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// Its name on the command line and in stored events: one lower-case word that never changes.
    pub id: &'static str,
    /// The name that its makers give it.
    pub title: &'static str,
    /// Other names that a user may type for it.
    pub aliases: &'static [&'static str],
    /// The names of its program. The first that is on `PATH` is used.
    pub programs: &'static [&'static str],
    /// The command that installs it.
    pub install_command: Option<&'static str>,
    /// The variable that holds the conversation's id, for commands that it runs.
    pub session_variable: Option<&'static str>,
    /// Other variables that it sets for commands that it runs.
    pub shell_variables: &'static [&'static str],
    /// Words, one of which is in the name that it gives an MCP server.
    pub mcp_clients: &'static [&'static str],
    /// The key of an MCP call's `_meta` that holds the conversation's id.
    pub mcp_session_key: Option<&'static str>,
    /// The files in which it reads a project's standing instructions, relative to the project.
    pub rule_files: &'static [&'static str],
    /// The newest version that noloss was run against.
    pub tested_version: Option<&'static str>,
}

impl Spec {
    /// An engine with these names, and no other facts.
    pub const fn new(id: &'static str, title: &'static str) -> Self {
        Self {
            id,
            title,
            aliases: &[],
            programs: &[],
            install_command: None,
            session_variable: None,
            shell_variables: &[],
            mcp_clients: &[],
            mcp_session_key: None,
            rule_files: &[],
            tested_version: None,
        }
    }

    /// The program that a shell in `dir` would run for this engine.
    pub fn program(&self, dir: &Path, environment: &Environment) -> Option<PathBuf> {
        self.programs.iter().find_map(|name| find_program(name, dir, environment))
    }

    /// The name to show when its program is missing.
    pub(crate) fn program_name(&self) -> &'static str {
        self.programs.first().copied().unwrap_or(self.id)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.id].into_iter().chain(self.aliases.iter().copied())
    }
}

/// A shared handle to an [`Engine`]. It is compared, shown and serialised as the engine's id.
#[derive(Clone)]
pub struct EngineRef(Arc<dyn Engine>);

impl EngineRef {
    /// Its [`Spec::id`].
    pub fn name(&self) -> &'static str {
        self.spec().id
    }

    /// Its [`Spec::title`].
    pub fn title(&self) -> &'static str {
        self.spec().title
    }

    /// Whether its program is on `PATH`.
    pub fn is_installed(&self, environment: &Environment) -> bool {
        self.spec().program(Path::new("."), environment).is_some()
    }
}

impl<E: Engine> From<E> for EngineRef {
    fn from(engine: E) -> Self {
        Self(Arc::new(engine))
    }
}

impl Deref for EngineRef {
    type Target = dyn Engine;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for EngineRef {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for EngineRef {}

impl Hash for EngineRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Display for EngineRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for EngineRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for EngineRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
