//! Putting noloss into an engine's settings, taking it out again, and inspecting it there.

mod edit;
mod exclude;
pub(crate) mod hooks;
mod invocation;
pub(crate) mod json;
pub(crate) mod plugin;
pub(crate) mod server;

use std::fmt;
use std::path::{Path, PathBuf};

use noloss_platform::find_program;
use serde::Serialize;

use crate::{EngineRef, Environment, Hooks};
pub(crate) use edit::read;
pub use edit::{Edit, SetupError};
pub use invocation::Invocation;

/// Whose settings are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// The user's own for one project, which are not committed. For an engine that has no such
    /// settings, the same as `Project`.
    Local,
    /// One project's, which its team can share.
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

/// The git repository that a project is in.
#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of its main worktree.
    pub main_top: PathBuf,
    /// The project's root in that worktree.
    pub main_project: PathBuf,
    /// The `.git` folder that all its worktrees share.
    pub git_folder: PathBuf,
}

/// One engine's settings in one scope. Nothing is written until an [`Edit`] is applied.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Setup<'a> {
    /// Whose settings.
    pub scope: Scope,
    /// The project's root.
    pub project: &'a Path,
    /// Its repository, if it has one.
    pub repository: Option<&'a Repository>,
    /// The environment that the engine runs in.
    pub environment: &'a Environment,
    engine: &'a EngineRef,
    hooks: &'a dyn Hooks,
}

/// What is wrong with a settings file, such as "its `hooks` is not an object".
pub type SettingsProblem = String;

/// An addition as one settings file holds it. A file that is absent has the empty text.
pub trait SettingsEntry {
    /// The file.
    fn path(&self) -> &Path;
    /// What it consists of, for a person to read.
    fn entries(&self, noloss: &Invocation) -> Vec<String>;
    /// How the text runs noloss, if it holds this addition.
    fn find(&self, text: &str) -> Result<Option<Invocation>, SettingsProblem>;
    /// The text with this addition. If it is already there and current, the same text.
    fn put(&self, text: &str, noloss: &Invocation) -> Result<String, SettingsProblem>;
    /// The text without it.
    fn remove(&self, text: &str) -> Result<String, SettingsProblem>;
}

impl Scope {
    /// Every scope.
    pub const ALL: &[Self] = &[Self::Local, Self::Project, Self::User];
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
        engine: &'a EngineRef,
        scope: Scope,
        project: &'a Path,
        environment: &'a Environment,
    ) -> Result<Self, SetupError> {
        let hooks = engine.hooks().ok_or_else(|| SetupError::Unsupported(engine.clone()))?;
        let scope = if scope == Scope::Local && !hooks.has_local_settings() {
            Scope::Project
        } else {
            scope
        };
        Ok(Self { scope, project, repository: None, environment, engine, hooks })
    }

    /// Says which repository the project is in.
    pub fn in_repository(self, repository: Option<&'a Repository>) -> Self {
        Self { repository, ..self }
    }

    /// The edits that put these additions in. There are none if they are in already.
    pub fn install(
        &self,
        additions: &[Addition],
        noloss: &Invocation,
    ) -> Result<Vec<Edit>, SetupError> {
        let edits = self.edits(additions, |entry, text| {
            Ok((entry.put(text, noloss)?, entry.entries(noloss)))
        })?;
        self.finished(edits, additions.contains(&Addition::Hooks))
    }

    /// The edits that take every addition out.
    pub fn uninstall(&self) -> Result<Vec<Edit>, SetupError> {
        let edits = self.edits(Addition::ALL, |entry, text| match entry.find(text)? {
            Some(noloss) => Ok((entry.remove(text)?, entry.entries(&noloss))),
            None => Ok((text.to_owned(), Vec::new())),
        })?;
        self.finished(edits, false)
    }

    /// The state of an addition, if it is there.
    pub fn inspect(&self, addition: Addition) -> Result<Option<Installed>, SetupError> {
        let Some(entry) = self.hooks.settings(self, addition)? else { return Ok(None) };
        let (path, text) = (entry.path(), read(entry.path())?);
        let Some(noloss) = entry.find(&text).map_err(SetupError::malformed(path))? else {
            return Ok(None);
        };
        Ok(Some(Installed {
            addition,
            scope: self.scope,
            path: path.to_owned(),
            current: entry.put(&text, &noloss).map_err(SetupError::malformed(path))? == text,
            runnable: noloss.needs_shell()
                || find_program(&noloss.program, self.project, self.environment).is_some(),
            program: noloss.program,
        }))
    }

    /// What the user has yet to allow before the engine runs the installed hooks in this project.
    pub fn pending_approvals(&self) -> Result<Vec<String>, SetupError> {
        self.hooks.pending_approvals(self)
    }

    /// Whether an engine that starts in `folder` would read neither these hooks nor the user's.
    pub fn misses(&self, folder: &Path) -> bool {
        let user = Self { scope: Scope::User, ..*self };
        !self.hooks.reads_parent_folders()
            && self.scope == Scope::Project
            && folder != self.project
            && !user.inspect(Addition::Hooks).is_ok_and(|hooks| hooks.is_some())
    }

    /// The command of noloss that this engine's hook runs, with further flags.
    pub fn hook_command(&self, flags: &str) -> String {
        format!("hook --engine {} {flags}", self.engine).trim_end().to_owned()
    }

    /// The scope's folder of settings: `in_project`, or the engine's own.
    pub(crate) fn folder(
        &self,
        in_project: &str,
        own: impl Fn(&Environment) -> Option<PathBuf>,
    ) -> Result<PathBuf, SetupError> {
        match self.scope {
            Scope::Local | Scope::Project => Ok(self.project.join(in_project)),
            Scope::User => own(self.environment).ok_or(SetupError::NoHome),
        }
    }

    /// One edit for each file that changes. Every file is read before any is written.
    fn edits(
        &self,
        additions: &[Addition],
        change: impl Fn(&dyn SettingsEntry, &str) -> Result<(String, Vec<String>), SettingsProblem>,
    ) -> Result<Vec<Edit>, SetupError> {
        let mut edits: Vec<Edit> = Vec::new();
        for &addition in additions {
            let Some(entry) = self.hooks.settings(self, addition)? else { continue };
            let same_file = edits.pop_if(|edit| edit.path == entry.path());
            let mut edit = same_file.map_or_else(|| Edit::of(entry.path(), self.scope), Ok)?;
            let (text, entries) =
                change(&*entry, &edit.after).map_err(SetupError::malformed(entry.path()))?;
            if text != edit.after {
                edit.after = text;
                edit.entries.extend(entries);
            }
            edits.extend((!edit.entries.is_empty()).then_some(edit));
        }
        Ok(edits)
    }

    /// Adds the edit that keeps personal hooks out of git, and checks that every file can be written.
    fn finished(&self, mut edits: Vec<Edit>, has_hooks: bool) -> Result<Vec<Edit>, SetupError> {
        if let Some(repository) = self.repository.filter(|_| self.scope == Scope::Local)
            && let Some(hooks) = self.hooks.settings(self, Addition::Hooks)?
            && let Some(exclusion) = exclude::Exclusion::of(repository, hooks.path())?
        {
            let (exists, edit) =
                (hooks.path().exists(), edits.iter().find(|it| it.path == hooks.path()));
            let stays = edit.map_or(exists, |edit| !edit.removes_file());
            edits.extend(if has_hooks { exclusion.add(!exists) } else { exclusion.remove(stays) });
        }
        edits.iter().try_for_each(Edit::check_writable)?;
        Ok(edits)
    }
}
