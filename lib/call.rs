//! What one call on a project works with: the settings and the ledger, each opened on first use.

use std::cell::Cell;
use std::time::Duration;

use noloss_engines::{Access, Interrupt};
use noloss_ledger::Ledger;
use noloss_platform::defer_stop_signals;
use once_cell::unsync::OnceCell;

use crate::conversations::Search;
use crate::error::{Error, Result};
use crate::frontend::{Progress, Remark};
use crate::project::Project;
use crate::settings::{Guarded, Settings};
use crate::store::Store;
use crate::trust::Trustable;

pub(crate) struct Call<'a> {
    pub(crate) project: &'a Project,
    settings: OnceCell<Settings>,
    ledger: OnceCell<Ledger>,
    /// How many secrets the connection had redacted before this call.
    redacted_before: Cell<u64>,
    /// Stands in for a ledger that doesn't exist yet, so that looking creates nothing.
    empty: OnceCell<Ledger>,
    pub(crate) search: Search,
}

impl Project {
    pub(crate) fn call<T>(&self, work: impl FnOnce(&Call<'_>) -> Result<T>) -> Result<T> {
        let (settings, ledger, empty, search) = Default::default();
        let call =
            Call { project: self, settings, ledger, redacted_before: Cell::new(0), empty, search };
        let result = work(&call);
        if let Store::File(path) = self.store()
            && result.is_ok()
            && call.empty.get().is_some()
            && !path.exists()
        {
            call.remark(Remark::NoLedgerYet(path));
        }
        if let Some(ledger) = call.ledger.into_inner() {
            self.pool.count_redacted(ledger.secrets_redacted() - call.redacted_before.get());
            // After an error the connection may be broken.
            if result.is_ok() {
                self.pool.put_back(ledger);
            }
        }
        result
    }

    /// Runs `read` on the ledger itself, for what no other call covers. A ledger that doesn't
    /// exist yet reads as an empty one.
    pub(crate) fn read_ledger<T>(&self, read: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        self.call(|call| read(call.ledger_if_any()?))
    }
}

impl Call<'_> {
    pub(crate) fn remark(&self, remark: Remark<'_>) {
        self.project.frontend.remark(remark);
    }

    /// Tells the front end of a step for as long as it takes.
    pub(crate) fn during<T>(&self, step: Progress, work: impl FnOnce() -> T) -> T {
        self.project.frontend.progress(step);
        let result = work();
        self.project.frontend.progress(Progress::Done);
        result
    }

    pub(crate) fn settings(&self) -> Result<&Settings> {
        self.settings.get_or_try_init(|| Settings::of(&self.project.folders.root))
    }

