//! The entry point, and how one is opened.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use noloss_engines::{Caller, Engine, EngineRef, Environment, Interrupt, Registry};

use noloss_ledger::Clock;

use crate::error::{Error, Result};
use crate::folders::Folders;
use crate::frontend::{Frontend, Silent};
use crate::store::{Pool, Store};

/// A folder's settings, conversations and ledger, with one call for each thing that a user can do.
///
/// Opening one touches no file. Each call reads the settings anew and takes a connection of its
/// own, so a project can be kept for a long time and shared between threads. Calls block.
#[derive(Clone)]
pub struct Project {
    pub(crate) folders: Folders,
    pub(crate) environment: Environment,
    pub(crate) engines: Registry,
    pub(crate) frontend: Arc<dyn Frontend>,
    pub(crate) clock: Clock,
    /// The ledger as it was named, if it was.
    pub(crate) db: Option<String>,
    pub(crate) thread: Option<String>,
    /// The thread that listings keep to. `NOLOSS_THREAD` doesn't set it, since a variable that was
    /// exported long ago must not hide an ask.
    pub(crate) listed_thread: Option<String>,
    pub(crate) conversations_of: Option<PathBuf>,
    pub(crate) pool: Arc<Pool>,
    /// Set up on first use, if signals are ours to catch.
    pub(crate) interrupt: Option<Arc<OnceLock<Interrupt>>>,
}

/// Options for opening a [`Project`].
#[must_use]
pub struct Builder {
    folder: PathBuf,
    environment: Environment,
    engines: Registry,
    frontend: Arc<dyn Frontend>,
    clock: Clock,
    db: Option<String>,
    thread: Option<String>,
    conversations_of: Option<PathBuf>,
    catches_signals: bool,
}

impl Builder {
    /// The variables by which engines, the home folder and `NOLOSS_*` settings are found, and with
    /// which programs are started. It is empty unless given: the library never reads the process's.
    pub fn environment<K, V>(self, variables: impl IntoIterator<Item = (K, V)>) -> Self
    where
        K: Into<std::ffi::OsString>,
        V: Into<std::ffi::OsString>,
    {
        Self { environment: variables.into_iter().collect(), ..self }
    }

    /// Adds an engine to the built-in ones. It replaces one with the same id.
    pub fn engine(self, engine: impl Engine) -> Self {
        Self { engines: self.engines.with(engine), ..self }
    }

    /// The ledger: a SQLite file or a `postgres://` URL. By default it is `NOLOSS_DB`, else
    /// `.noloss/ledger.db` at the project's root.
    pub fn db(self, db: impl Into<String>) -> Self {
        Self { db: Some(db.into()), ..self }
    }

    /// The thread that every call is about. By default it is `NOLOSS_THREAD`, else the current one.
    /// Listings, which otherwise span all threads, keep to it too.
    pub fn thread(self, name: impl Into<String>) -> Self {
        Self { thread: Some(name.into()), ..self }
    }

    /// Looks for the conversations of this folder instead, which need not exist.
    pub fn conversations_of(self, folder: impl Into<PathBuf>) -> Self {
        Self { conversations_of: Some(folder.into()), ..self }
    }

    /// Where remarks, progress and questions go.
    pub fn frontend(self, frontend: Arc<dyn Frontend>) -> Self {
        Self { frontend, ..self }
    }

    /// Gives the time, instead of the system's clock.
    pub fn clock(self, now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Arc::new(now), ..self }
    }

    /// Has Ctrl-C end a running model before it ends this process. That installs signal handlers,
    /// which is for a program to decide. Launching an engine always does.
    pub fn catch_signals(self) -> Self {
        Self { catches_signals: true, ..self }
    }

    /// Finds the project's root.
    pub fn open(self) -> Result<Project> {
        let Self { folder, environment, engines, frontend, clock, .. } = self;
        let here = noloss_platform::real_path(&folder)
            .map_err(|cause| Error::Unreadable { name: folder.display().to_string(), cause })?;
        if here.to_str().is_none() {
            return Err(Error::FolderName(here));
        }
        // A script's unset variable arrives as an empty one.
        let given_or = |given: Option<String>, variable| {
            given
                .or_else(|| environment.text(variable).map(str::to_owned))
                .filter(|it| !it.is_empty())
        };
        Ok(Project {
            db: given_or(self.db, "NOLOSS_DB"),
            listed_thread: self.thread.clone().filter(|it| !it.is_empty()),
            thread: given_or(self.thread, "NOLOSS_THREAD"),
            conversations_of: self.conversations_of.map(|folder| here.join(folder)),
            folders: Folders::around(here, &environment),
            pool: Arc::default(),
            interrupt: self.catches_signals.then(Arc::default),
            environment,
            engines,
            frontend,
            clock,
        })
    }
}

