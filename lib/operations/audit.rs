//! What the gates refused, how handoffs ended, and whether that is getting better.

use noloss_handoff::audit::{
    Audit, Field, OutcomeCount, Report, Row, Scope, Summary, ViolationCount,
};
use noloss_ledger::Ledger;
use noloss_review::Tally;

use crate::error::Result;
use crate::project::Project;

/// The audit of one scope of a project. Each call reads the ledger.
pub struct Audited<'a> {
    project: &'a Project,
    scope: Scope,
}

impl Project {
    /// The audit of the named thread, else of all. Pending receipts are looked for first.
    pub fn audit(&self, mut scope: Scope) -> Result<Audited<'_>> {
        scope.thread = scope.thread.or_else(|| self.listed_thread.clone());
        self.call(|call| call.import_pending_receipts(&scope))?;
        Ok(Audited { project: self, scope })
    }
}

impl Audited<'_> {
    /// What is audited.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The violations of each group, with their rates.
    pub fn violations(&self, by: &[Field]) -> Result<Vec<Row<ViolationCount>>> {
        self.read(|ledger, scope| Ok(Audit::new(ledger, scope).violations(by)?))
    }

    /// How each group's handoffs ended.
    pub fn outcomes(&self, by: &[Field]) -> Result<Vec<Row<OutcomeCount>>> {
        self.read(|ledger, scope| Ok(Audit::new(ledger, scope).outcomes(by)?))
    }

    /// What the review gates decided in each group.
    pub fn decisions(&self, by: &[Field]) -> Result<Vec<Row<Tally>>> {
        self.read(|ledger, scope| Ok(noloss_review::audit(ledger, scope, by)?))
    }

    /// The main figures and the trends.
    pub fn summary(&self) -> Result<Summary> {
        self.read(|ledger, scope| Ok(Audit::new(ledger, scope).summary()?))
    }

    /// The summary, further breakdowns and the newest handoffs.
    pub fn report(&self) -> Result<Report> {
        self.read(|ledger, scope| Ok(Audit::new(ledger, scope).report()?))
    }

    fn read<T>(&self, read: impl FnOnce(&Ledger, &Scope) -> Result<T>) -> Result<T> {
        self.project.read_ledger(|ledger| read(ledger, &self.scope))
    }
}
