//! The constraints, criteria and caps of `noloss.toml`, entered into threads as events, so that a
//! bundle verifies without the file.

use std::path::PathBuf;

use noloss_ledger::{Body, By, Draft, Item, ItemKind, Ledger, Opened, Thread};

use crate::call::Call;
use crate::error::Result;
use crate::settings::{FILE, Settings, TOPIC};

/// Why a thread is brought up to date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Nothing is closed or lifted: the settings at hand may be an older branch's.
    Look,
    Work,
}

pub(crate) fn is_from_settings(item: &Item) -> bool {
    item.topic.as_deref() == Some(TOPIC)
}

impl Call<'_> {
    pub(crate) fn apply_settings(&self, thread: &str, purpose: Purpose) -> Result<()> {
        // Read anew, or a long run would close a constraint that was added meanwhile.
        let Some(root) = self.root_with_settings(thread)? else { return Ok(()) };
        let settings = &Settings::of(&root)?;
        if settings.text.is_none() {
            return Ok(());
        }
        let ledger = self.ledger()?;
        // Looking first spares most calls the write lock.
        let is_stale = match ledger.find_thread(thread)? {
            Some(thread) => !changes(ledger, &thread, settings, purpose)?.is_empty(),
            None => settings.has_terms(),
        };
        if is_stale {
            let mut writer = ledger.write(thread)?;
            for draft in changes(ledger, writer.thread(), settings, purpose)? {
                writer.append(draft)?;
            }
            writer.commit()?;
        }
        Ok(())
    }

    /// Whose settings a thread follows. One that was held in another worktree follows that one's, if
    /// it has any. Another project's thread follows none from here.
    fn root_with_settings(&self, thread: &str) -> Result<Option<PathBuf>> {
        let folders = &self.project.folders;
        let joined = self.ledger_if_any()?.conversations()?.into_iter();
        let mut held =
            Vec::from_iter(joined.filter(|(name, _)| name == thread).map(|it| it.1.folder));
        if !held.is_empty() && held.iter().all(|it| *it != folders.root && it.exists()) {
            held.retain(|folder| folders.is_own_root(folder));
            if held.is_empty() {
                return Ok(None);
            }
            if let Some(own) = held.into_iter().find(|folder| folder.join(FILE).exists()) {
                return Ok(Some(own));
            }
        }
        Ok(Some(folders.root.clone()))
    }
}

/// What would bring a thread in line with the settings.
///
/// A repository's file is not what the user typed, so these events are the system's. A ledger of
/// format 1 has them as the user's, and those are replaced.
fn changes(
    ledger: &Ledger,
    thread: &Thread,
    settings: &Settings,
    purpose: Purpose,
) -> Result<Vec<Draft>> {
    let mut unmatched = ledger.open_items(thread)?;
    unmatched.retain(is_from_settings);
    let mut drafts = Vec::new();
    for (texts, kind) in
        [(&settings.constraints, "A constraint"), (&settings.acceptance, "An acceptance criterion")]
    {
        let why = format!("{kind} in {FILE}.");
        for text in texts.iter().filter(|text| !text.trim().is_empty()) {
            let text = ledger.redact(text);
            let is_it = |item: &Item| item.text == text && item.why.as_ref() == Some(&why);
            match unmatched.iter().position(is_it).map(|index| unmatched.remove(index)) {
                Some(item) if item.by == By::System || purpose == Purpose::Look => continue,
                Some(item) => drafts.push(close(&item, "Carried as the project's")),
                None => {}
            }
            let opened = Opened::new(ItemKind::Constraint, text).because(&why).about(TOPIC);
            drafts.push(Draft::open(By::System, opened));
        }
    }
    let (caps, entered) = (settings.budget.caps(), &thread.budget.caps);
    if purpose == Purpose::Work {
        drafts.extend(unmatched.iter().map(|item| close(item, &format!("No longer in {FILE}"))));
    }
    if caps != *entered && (purpose == Purpose::Work || entered.is_empty()) {
        drafts.push(Draft::new(By::System, Body::Capped(caps)));
    }
    Ok(drafts)
}

fn close(item: &Item, note: &str) -> Draft {
    Draft::close(item.by, item.id, Some(note.to_owned()))
}
