//! The user's way out of an append-only ledger, and its record.

use std::ops::ControlFlow::Break;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use noloss_handoff::{Bundles, OnDisk};
use noloss_ledger::gate::{ERASURES, Erased, Gate};
use noloss_ledger::{By, Eraser, Erasure, Order, Unwanted};
use noloss_review::record::Refusals;
use serde::Serialize;

use crate::call::Call;
use crate::error::Result;
use crate::project::Project;

/// What to erase.
pub enum ToErase {
    /// These texts, from every thread and bundle, and from all that is written from now on.
    Text(Unwanted),
    /// These threads, and their bundles.
    Threads(Vec<String>),
}

/// What an erasure did, or would do.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct EraseReport {
    /// False for a plan.
    pub erased: bool,
    /// In the ledger.
    #[serde(flatten)]
    pub ledger: Erasure,
    /// On disk.
    pub bundles: Vec<ErasedBundle>,
    /// Bundles that hold the same and are left alone, because another ledger wrote them.
    pub foreign_bundles: Vec<PathBuf>,
    /// What a review gate last turned down in the erased threads, such as `record:export`.
    pub refusals: Vec<String>,
}

/// A bundle that an erasure touches.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ErasedBundle {
    /// Its folder.
    pub path: PathBuf,
    /// If not, it is written anew.
    pub removed: bool,
}

/// An erasure on record.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ErasureRecord {
    /// The thread.
    pub thread: String,
    /// When it was done.
    pub at: Timestamp,
    /// By whom, why, and how much.
    #[serde(flatten)]
    pub erased: Erased,
}

impl Project {
    /// What [`Project::erase`] would do.
    pub fn plan_erasure(&self, what: &ToErase) -> Result<EraseReport> {
        self.person("erase")?;
        self.call(|call| {
            let ledger = call.ledger_if_any()?;
            let (erasure, threads) = match what {
                ToErase::Text(text) => (ledger.plan_erasing_text(text)?, &[][..]),
                ToErase::Threads(names) => (ledger.plan_erasing_threads(names)?, &names[..]),
            };
            let removed = matches!(what, ToErase::Threads(_));
            let refusals = Refusals::in_threads(ledger, threads)?.subjects().to_vec();
            let (bundles, foreign_bundles) = call.bundles_holding(what)?;
            let bundles = bundles
                .into_iter()
                .map(|bundle| ErasedBundle { path: bundle.path, removed })
                .collect();
            Ok(EraseReport { erased: false, ledger: erasure, bundles, foreign_bundles, refusals })
        })
    }

    /// Erases for good, and records who did and why. Only a person can.
    pub fn erase(&self, what: &ToErase, reason: Option<&str>) -> Result<EraseReport> {
        let who = self.person("erase")?;
        let eraser = Eraser { by: By::User, who: &who, reason };
        match what {
            ToErase::Text(text) => self.call(|call| call.erase_text(text, eraser)),
            ToErase::Threads(names) if names.is_empty() => self.plan_erasure(what),
            ToErase::Threads(names) => self.call(|call| {
                // The bundles go first, since only the thread knows where they are.
                let ((own, foreign_bundles), mut bundles) =
                    (call.bundles_holding(what)?, Vec::new());
                for bundle in own {
                    bundle.remove()?;
                    bundles.push(ErasedBundle { path: bundle.path, removed: true });
                }
                let refused = Refusals::in_threads(call.ledger()?, names)?;
                let ledger = call.ledger()?.erase_threads(names, eraser)?;
                refused.renew(call.ledger()?)?;
                let refusals = refused.subjects().to_vec();
                Ok(EraseReport { erased: true, ledger, bundles, foreign_bundles, refusals })
            }),
        }
    }

    /// The threads whose last event is at least this old.
    pub fn idle_threads(&self, idle_for: SignedDuration) -> Result<Vec<String>> {
        self.read_ledger(|ledger| {
            let mut idle = Vec::new();
            for thread in ledger.threads()? {
                let (mut worked, mut gated) = (None, None);
                ledger.events(&thread, Order::NewestFirst, |event| {
                    worked = Some(event.at);
                    Break(())
                })?;
                ledger.gate_events(&thread, Order::NewestFirst, |event| {
                    gated = Some(event.at);
                    Break(())
                })?;
                let last = worked.and(worked.max(gated));
                if last.is_some_and(|last| self.now().duration_since(last) >= idle_for) {
                    idle.push(thread.name);
                }
            }
            Ok(idle)
        })
    }

    /// The erasures of the named thread, else of all, oldest first.
    pub fn erasures(&self) -> Result<Vec<ErasureRecord>> {
        let events = self.read_ledger(|ledger| Ok(ledger.gate_events_about(ERASURES)?))?;
        let mut records = Vec::new();
        for (thread, event) in events {
            if let Gate::Erased(erased) = event.body
                && self.lists(&thread)
            {
                records.push(ErasureRecord { thread, at: event.at, erased });
            }
        }
        records.sort_by_key(|record| record.at);
        Ok(records)
    }
}

impl Call<'_> {
    /// This ledger's own, and the folders of other ledgers'.
    fn bundles_holding(&self, what: &ToErase) -> Result<(Vec<OnDisk>, Vec<PathBuf>)> {
        let ledger = self.ledger_if_any()?;
        let threads = match what {
            ToErase::Threads(names) => {
                names.iter().map(|it| ledger.thread(it)).collect::<Result<_, _>>()?
            }
            ToErase::Text(_) => Vec::new(),
        };
        let holds = |bundle: &OnDisk| {
            let mut holds = matches!(what, ToErase::Text(text) if bundle.holds(text)?);
            for thread in &threads {
                holds |= bundle.is_of(ledger, thread)?;
            }
            Ok(holds)
        };
        let Bundles { own, foreign, .. } = Bundles::find(ledger, &self.project.folders.private())?;
        Ok((keep(own, holds)?, paths(keep(foreign, holds)?)))
    }

    fn erase_text(&self, text: &Unwanted, eraser: Eraser<'_>) -> Result<EraseReport> {
        let (ledger, mut bundles) = (self.ledger()?, Vec::new());
        let erasure = ledger.erase_text(text, eraser)?;
        let Bundles { own, foreign, .. } = Bundles::find(ledger, &self.project.folders.private())?;
        let foreign_bundles = paths(keep(foreign, |bundle| Ok(bundle.holds(text)?))?);
        for bundle in own {
            if bundle.is_outdated() || bundle.holds(text)? {
                let removed = !bundle.rewrite(ledger, text)?;
                if removed {
                    bundle.remove()?;
                }
                bundles.push(ErasedBundle { path: bundle.path, removed });
            }
        }
        Ok(EraseReport {
            erased: true,
            ledger: erasure,
            bundles,
            foreign_bundles,
            refusals: Vec::new(),
        })
    }
}

fn keep(bundles: Vec<OnDisk>, is_kept: impl Fn(&OnDisk) -> Result<bool>) -> Result<Vec<OnDisk>> {
    let kept = |bundle| is_kept(&bundle).map(|is_kept| is_kept.then_some(bundle)).transpose();
    bundles.into_iter().filter_map(kept).collect()
}

fn paths(bundles: Vec<OnDisk>) -> Vec<PathBuf> {
    bundles.into_iter().map(|bundle| bundle.path).collect()
}
