//! The way out of an append-only ledger, for the user alone: erasing a text, or a whole thread.

mod fields;
mod fingerprint;
mod rewrite;
mod unwanted;

use std::collections::HashMap;
use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::Serialize;

use self::fields::{Fields, edit_json};
pub(crate) use self::fingerprint::Fingerprints;
pub use self::unwanted::Unwanted;
use crate::error::{Error, Result};
use crate::gate::{Erased, Gate};
use crate::store::{Intent, params};
use crate::{Blob, By, Hash, Head, Ledger, Thread, Writer};

/// Who erases, and why. It goes on record, less any erased text.
#[derive(Clone, Copy, Debug)]
pub struct Eraser<'a> {
    /// Anyone but the user is refused.
    pub by: By,
    /// The person's login name.
    pub who: &'a str,
    /// Their reason.
    pub reason: Option<&'a str>,
}

/// What an erasure did, or would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Erasure {
    /// The threads that it changes.
    pub threads: Vec<Affected>,
    /// Threads that may hold the text and are left as they are, since new hashes would hide their damage.
    pub damaged: Vec<String>,
    /// Threads that still hold a copy of an erased thread's first events.
    pub forks: Vec<String>,
    /// Whether the store's own files were rid of every trace. A server's are beyond reach.
    pub purged: bool,
}

/// A thread that an erasure changes.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Affected {
    /// Its name.
    pub thread: String,
    /// How many events of its two streams are changed or removed.
    pub events: u64,
    /// The long texts to change.
    #[serde(skip)]
    blobs: Vec<Hash>,
}

impl Eraser<'_> {
    /// Fails unless it is the user.
    pub fn check(&self) -> Result<()> {
        if self.by == By::User { Ok(()) } else { Err(Error::UserAloneErases) }
    }

    fn record(&self, writer: &mut Writer<'_>, whole: bool, events: u64, was: Head) -> Result<()> {
        let (who, reason) = (self.who.to_owned(), self.reason.map(str::to_owned));
        let erased = Erased { who, reason, whole_thread: whole, events, was };
        writer.record(self.by, Gate::Erased(erased), None).map(drop)
    }
}

impl Ledger {
    /// What [`Ledger::erase_text`] would do.
    pub fn plan_erasing_text(&self, unwanted: &Unwanted) -> Result<Erasure> {
        self.consistently(|| {
            let mut plan = Erasure::default();
            for thread in self.threads()? {
                match self.search_thread(&thread, unwanted) {
                    Err(Error::Damaged(_)) => plan.damaged.push(thread.name),
                    found => plan.threads.extend(found?),
                }
            }
            Ok(plan)
        })
    }

    /// Takes a text out of every thread of the project, and out of all that is written from now on.
    pub fn erase_text(&self, unwanted: &Unwanted, eraser: Eraser<'_>) -> Result<Erasure> {
        self.erase(eraser, || {
            let plan = self.plan_erasing_text(unwanted)?;
            self.save_fingerprints(unwanted)?;
            for Affected { thread, events, blobs } in &plan.threads {
                let mut writer = self.write(thread)?;
                let was = writer.thread.head;
                writer.remove_text(unwanted, blobs)?;
                eraser.record(&mut writer, false, *events, was)?;
                self.require_sound(&writer.commit()?)?;
            }
            self.threads()?.iter().try_for_each(|thread| self.scrub_resumes(thread, unwanted))?;
            Ok(plan)
        })
    }

    /// What [`Ledger::erase_threads`] would do.
    pub fn plan_erasing_threads(&self, names: &[String]) -> Result<Erasure> {
        let mut plan = Erasure::default();
        for name in names {
            let Thread { row, head, gate_head, .. } = self.thread(name)?;
            if plan.threads.iter().all(|planned| planned.thread != *name) {
                let events = head.seq.saturating_add(gate_head.seq);
                plan.threads.push(Affected { thread: name.clone(), events, blobs: Vec::new() });
            }
            plan.forks.extend(self.store.all(
                "SELECT t.name FROM events first CROSS JOIN events copy CROSS JOIN threads t
                 WHERE first.thread = ?1 AND first.stream = 'work' AND first.seq = 1
                   AND copy.id = first.id AND t.id = copy.thread AND t.project = ?2",
                params![row, &self.project],
                |row| row.parsed(0),
            )?);
        }
        plan.forks.retain(|fork| !names.contains(fork));
        plan.forks.sort_unstable();
        plan.forks.dedup();
        Ok(plan)
    }

