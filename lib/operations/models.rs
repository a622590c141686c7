//! The models that draft briefs and extract items.

use std::time::Duration;

use noloss_engines::ModelRef;
use noloss_handoff::extract;

use crate::call::Call;
use crate::error::Result;
use crate::frontend::{Progress, Remark};
use crate::project::Project;

/// The models of a handoff. Those that are not given come from the settings, if any.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Models {
    /// They may draft the brief, in this order. With none, the floor brief is used.
    pub writers: Vec<ModelRef>,
    /// It proposes more items, each quoting its source.
    pub extractor: Option<ModelRef>,
    /// How long each may take.
    pub timeout: Option<Duration>,
}

impl Project {
    /// The model that `spec` names: an engine, an OpenAI-compatible URL or a command line.
    pub fn model(&self, spec: &str) -> Result<ModelRef> {
        Ok(ModelRef::parse(spec, &self.engines)?)
    }
}

impl Call<'_> {
    /// The given models, with the settings' in place of those that are missing.
    pub(super) fn models(&self, given: &Models) -> Result<Models> {
        let mut writers = given.writers.clone();
        if writers.is_empty() {
            let specs =
                self.trusted_or_skipped("handoff.writers", &self.settings()?.handoff.writers);
            let parsed = specs.into_iter().flatten().map(|spec| self.model_of_settings(spec));
            writers = parsed.collect::<Result<_>>()?;
        }
        let extractor = self.extractor(given.extractor.as_ref())?;
        Ok(Models { writers, extractor, timeout: given.timeout })
    }

    pub(super) fn extractor(&self, given: Option<&ModelRef>) -> Result<Option<ModelRef>> {
        if given.is_some() {
            return Ok(given.cloned());
        }
        let spec =
            self.trusted_or_skipped("handoff.extractor", &self.settings()?.handoff.extractor);
        spec.map(|spec| self.model_of_settings(spec)).transpose()
    }

    /// It runs at the project's root, so that a trusted `./judge` is never some subfolder's.
    pub(super) fn model_of_settings(&self, spec: &str) -> Result<ModelRef> {
        Ok(self.project.model(spec)?.run_in(self.project.folders.root.clone()))
    }

    pub(super) fn extract(
        &self,
        extractor: Option<&ModelRef>,
        timeout: Option<Duration>,
        thread: &str,
    ) -> Result<()> {
        let Some(model) = extractor else { return Ok(()) };
        let (ledger, access) = (self.ledger()?, self.access(timeout)?);
        let extracted =
            self.during(Progress::Extracting, || extract(ledger, thread, model, &access))?;
        self.remark(Remark::Extracted(&extracted));
        Ok(())
    }
}
