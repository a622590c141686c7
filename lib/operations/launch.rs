//! Starting the successor of an accepted handoff.

use std::convert::Infallible;
use std::ffi::OsString;
use std::ops::ControlFlow::Continue;

use noloss_engines::{EngineRef, Environment, Launch, Surface};
use noloss_handoff::{Handoff, refresh};
use noloss_ledger::gate::Gate;
use noloss_ledger::{Body, By, Delivery, Order};

use crate::call::Call;
use crate::error::{Error, Result};
use crate::folders::Folders;
use crate::frontend::Remark;
use crate::project::Project;
use crate::store::Store;
use crate::threads::Purpose;

/// How an engine is started.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Start {
    /// Where it runs, unless its arguments say otherwise.
    pub surface: Surface,
    /// Its own arguments.
    pub args: Vec<OsString>,
    /// Sends what it prints to stderr, to keep stdout for the caller.
    pub stdout_to_stderr: bool,
}

impl Start {
    /// With no arguments.
    pub fn on(surface: Surface) -> Self {
        Self { surface, args: Vec::new(), stdout_to_stderr: false }
    }
}

/// A launch that has been checked, and has yet to start.
#[must_use]
pub struct PreparedLaunch {
    handoff: Handoff,
    engine: EngineRef,
    launch: Launch,
}

impl PreparedLaunch {
    /// Where the engine will run, given its arguments.
    pub fn surface(&self) -> Surface {
        self.launch.surface()
    }
}

impl Project {
    /// Checks that an accepted handoff's successor can be started on its seed.
    pub fn prepare_launch(&self, handoff: &Handoff, start: &Start) -> Result<PreparedLaunch> {
        self.call(|call| {
            let engine = self.engine(&handoff.to)?.clone();
            let launch = call.seeded_launch(handoff, &engine, start)?;
            Ok(PreparedLaunch { handoff: handoff.clone(), engine, launch })
        })
    }

    /// Runs the successor until it ends, and gives the handoff with its receipt.
    pub fn launch(&self, prepared: PreparedLaunch) -> Result<Handoff> {
        let PreparedLaunch { handoff, engine, launch } = prepared;
        // The successor's conversation will be where it starts, be that outside the project.
        let folder = self.call(|call| call.workplace(&handoff.thread))?.folders.here;
        Self { conversations_of: Some(folder), ..self.clone() }.call(|call| {
            let exit =
                call.attend(launch, |_| None::<Infallible>).map_err(not_launched(&handoff))?;
            call.import_successors(handoff.at, Purpose::Work)?;
            if handoff.resumes.is_some() {
                refresh(call.ledger()?, &self.engines, &handoff.thread)?;
            }
            let received = call.with_receipt(&handoff)?;
            exit.check(&engine).map_err(not_launched(&handoff))?;
            Ok(received)
        })
    }

    /// Puts an accepted handoff's seed on the clipboard, escaped if its successor needs that.
    pub fn copy_seed(&self, handoff: &Handoff) -> Result<()> {
        let escaping = self.engines.get(&handoff.to).map(EngineRef::escaping).unwrap_or_default();
        let seed = escaping.apply_with_legend(&self.seed(handoff.id)?);
        noloss_platform::copy_to_clipboard(&seed, &self.folders.here, &self.environment)
            .map_err(|cause| Error::NotCopied { handoff: handoff.id, cause })
    }

    /// A handoff that was made earlier, to be launched now. It must have a seed.
    ///
    /// A seed is a snapshot, so a remark says what the thread has gained since.
    pub fn handoff_to_launch(&self, reference: &str) -> Result<Handoff> {
        self.call(|call| {
            let ledger = call.ledger_if_any()?;
            let handoff = Handoff::load(ledger, reference)?;
            handoff.seed_text(ledger)?;
            call.remark_if_it_may_resume(&handoff.thread)?;
            if let changes @ 1.. = call.changes_since(&handoff)? {
                call.remark(Remark::SeedOutdated(changes));
            }
            Ok(handoff)
        })
    }

