//! Running the project's command when something parks for a person.

use std::time::Duration;

use noloss_engines::{Access, ModelError};
use noloss_ledger::Ask;

use crate::call::Call;
use crate::error::Result;
use crate::frontend::Remark;

const SETTING: &str = "asks.command";
const TIMEOUT: Duration = Duration::from_secs(30);

impl Call<'_> {
    /// Runs `work`, and then the command for each new ask that `is_its_own`. Other processes
    /// announce theirs. The ask is in the queue by then, so a command that fails loses nothing.
    pub(super) fn announcing<T>(
        &self,
        work: impl FnOnce() -> Result<T>,
        is_its_own: impl Fn(&T, &Ask) -> bool,
    ) -> Result<T> {
        if !self.settings()?.asks.command.is_set() {
            return work();
        }
        let waiting = self.ledger()?.asks()?;
        let result = work()?;
        // The work is committed, so nothing from here on may turn its result into an error.
        let asks = self.ledger()?.asks().unwrap_or_default();
        for ask in asks.iter().filter(|ask| is_its_own(&result, ask)) {
            if waiting.iter().all(|old| old.id != ask.id)
                && let Err(cause) = self.announce(ask)
            {
                let cause = self.ledger()?.redact(&cause.to_string()).into_owned();
                self.remark(Remark::NotAnnounced { ask: ask.id, cause: &cause });
            }
        }
        Ok(result)
    }

    fn announce(&self, ask: &Ask) -> Result<(), ModelError> {
        let settings = &self.settings().map_err(ModelError::failed)?.asks;
        let Some(line) = self.trusted_or_skipped(SETTING, &settings.command) else { return Ok(()) };
        let words = noloss_platform::split_command_line(line).unwrap_or_default();
        let (program, args) = words
            .split_first()
            .ok_or_else(|| ModelError::failed("it is empty or leaves a quote open"))?;
        let mut access =
            Access::new(self.project.environment.clone(), self.project.folders.root.clone());
        access.timeout = settings.timeout.map_or(TIMEOUT, Duration::from_secs);
        access.interrupt = self.interrupt().map_err(ModelError::failed)?;
        let json = serde_json::to_string(ask).map_err(ModelError::failed)?;
        access.run(program, args, &(json + "\n"))
    }
}
