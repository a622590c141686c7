//! Putting noloss into an engine's settings, taking it out again, and seeing how it stands there.

mod edit;
pub(crate) mod hooks;
mod invocation;
pub(crate) mod json;
pub(crate) mod server;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::{Engine, Environment, claude, codex, gemini, opencode, program};
pub(crate) use edit::read;
pub use edit::{Edit, SetupError};
pub use invocation::Invocation;

/// Whose settings are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// One project's.
    Project,
    /// The user's, for every project.
    User,
}

/// What noloss adds to an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Addition {
    /// The hooks, or the plugin that stands in for them.
    Hooks,
    /// The MCP server.
    Mcp,
}

/// An addition that is in an engine's settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Installed {
    /// Which.
    pub addition: Addition,
    /// In whose settings.
    pub scope: Scope,
    /// The file.
    pub path: PathBuf,
    /// The program that it runs.
    pub program: String,
    /// Whether that is there to be run.
    pub runnable: bool,
    /// Whether it is all that this version would install.
    pub current: bool,
}

/// One engine's settings in one scope. Nothing is written until an [`Edit`] is applied.
pub struct Setup<'a> {
    engine: Engine,
    pub(crate) scope: Scope,
    pub(crate) project: &'a Path,
    pub(crate) environment: &'a Environment,
}

/// What is wrong with a settings file.
pub(crate) type Flaw = String;

/// An addition as one file holds it. A file that is absent has the empty text.
pub(crate) trait Piece {
    fn path(&self) -> &Path;
    /// What it consists of, for a person.
    fn entries(&self, noloss: &Invocation) -> Vec<String>;
    fn find(&self, text: &str) -> Result<Option<Invocation>, Flaw>;
    fn put(&self, text: &str, noloss: &Invocation) -> Result<String, Flaw>;
    fn remove(&self, text: &str) -> Result<String, Flaw>;
}

/// Where an engine takes each addition.
pub(crate) struct Layout {
    pub(crate) hooks: Box<dyn Piece>,
    pub(crate) server: Box<dyn Piece>,
}

impl Scope {
    /// Every scope.
    pub const ALL: &[Self] = &[Self::Project, Self::User];
}

impl Addition {
    /// Every addition.
    pub const ALL: &[Self] = &[Self::Hooks, Self::Mcp];
}

impl fmt::Display for Addition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Hooks { "hooks" } else { "MCP server" })
    }
}

impl<'a> Setup<'a> {
    /// The settings of `engine` for the project whose root is `project`, or for the user.
    pub fn new(
        engine: Engine,
        scope: Scope,
        project: &'a Path,
        environment: &'a Environment,
    ) -> Self {
        Self { engine, scope, project, environment }
    }

    /// The edits that put these additions in. There are none if they are in already.
    pub fn install(
        &self,
        additions: &[Addition],
        noloss: &Invocation,
    ) -> Result<Vec<Edit>, SetupError> {
        self.edits(additions, |piece, text| Ok((piece.put(text, noloss)?, piece.entries(noloss))))
    }

    /// The edits that take every addition out.
    pub fn uninstall(&self) -> Result<Vec<Edit>, SetupError> {
        self.edits(Addition::ALL, |piece, text| match piece.find(text)? {
            Some(noloss) => Ok((piece.remove(text)?, piece.entries(&noloss))),
            None => Ok((text.to_owned(), Vec::new())),
        })
    }

    /// How an addition stands, if it is there.
    pub fn inspect(&self, addition: Addition) -> Result<Option<Installed>, SetupError> {
        let piece = self.piece(addition)?;
        let (path, text) = (piece.path(), read(piece.path())?);
        let Some(noloss) = piece.find(&text).map_err(SetupError::flawed(path))? else {
            return Ok(None);
        };
        Ok(Some(Installed {
            addition,
            scope: self.scope,
            path: path.to_owned(),
            current: piece.put(&text, &noloss).map_err(SetupError::flawed(path))? == text,
            runnable: program::find(&noloss.program, self.project, self.environment).is_some(),
            program: noloss.program,
        }))
    }

    /// What the user has yet to allow before the engine runs the installed hooks in this project.
    /// Trust is the user's to give, so noloss never writes it.
    pub fn withheld(&self) -> Result<Vec<String>, SetupError> {
        match self.engine {
            Engine::Claude => claude::setup::withheld(self),
            Engine::Codex => codex::setup::withheld(self),
            Engine::Gemini => gemini::setup::withheld(self),
            Engine::Opencode => Ok(Vec::new()),
        }
    }

    /// What to do if these settings would not be read by an engine that starts in `folder`.
    pub fn out_of_reach(&self, folder: &Path) -> Option<String> {
        let reads_own_folder_only = matches!(self.engine, Engine::Claude | Engine::Gemini);
        let user = Self { scope: Scope::User, ..*self };
        let is_covered = || user.inspect(Addition::Hooks).is_ok_and(|hooks| hooks.is_some());
        (reads_own_folder_only && self.scope == Scope::Project && folder != self.project)
            .then(|| {
                format!(
                    "{} reads the project's settings only if it starts in {}; start it there, or run `noloss install {} --user`",
                    self.engine.title(),
                    self.project.display(),
                    self.engine
                )
            })
            .filter(|_| !is_covered())
    }

    /// The engine's program, if it is on `PATH`.
    pub fn engine_program(&self) -> Option<PathBuf> {
        program::find(self.engine.name(), self.project, self.environment)
    }

    /// The scope's folder of settings: `in_project`, or the engine's own.
    pub(crate) fn folder(
        &self,
        in_project: &str,
        own: fn(&Environment) -> Option<PathBuf>,
    ) -> Result<PathBuf, SetupError> {
        match self.scope {
            Scope::Project => Ok(self.project.join(in_project)),
            Scope::User => own(self.environment).ok_or(SetupError::NoHome),
        }
    }

    fn piece(&self, addition: Addition) -> Result<Box<dyn Piece>, SetupError> {
        let Layout { hooks, server } = match self.engine {
            Engine::Claude => claude::setup::layout(self),
            Engine::Codex => codex::setup::layout(self),
            Engine::Gemini => gemini::setup::layout(self),
            Engine::Opencode => opencode::setup::layout(self),
        }?;
        Ok(if addition == Addition::Hooks { hooks } else { server })
    }

    /// One edit for each file that changes. Every file is read before any is written.
    fn edits(
        &self,
        additions: &[Addition],
        change: impl Fn(&dyn Piece, &str) -> Result<(String, Vec<String>), Flaw>,
    ) -> Result<Vec<Edit>, SetupError> {
        let mut edits: Vec<Edit> = Vec::new();
        for &addition in additions {
            let piece = self.piece(addition)?;
            let same_file = edits.pop_if(|edit| edit.path == piece.path());
            let mut edit = same_file.map_or_else(|| Edit::of(piece.path(), self.scope), Ok)?;
            let (text, entries) =
                change(&*piece, &edit.after).map_err(SetupError::flawed(piece.path()))?;
            if text != edit.after {
                edit.after = text;
                edit.entries.extend(entries);
            }
            edits.extend((!edit.entries.is_empty()).then_some(edit));
        }
        edits.iter().try_for_each(Edit::check_writable)?;
        Ok(edits)
    }
}