    /// What an engine that we start runs with: its noloss commands find this ledger, and its own thread.
    fn successor_environment(&self, starts_in: &Folders) -> Environment {
        let db = match self.store() {
            Store::Default(_) if starts_in.main_root == self.folders.main_root => None,
            Store::Default(path) | Store::File(path) => Some(path.into_os_string()),
            Store::Postgres(url) => Some(url.into()),
        };
        let inherited = self.environment.vars().filter(|(name, _)| *name != "NOLOSS_THREAD");
        inherited.chain(db.as_deref().map(|db| ("NOLOSS_DB".as_ref(), db))).collect()
    }
}

impl Call<'_> {
    /// Plans to start an engine with no seed.
    pub(super) fn plain_launch(&self, engine: &EngineRef, start: &Start) -> Result<Launch> {
        self.launch_in(&self.project.folders, engine, start, None)
    }

    fn launch_in(
        &self,
        folders: &Folders,
        engine: &EngineRef,
        start: &Start,
        resumes: Option<&str>,
    ) -> Result<Launch> {
        let mut environment = self.project.successor_environment(folders);
        // The conversation may be another account's.
        if let Some(session) = resumes
            && engine.find_session(&environment, session)?.is_none()
            && let Some(conversation) = self.find_session(engine, session)?
            && let Some(home) = engine.transcripts().and_then(|it| it.home_of(&conversation.path))
        {
            environment = engine.account(&environment, home).unwrap_or(environment);
        }
        let engines = &self.project.engines;
        let mut launch =
            Launch::new(engines, engine, start.surface, &start.args, &folders.here, &environment)?;
        if let Some(session) = resumes {
            launch = launch.resuming(session)?;
        }
        Ok(if start.stdout_to_stderr { launch.stdout_to_stderr() } else { launch })
    }

    /// Plans to start a handoff's successor on its seed, where the work is.
    pub(super) fn seeded_launch(
        &self,
        handoff: &Handoff,
        engine: &EngineRef,
        start: &Start,
    ) -> Result<Launch> {
        let seed = handoff.seed_text(self.ledger()?)?;
        let folders = self.starting_place(handoff, engine)?;
        let launch = self.launch_in(&folders, engine, start, handoff.resumes.as_deref());
        launch.and_then(|launch| Ok(launch.seeded(&seed)?)).map_err(not_launched(handoff))
    }

    /// The handoff as it now stands, with a remark if its seed arrived cut.
    pub(super) fn with_receipt(&self, handoff: &Handoff) -> Result<Handoff> {
        let handoff = Handoff::load(self.ledger()?, handoff.id)?;
        if handoff.delivery == Delivery::Partial {
            let engine = &self.project.engine_title(&handoff.to);
            self.remark(Remark::SeedCut { handoff: handoff.id, engine });
        }
        Ok(handoff)
    }

    /// How often the user has spoken, or an item has changed, since a handoff passed its gate.
    fn changes_since(&self, handoff: &Handoff) -> Result<u64> {
        let ledger = self.ledger()?;
        let events = ledger.gate_events_about(&handoff.id.to_string())?;
        let gated = events.into_iter().rev().find_map(|(_, event)| match event.body {
            Gate::Outcome(outcome) => Some(outcome.head),
            _ => None,
        });
        let Some(gated) = gated else { return Ok(0) };
        refresh(ledger, &self.project.engines, &handoff.thread)?;
        let mut changes = 0;
        ledger.events(&ledger.thread(&handoff.thread)?, Order::After(gated.seq), |event| {
            changes += u64::from(match event.body {
                Body::Message(_) => event.by == By::User,
                body => matches!(body, Body::Opened(_) | Body::Closed(_) | Body::Reopened(_)),
            });
            Continue(())
        })?;
        Ok(changes)
    }
}

/// Adds to a launch's failure that the handoff stands.
pub(super) fn not_launched(handoff: &Handoff) -> impl Fn(Error) -> Error {
    move |cause| Error::NotLaunched {
        handoff: handoff.id,
        seed: handoff.seed.clone(),
        cause: Box::new(cause),
    }
}
