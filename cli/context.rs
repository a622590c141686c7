//! What every command starts from: the project, its settings and its ledger, each opened on first use.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use noloss_engines::{Access, Caller, Environment, Interrupt};
use noloss_handoff::wording::count;
use noloss_ledger::{By, Ledger};
use tempfile::NamedTempFile;

use crate::args::Global;
use crate::attend::catch_signals;
use crate::error::{Failure, Result};
use crate::output::Output;
use crate::project::Project;
use crate::settings::{self, Settings};

pub(crate) struct Context<'a> {
    pub(crate) global: Global,
    pub(crate) out: &'a Output,
    pub(crate) environment: Environment,
    /// The process's own folder.
    pub(crate) here: PathBuf,
    pub(crate) project: Project,
    settings: OnceCell<Settings>,
    ledger: OnceCell<Ledger>,
    /// Stands in for a ledger that doesn't exist yet, so that looking creates nothing.
    empty: OnceCell<Ledger>,
    interrupt: OnceCell<Interrupt>,
    stdin: OnceCell<NamedTempFile>,
}

/// No file's name has any of these.
const SERVER_SIGNS: [&str; 5] = ["://", "postgres:", "postgresql:", "dbname=", "password="];

/// What `--db` names.
pub(crate) enum Place<'a> {
    File(PathBuf),
    Postgres(&'a str),
}

impl<'a> Context<'a> {
    pub(crate) fn new(global: Global, out: &'a Output) -> Result<Self> {
        let here = std::env::current_dir();
        let here = here.map_err(|error| {
            Failure::new(
                "io",
                format!("the current folder can't be read ({error}); change to another"),
            )
        })?;
        if here.to_str().is_none() {
            let cause = format!("the name of {} is not UTF-8", here.display());
            return Err(Failure::invalid(format!("{cause}; rename it, or work in another folder")));
        }
        Ok(Self::in_folder(global, out, here))
    }

    pub(crate) fn in_folder(mut global: Global, out: &'a Output, here: PathBuf) -> Self {
        // An empty variable counts as unset.
        global.db.take_if(|db| db.is_empty());
        global.thread.take_if(|thread| thread.is_empty());
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        Self {
            global,
            out,
            environment: std::env::vars_os().collect(),
            project: Project::around(&here, home.as_deref()),
            here,
            settings: OnceCell::new(),
            ledger: OnceCell::new(),
            empty: OnceCell::new(),
            interrupt: OnceCell::new(),
            stdin: OnceCell::new(),
        }
    }

    pub(crate) fn settings(&self) -> Result<&Settings> {
        once(&self.settings, || Settings::of(&self.project.root))
    }

    /// The ledger, made if need be.
    pub(crate) fn ledger(&self) -> Result<&Ledger> {
        once(&self.ledger, || self.open(self.global.db.as_deref()))
    }

    /// The ledger, for a command that only looks.
    pub(crate) fn ledger_if_any(&self) -> Result<&Ledger> {
        match self.place(self.global.db.as_deref()) {
            Place::File(path) if holds_nothing(&path) => self.empty_ledger(),
            _ => self.ledger(),
        }
    }

    /// The ledger, for a command whose verdict on a mistyped `--db` would mislead.
    pub(crate) fn named_ledger(&self) -> Result<&Ledger> {
        match self.place(self.global.db.as_deref()) {
            Place::File(path) if self.global.db.is_some() && !path.exists() => {
                let cause = format!("there is no ledger at {}", path.display());
                Err(Failure::new("unreadable_file", format!("{cause}; check --db or NOLOSS_DB")))
            }
            _ => self.ledger_if_any(),
        }
    }

    /// Says so if a command found nothing because `--db` names nothing.
    pub(crate) fn report_absent_ledger(&self) {
        if let Place::File(path) = self.place(self.global.db.as_deref())
            && self.global.db.is_some()
            && self.empty.get().is_some()
            && !path.exists()
        {
            self.out.remark(format!("There is no ledger at {} yet.", path.display()));
        }
    }

    pub(crate) fn empty_ledger(&self) -> Result<&Ledger> {
        once(&self.empty, || Ok(Ledger::in_memory()?))
    }

    /// Opens the ledger that `db` names, as `--db` would, or the project's own.
    pub(crate) fn open(&self, db: Option<&str>) -> Result<Ledger> {
        let settings = self.settings()?;
        let ledger = match self.place(db) {
            Place::File(path) => {
                match (db, path.parent()) {
                    (Some(_), Some(parent)) => {
                        std::fs::create_dir_all(parent).map_err(Failure::writing(parent))?
                    }
                    _ => _ = self.project.made_folder()?,
                }
                Ledger::open(path)?
            }
            Place::Postgres(url) => {
                let named = self.environment.text("NOLOSS_PROJECT").or(settings.project.as_deref());
                let project =
                    named.map_or_else(|| self.project.stored_id(), |name| Ok(name.to_owned()))?;
                Ledger::connect(
                    url,
                    |name| self.environment.text(name).map(str::to_owned),
                    &project,
                )?
            }
        };
        Ok(ledger.allowing(settings.redaction.allow.clone()))
    }