    /// A guarded setting's value. If it is set in a file that is not trusted, that is an error.
    pub(crate) fn trusted<'s, T>(
        &self,
        key: &'static str,
        setting: &'s Guarded<T>,
    ) -> Result<Option<&'s T>> {
        let file = Trustable::settings(&self.project.folders, self.settings()?);
        setting.get(key, || file.is_some_and(|file| file.is_trusted()))
    }

    /// The same for a setting that the call can do without: it is passed over, with a remark.
    pub(crate) fn trusted_or_skipped<'s, T>(
        &self,
        key: &'static str,
        setting: &'s Guarded<T>,
    ) -> Option<&'s T> {
        let skip = |error: &Error| self.remark(Remark::SettingSkipped(error));
        self.trusted(key, setting).inspect_err(skip).ok().flatten()
    }

    /// The ledger, made if need be.
    pub(crate) fn ledger(&self) -> Result<&Ledger> {
        self.ledger.get_or_try_init(|| {
            let store = self.project.store();
            let ledger = match self.project.pool.take().filter(|_| !store.is_absent()) {
                Some(idle) => idle.allowing(self.settings()?.redaction.allow.clone()),
                None => self.open(&store)?,
            };
            self.redacted_before.set(ledger.secrets_redacted());
            Ok(ledger)
        })
    }

    /// The ledger, for a call that only looks.
    pub(crate) fn ledger_if_any(&self) -> Result<&Ledger> {
        if self.project.store().is_absent() { self.empty_ledger() } else { self.ledger() }
    }

    /// The ledger, for a call whose verdict on a mistyped path would mislead.
    pub(crate) fn existing_ledger(&self) -> Result<&Ledger> {
        match self.project.store() {
            Store::File(path) if !path.exists() => Err(Error::NoLedger(path)),
            _ => self.ledger_if_any(),
        }
    }

    pub(crate) fn empty_ledger(&self) -> Result<&Ledger> {
        self.empty.get_or_try_init(|| Ok(Ledger::in_memory()?))
    }

    /// A new connection to any ledger, with this project's settings.
    pub(crate) fn open(&self, store: &Store) -> Result<Ledger> {
        let (Project { folders, environment, .. }, settings) = (self.project, self.settings()?);
        let ledger = match store {
            Store::Default(path) => {
                if Trustable::ledger(folders, environment).is_some_and(|it| !it.is_trusted()) {
                    return Err(Error::UntrustedLedger(path.clone()));
                }
                folders.make_private()?;
                Ledger::open(path)?
            }
            Store::File(path) => {
                let folder = path.parent().unwrap_or(path);
                std::fs::create_dir_all(folder).map_err(Error::writing(folder))?;
                Ledger::open(path)?
            }
            #[cfg(feature = "postgres")]
            Store::Postgres(url) => {
                let name = self.project_name()?.map_or_else(|| folders.make_id(), Ok)?;
                let connect =
                    |url| Ledger::connect(url, |it| environment.text(it).map(str::to_owned), &name);
                // Seeds and shared hooks name their author's login, without its password.
                let own = environment
                    .text("NOLOSS_DB")
                    .filter(|own| crate::store::is_other_login(own, url));
                connect(url)
                    .or_else(|refusal| own.and_then(|own| connect(own).ok()).ok_or(refusal))?
            }
            #[cfg(not(feature = "postgres"))]
            Store::Postgres(_) => return Err(Error::NoPostgres),
        };
        Ok(ledger.with_clock(self.project.clock.clone()).allowing(settings.redaction.allow.clone()))
    }

    /// What tells this project from others in a shared ledger: its given name, else its stored id.
    pub(crate) fn project_name(&self) -> Result<Option<String>> {
        let Project { environment, folders, .. } = self.project;
        match environment.text("NOLOSS_PROJECT").or(self.settings()?.project.as_deref()) {
            Some(name) => Ok(Some(name.to_owned())),
            None => folders.stored_id(),
        }
    }

    /// How models are reached.
    pub(crate) fn access(&self, timeout: Option<Duration>) -> Result<Access> {
        let (Project { environment, folders, .. }, settings) = (self.project, self.settings()?);
        let variable = |name: &str| environment.text(name).map(str::to_owned);
        let mut access = Access::new(environment.clone(), folders.here.clone());
        let configured = settings.handoff.writer_timeout.map(Duration::from_secs);
        access.timeout = timeout.or(configured).unwrap_or(access.timeout);
        access.http_model = variable("NOLOSS_MODEL").or_else(|| settings.endpoint.model.clone());
        access.http_key = variable("NOLOSS_API_KEY").or_else(|| {
            variable(self.trusted_or_skipped("endpoint.key_env", &settings.endpoint.key_env)?)
        });
        access.interrupt = self.interrupt()?;
        Ok(access)
    }

    /// The flags that a signal to end this process sets and obeys.
    pub(crate) fn interrupt(&self) -> Result<Interrupt> {
        let Some(shared) = &self.project.interrupt else { return Ok(Interrupt::default()) };
        if let Some(interrupt) = shared.get() {
            return Ok(interrupt.clone());
        }
        let interrupt = Interrupt::default();
        defer_stop_signals(&interrupt.idle(), &interrupt.raised()).map_err(Error::Signals)?;
        Ok(shared.get_or_init(|| interrupt).clone())
    }
}