impl Project {
    /// Starts to open the project that `folder` is in.
    pub fn builder(folder: impl Into<PathBuf>) -> Builder {
        Builder {
            folder: folder.into(),
            environment: Environment::default(),
            engines: Registry::builtin(),
            frontend: Arc::new(Silent),
            clock: Arc::new(Timestamp::now),
            db: None,
            thread: None,
            conversations_of: None,
            catches_signals: false,
        }
    }

    /// The same project, with every call about this thread. The two share their connections.
    pub fn in_thread(&self, name: impl Into<String>) -> Self {
        let thread = Some(name.into());
        Self { listed_thread: thread.clone(), thread, ..self.clone() }
    }

    /// Whether a listing includes what belongs to this thread.
    pub(crate) fn lists(&self, thread: &str) -> bool {
        self.listed_thread.as_ref().is_none_or(|listed| listed == thread)
    }

    /// The same options for a program that an engine runs wherever it works, such as a hook. In a
    /// folder that is no project, the ledger is kept with the user's data.
    pub(crate) fn as_guest_in(&self, folder: PathBuf) -> Result<Self> {
        let folders = Folders::around(folder, &self.environment).as_guest()?;
        Ok(Self { folders, pool: Arc::default(), frontend: Arc::new(Silent), ..self.clone() })
    }

    /// What a printed command must pass as `--db`, if it wouldn't find the ledger by itself.
    pub(crate) fn db_for_commands(&self) -> Option<String> {
        self.db.as_ref().map(|_| self.store().without_password())
    }

    /// The project's root: the nearest folder that has `noloss.toml`, `.noloss` or `.git`.
    pub fn root(&self) -> &Path {
        &self.folders.root
    }

    /// Whether the root has any of those, or is just the folder that it was opened from.
    pub fn has_root(&self) -> bool {
        self.folders.is_project
    }

    /// The folder that it was opened from, where relative paths start.
    pub fn folder(&self) -> &Path {
        &self.folders.here
    }

    /// Whose conversations are looked for.
    pub fn conversations_folder(&self) -> &Path {
        self.conversations_of.as_deref().unwrap_or(&self.folders.here)
    }

    /// The engines that it knows.
    pub fn engines(&self) -> &Registry {
        &self.engines
    }

    /// The environment that it was given.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The thread that was named, if one was.
    pub fn named_thread(&self) -> Option<&str> {
        self.thread.as_deref()
    }

    /// The ledger's file, unless it is on a server.
    pub fn ledger_file(&self) -> Option<PathBuf> {
        self.store().file().cloned()
    }

    /// The engine from whose shell the process was started.
    pub fn caller(&self) -> Option<Caller> {
        self.engines.caller(&self.environment)
    }

    /// How many secrets its calls have redacted so far.
    pub fn secrets_redacted(&self) -> u64 {
        self.pool.secrets_redacted()
    }

    /// The engine that has this id or alias.
    pub fn engine(&self, name: &str) -> Result<&EngineRef> {
        self.engines.get(name).ok_or_else(|| Error::UnknownEngine {
            name: name.to_owned(),
            nearest: self.nearest_engine(name),
        })
    }

    /// The engine whose name this may be a mistyping of.
    pub fn nearest_engine(&self, name: &str) -> Option<String> {
        self.engines.suggestion(name).map(|engine| engine.name().to_owned())
    }

    /// An engine's name as its makers write it; any other name as it is.
    pub fn engine_title(&self, name: &str) -> String {
        noloss_handoff::wording::engine_title(&self.engines, name)
    }

    pub(crate) fn store(&self) -> Store {
        Store::named(self.db.as_deref(), &self.folders)
    }

    pub(crate) fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// The login name of the person who is to take `action`. An engine's shell is refused.
    pub(crate) fn person(&self, action: &'static str) -> Result<String> {
        match self.caller() {
            Some(caller) => Err(Error::NotAPerson { action, engine: caller.engine.title().into() }),
            None => Ok(noloss_platform::user_name(&self.environment)),
        }
    }
}

const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Project>();
};