    pub(crate) fn place<'d>(&self, db: Option<&'d str>) -> Place<'d> {
        match db {
            // Whatever else is meant for a server is refused there, without showing its password.
            Some(url) if SERVER_SIGNS.iter().any(|sign| url.contains(sign)) => Place::Postgres(url),
            Some(path) => Place::File(self.here.join(path)),
            None => Place::File(self.project.folder.join("ledger.db")),
        }
    }

    /// Refuses a file that is to be written, if it is the ledger itself.
    pub(crate) fn spare_ledger(&self, path: &Path) -> Result<()> {
        match (self.place(self.global.db.as_deref()), path.canonicalize()) {
            (Place::File(db), Ok(real)) if db.canonicalize().is_ok_and(|db| db == real) => Err(
                Failure::invalid(format!("{} is the ledger; name another file", path.display())),
            ),
            _ => Ok(()),
        }
    }

    /// What an engine that we start runs with: its noloss commands find this ledger, and its own thread.
    pub(crate) fn successor_environment(&self) -> Environment {
        let db = self.global.db.as_deref().map(|db| match self.place(Some(db)) {
            Place::File(path) => path.into_os_string(),
            Place::Postgres(url) => url.into(),
        });
        let inherited = self.environment.vars().filter(|(name, _)| *name != "NOLOSS_THREAD");
        inherited.chain(db.as_deref().map(|db| ("NOLOSS_DB".as_ref(), db))).collect()
    }

    /// Where what belongs to the user, not to a project, is kept.
    pub(crate) fn user_folder(&self) -> Result<PathBuf> {
        Ok(noloss_platform::data_folder(&self.environment)
            .ok_or_else(|| Failure::invalid("HOME is not set; set it, or XDG_DATA_HOME"))?
            .join("noloss"))
    }

    /// The engine from whose shell we are called.
    pub(crate) fn caller(&self) -> Option<Caller> {
        crate::engines::ENGINES.caller(&self.environment)
    }

    /// Whose words a command's are, unless it says.
    pub(crate) fn speaker(&self) -> By {
        if self.caller().is_some() { By::Agent } else { By::User }
    }

    /// The login name of the person who is to do `what`. An engine's shell is refused.
    pub(crate) fn person(&self, what: &str) -> Result<String> {
        if let Some(Caller { engine, .. }) = self.caller() {
            let message = format!(
                "only a person can {what}, and this is {}'s shell; run it in a terminal of your own",
                engine.title()
            );
            return Err(Failure::new("users_own", message));
        }
        Ok(noloss_platform::user_name(&self.environment))
    }

    /// How models are reached. From here on, a signal ends a running model before it ends us.
    pub(crate) fn access(&self, timeout: Option<Duration>) -> Result<Access> {
        let (settings, variable) =
            (self.settings()?, |name: &str| self.environment.text(name).map(str::to_owned));
        let mut access = Access::new(self.environment.clone(), self.here.clone());
        access.timeout = timeout
            .or(settings.handoff.writer_timeout.map(Duration::from_secs))
            .unwrap_or(access.timeout);
        access.http_model = variable("NOLOSS_MODEL").or_else(|| settings.endpoint.model.clone());
        access.http_key = variable("NOLOSS_API_KEY").or_else(|| {
            variable(self.trusted_or_skipped("endpoint.key_env", &settings.endpoint.key_env)?)
        });
        access.interrupt = self.interrupt()?.clone();
        Ok(access)
    }

    /// The flags that a signal to end this process sets and obeys.
    pub(crate) fn interrupt(&self) -> Result<&Interrupt> {
        once(&self.interrupt, catch_signals)
    }

    /// Stdin as a private file that lasts as long as the command, for readers that seek.
    pub(crate) fn spooled_stdin(&self) -> Result<PathBuf> {
        let spool = || {
            let mut file = NamedTempFile::with_prefix("stdin-")?;
            std::io::copy(&mut std::io::stdin().lock(), &mut file).map(|_| file)
        };
        Ok(once(&self.stdin, || spool().map_err(Failure::writing(&std::env::temp_dir())))?
            .path()
            .to_owned())
    }

    /// A path as the user would type it from here.
    pub(crate) fn shown(&self, path: &Path) -> String {
        crate::output::safe(&path.strip_prefix(&self.here).unwrap_or(path).display().to_string())
    }

    /// `noloss`, as the user must type it to reach this ledger again.
    pub(crate) fn program(&self) -> String {
        let flag =
            self.global.db.as_deref().filter(|db| Some(*db) != self.environment.text("NOLOSS_DB"));
        let db = flag.map(|db| match self.place(flag) {
            Place::File(_) => shlex::try_quote(db).unwrap_or_default(),
            // It may hold a password.
            Place::Postgres(_) => "URL".into(),
        });
        db.map_or_else(
            || "noloss".to_owned(),
            |db| crate::output::safe(&format!("noloss --db {db}")),
        )
    }

    pub(crate) fn secrets_redacted(&self) -> u64 {
        self.ledger.get().map_or(0, Ledger::secrets_redacted)
    }

    pub(crate) fn report_redactions(&self) {
        if let redacted @ 1.. = self.secrets_redacted() {
            let remedy = format!(
                "To keep a string that is no secret, list it under `[redaction] allow` in {}.",
                settings::FILE
            );
            self.out.remark(format!("Redacted {}. {remedy}", count(redacted, "secret")));
        }
    }
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

fn holds_nothing(path: &Path) -> bool {
    !path.exists() || path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
}
