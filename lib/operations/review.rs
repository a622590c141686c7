//! The gates on the quality of work.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use noloss_engines::{Access, ModelRef};
use noloss_review::record::{Calibration, Gates, Patch, Standing, Write};
use noloss_review::route::Routed;
use noloss_review::score::{Contract, Scored};
use noloss_review::step::Checked;
use noloss_review::{Folder, Gatekeeper, Judge, ModelJudge, Share};
use serde::Serialize;

use crate::call::Call;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::settings::Guarded;

/// The three runs of three criteria.
const CONCURRENCY: NonZeroUsize = NonZeroUsize::MIN.saturating_add(8);

/// The models of the review gates. Those that are not given come from the settings, if any.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Judges {
    /// It judges records and criteria.
    pub judge: Option<ModelRef>,
    /// It says whether failed work is retried or parked. With none, a person does.
    pub failure_judge: Option<ModelRef>,
    /// How long one answer may take.
    pub timeout: Option<Duration>,
}

/// A gate's result, and the thread that holds it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gated<T> {
    /// What the gate decided.
    #[serde(flatten)]
    pub result: T,
    /// The thread.
    pub thread: String,
}

impl Project {
    /// Reads a gates file from its text. Its rubrics and cases lie beside `path`.
    pub fn gates(&self, yaml: &str, path: &Path) -> Result<Gates> {
        self.call(|call| {
            Ok(Gates::read(yaml, path, &self.folders.root, &call.settings()?.defaults.gates)?)
        })
    }

    /// Patches a record, if the declared gates let it make that transition.
    pub fn gate_record(
        &self,
        name: &str,
        patch: &Patch,
        gates: &Gates,
        judges: &Judges,
    ) -> Result<Gated<Write>> {
        self.call(|call| {
            let judge = call.judge(judges)?;
            let judge = judge.as_ref().map(|judge| judge as &dyn Judge);
            let record =
                || call.gated(|keeper| keeper.record(name, patch, gates, judge, self.now()));
            call.announcing(record, |write, ask| write.result.ask == Some(ask.id))
        })
    }

    /// Returns a record that passed `gate`, by default the last that passed it.
    pub fn gate_refuse(
        &self,
        name: &str,
        gate: Option<&str>,
        reason: &str,
    ) -> Result<Gated<Write>> {
        self.call(|call| call.gated(|keeper| keeper.refuse(name, gate, reason)))
    }

    /// A record, and where it stands.
    pub fn record(&self, name: &str) -> Result<Standing> {
        self.look_at_records(|keeper| keeper.standing(name))
    }

    /// The records that the named thread has written to, else all.
    pub fn records(&self) -> Result<Vec<Standing>> {
        self.look_at_records(|keeper| keeper.standings(self.listed_thread.as_deref()))
    }

    /// Measures a judge against the reference cases of one gate, or of all that have cases.
    pub fn gate_calibrate(
        &self,
        gates: &Gates,
        gate: Option<&str>,
        judges: &Judges,
        bar: Option<Share>,
    ) -> Result<Calibration> {
        self.call(|call| {
            let judge = call.judge(judges)?.ok_or(Error::NoJudge)?;
            let bar = bar.unwrap_or(call.settings()?.defaults.gates.min_agreement);
            Ok(gates.calibrate(gate, &judge, bar)?)
        })
    }

    /// Scores a job's work against its criteria.
    pub fn gate_score(&self, contract: &Contract, judges: &Judges) -> Result<Gated<Scored>> {
        self.call(|call| {
            let workspace = call.workspace_with_checks()?;
            let judge = call.judge(judges)?.ok_or(Error::NoJudge)?;
            let setting = ("judges.failure_judge", &call.settings()?.judges.failure_judge);
            let on_failure =
                call.judge_from(judges.failure_judge.as_ref(), setting, judges.timeout)?;
            let on_failure = on_failure.as_ref().map(|judge| judge as &dyn Judge);
            let score =
                || call.gated(|keeper| keeper.score(contract, &workspace, &judge, on_failure));
            call.announcing(score, |scored, ask| scored.result.ask == Some(ask.id))
        })
    }