    /// Empties threads, sound or not. Each keeps its name and the record of its erasure.
    pub fn erase_threads(&self, names: &[String], eraser: Eraser<'_>) -> Result<Erasure> {
        self.erase(eraser, || {
            let plan = self.plan_erasing_threads(names)?;
            for Affected { thread, events, .. } in &plan.threads {
                let mut writer = self.write(thread)?;
                let was = writer.thread.head;
                writer.remove_everything()?;
                eraser.record(&mut writer, true, *events, was)?;
                writer.commit()?;
            }
            Ok(plan)
        })
    }

    /// It purges even when nothing was found, which finishes an erasure that was cut short.
    fn erase(&self, by: Eraser<'_>, work: impl FnOnce() -> Result<Erasure>) -> Result<Erasure> {
        by.check()?;
        let transaction = self.begin(Intent::WriteAlone)?;
        let erasure = work()?;
        transaction.commit()?;
        Ok(Erasure { purged: self.store.purge()?, ..erasure })
    }

    fn search_thread(&self, thread: &Thread, unwanted: &Unwanted) -> Result<Option<Affected>> {
        let (mut blobs, mut events) = (HashMap::new(), 0);
        self.each_blob(thread, |digest, text| {
            if unwanted.is_in(&text) {
                blobs.insert(digest, Blob { digest, bytes: 0 });
            }
            Ok(())
        })?;
        let sql = "SELECT line FROM events WHERE thread = ?1";
        self.store.query(sql, params![thread.row], &mut |row| {
            let mut fields = Fields::read(row.bytes(0))?;
            events += u64::from(fields.scrub(&|it| unwanted.find(it))? || fields.follow(&blobs)?);
            Ok(ControlFlow::Continue(()))
        })?;
        if events == 0 && blobs.is_empty() {
            return Ok(None);
        }
        self.require_sound(thread)?;
        let blobs = blobs.into_keys().collect();
        Ok(Some(Affected { thread: thread.name.clone(), events, blobs }))
    }

    fn scrub_resumes(&self, thread: &Thread, unwanted: &Unwanted) -> Result<()> {
        for (joined, mut resume) in self.conversations_of(thread)? {
            if edit_json(&mut resume, &|text| unwanted.remove_from(text), &[]) {
                let mut writer = self.write(&thread.name)?;
                writer.save_conversation(&joined, &resume)?;
                writer.commit()?;
            }
        }
        Ok(())
    }

    /// A gate event with its prose redacted. Its ids, fixed words and paths must stay as they are.
    pub(crate) fn redact_gate(&self, body: &Gate) -> Result<Gate> {
        let mut fields = Fields::read(&serde_json::to_vec(body)?)?;
        fields.edit_prose(&|text| self.redact(text))?;
        Ok(serde_json::from_str(&fields.json())?)
    }

    /// Whether a text that was erased here stands in this one.
    pub(crate) fn was_erased(&self, text: &str) -> bool {
        !self.erased.borrow().find(text).is_empty()
    }

    /// The same for an event's line.
    pub(crate) fn was_erased_from_line(&self, line: &[u8]) -> Result<bool> {
        let erased = self.erased.borrow();
        Ok(!erased.is_empty() && Fields::read(line)?.scrub(&|text| erased.find(text))?)
    }

    /// An importer's state, less every text that was erased here.
    pub(crate) fn without_erased(&self, resume: &serde_json::Value) -> serde_json::Value {
        let mut resume = resume.clone();
        edit_json(&mut resume, &|text| self.erased.borrow().remove_from(text.into()).0, &[]);
        resume
    }
}
