//! Choosing among several conversations that could be the one that is meant.

use std::ops::ControlFlow::Continue;

use jiff::{SignedDuration, Timestamp};
use noloss_engines::{Conversation, Cursor, EntryKind, SEED_MARK};
use noloss_ledger::Ledger;
use noloss_verifier::quote::excerpt;

use crate::context::Context;
use crate::error::{Failure, Result};
use crate::output::local_time;
use crate::source::{TITLE_CHARS, title};

/// Conversations that moved within this long of the newest could be the one that is meant.
const RIVALS_WITHIN: SignedDuration = SignedDuration::from_mins(30);
/// How much of the end of a conversation's id a person is shown. `--session` takes that too.
const SHORT_ID: usize = 8;

impl Context<'_> {
    /// The newest, unless it has rivals and there is a person to ask. `found` is newest first.
    /// An old one is named, since the user may have worked elsewhere since.
    pub(crate) fn pick(&self, mut found: Vec<Conversation>) -> Result<Option<Conversation>> {
        let Some(newest) = found.first().map(|newest| newest.updated) else { return Ok(None) };
        let rivals =
            found.partition_point(|each| newest.duration_since(each.updated) < RIVALS_WITHIN);
        let mut chosen = 0;
        if rivals > 1 && self.out.is_interactive() {
            let rows = rows(&found, rivals, self.ledger_if_any()?);
            let none = |_| {
                Failure::new("interrupted", "no conversation was chosen; name one with --session")
            };
            chosen =
                inquire::Select::new("Which conversation?", rows).raw_prompt().map_err(none)?.index;
        } else if rivals > 1 {
            self.out.remark(format!(
                "Taking the newest of {rivals} recent conversations; --session chooses another."
            ));
        } else if !self.out.is_json() && Timestamp::now().duration_since(newest) > RIVALS_WITHIN {
            let about = title(&found[0], self.ledger_if_any()?).unwrap_or_default();
            self.out.remark(format!(
                "Taking “{}”, last active {}. For a conversation in another folder, give --cwd.",
                excerpt(&about, TITLE_CHARS),
                local_time(newest)
            ));
        }
        Ok(Some(found.swap_remove(chosen)))
    }
}

/// A fork has its parent's title, so rivals that share one are shown with their last request.
fn rows(found: &[Conversation], rivals: usize, ledger: &Ledger) -> Vec<String> {
    let titles: Vec<_> = found.iter().map(|each| title(each, ledger).unwrap_or_default()).collect();
    let row = |(place, (each, title)): (usize, (&Conversation, &String))| {
        let is_twin = place < rivals && titles.iter().filter(|other| *other == title).count() > 1;
        let half = |text: &str| excerpt(text, TITLE_CHARS / 2);
        let about = match is_twin.then(|| last_words(each)).flatten() {
            Some(words) => format!("{} → {}", half(title), half(&ledger.redact(&words))),
            None => excerpt(title, TITLE_CHARS),
        };
        let id = excerpt(short_id(&each.session), SHORT_ID);
        format!("{}  {:<8}  {id}  {about}", local_time(each.updated), each.engine)
    };
    found.iter().zip(&titles).enumerate().map(row).collect()
}

fn last_words(conversation: &Conversation) -> Option<String> {
    let mut last = None;
    let read = conversation.read(&Cursor::default(), &mut |entry| {
        if let EntryKind::User { text, .. } = entry.what {
            last = Some(text).filter(|text| !text.contains(SEED_MARK));
        }
        Continue(())
    });
    read.ok().and(last)
}

pub(crate) fn short_id(session: &str) -> &str {
    session.get(session.len().saturating_sub(SHORT_ID)..).unwrap_or(session)
}