    /// Checks a reviewer's decision on a step, given as JSON, and acts on it.
    pub fn gate_review(&self, review: &str) -> Result<Gated<Checked>> {
        self.call(|call| {
            let workspace = call.workspace()?;
            let check = || call.gated(|keeper| keeper.review(review, &workspace));
            call.announcing(check, |checked, ask| checked.result.ask == Some(ask.id))
        })
    }

    /// Says which role gets the work after this result, given as JSON.
    pub fn gate_route(&self, result: &str) -> Result<Routed> {
        self.call(|call| {
            // The result goes to its handoff's thread, so there is no thread to guess.
            let thread = call.current_thread(call.ledger()?)?;
            Ok(call.gatekeeper(&thread)?.route(result)?)
        })
    }

    fn look_at_records<T>(
        &self,
        look: impl FnOnce(Gatekeeper<'_>) -> Result<T, noloss_review::Error>,
    ) -> Result<T> {
        self.call(|call| {
            let ledger = call.ledger_if_any()?;
            let thread = call.current_thread(ledger)?;
            Ok(look(Gatekeeper::new(ledger, &thread, &call.settings()?.defaults))?)
        })
    }
}

impl Call<'_> {
    pub(super) fn gatekeeper<'a>(&'a self, thread: &'a str) -> Result<Gatekeeper<'a>> {
        Ok(Gatekeeper::new(self.ledger()?, thread, &self.settings()?.defaults))
    }

    /// Runs a gate in the thread that a write goes to.
    fn gated<T>(
        &self,
        gate: impl FnOnce(Gatekeeper<'_>) -> Result<T, noloss_review::Error>,
    ) -> Result<Gated<T>> {
        let thread = self.thread_to_write()?;
        Ok(Gated { result: gate(self.gatekeeper(&thread)?)?, thread })
    }

    fn judge(&self, judges: &Judges) -> Result<Option<ModelJudge>> {
        let setting = ("judges.judge", &self.settings()?.judges.judge);
        self.judge_from(judges.judge.as_ref(), setting, judges.timeout)
    }

    fn judge_from(
        &self,
        given: Option<&ModelRef>,
        (key, setting): (&'static str, &Guarded<String>),
        timeout: Option<Duration>,
    ) -> Result<Option<ModelJudge>> {
        let model = match given {
            Some(model) => Some(model.clone()),
            None => {
                self.trusted(key, setting)?.map(|spec| self.model_of_settings(spec)).transpose()?
            }
        };
        let Some(model) = model else { return Ok(None) };
        // Its name is shown, and compared with the stored ones, which are redacted.
        let name = self.ledger()?.redact(&model.name()).into_owned();
        let (model, settings) = (model.renamed(name), &self.settings()?.judges);
        let access = self.access(timeout.or(settings.timeout.map(Duration::from_secs)))?;
        Ok(Some(ModelJudge::new(model, access, settings.concurrency.unwrap_or(CONCURRENCY))))
    }

    fn workspace(&self) -> Result<Folder> {
        Ok(Folder::new(&self.project.folders.root, &self.project.folders.here)?)
    }

    /// Checks that are not trusted are an error: to pass over them would let unchecked work commit.
    fn workspace_with_checks(&self) -> Result<Folder> {
        let (settings, workspace) = (self.settings()?, self.workspace()?);
        let Some(checks) = self.trusted("checks", &settings.checks)? else { return Ok(workspace) };
        let Project { environment, folders, .. } = self.project;
        let mut access = Access::new(environment.clone(), folders.root.clone());
        access.timeout = settings.judges.check_timeout.map_or(access.timeout, Duration::from_secs);
        access.interrupt = self.interrupt()?;
        Ok(workspace.checking(checks.clone(), access))
    }
}
