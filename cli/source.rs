//! Finding the conversation that is meant, and importing it.

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use jiff::{SignedDuration, Timestamp};
use noloss_engines::{Conversation, Cursor, EngineRef, EntryKind, SEED_MARK};
use noloss_handoff::{Imported, Placement, find_handoff, import};
use noloss_ledger::{Id, Ledger};
use noloss_verifier::quote::excerpt;

use crate::context::Context;
use crate::engines::{self, ENGINES, Engine};
use crate::error::{Failure, Result};

/// Smaller transcripts are read before a bar could be seen.
const BAR_FROM_BYTES: u64 = 8 << 20;
/// How far into a conversation a seed or the first words are looked for, without importing it.
const PEEKED_ENTRIES: usize = 50;
pub(crate) const TITLE_CHARS: usize = 60;

/// `--from`: an engine, or a transcript.
#[derive(Clone)]
pub(crate) enum Source {
    Engine(Engine),
    File(PathBuf),
}

impl From<&str> for Source {
    fn from(word: &str) -> Self {
        ENGINES.get(word).map_or_else(|| Self::File(word.into()), Self::Engine)
    }
}

impl Context<'_> {
    /// Whose conversations are looked for.
    pub(crate) fn conversations_folder(&self) -> PathBuf {
        self.global.cwd.as_ref().map_or_else(|| self.here.clone(), |cwd| self.here.join(cwd))
    }

    /// This folder's conversations, or else the project root's, newest first.
    pub(crate) fn conversations(&self, engines: &[EngineRef]) -> Result<Vec<Conversation>> {
        let mut found = self.conversations_in(&self.conversations_folder(), engines)?;
        if found.is_empty() && self.global.cwd.is_none() && self.here != self.project.root {
            found = self.conversations_in(&self.project.root, engines)?;
        }
        found.sort_by_key(|conversation| std::cmp::Reverse(conversation.updated));
        Ok(found)
    }

    fn conversations_in(&self, folder: &Path, engines: &[EngineRef]) -> Result<Vec<Conversation>> {
        let mut found = Vec::new();
        for engine in engines {
            match engine.find(&self.environment, folder) {
                Ok(more) => found.extend(more),
                // One engine's broken files must not keep the others' users from their work.
                Err(error) if engines.len() > 1 => {
                    self.out.remark(format!("Passing over {}: {error}.", engine.title()))
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(found)
    }

    /// The conversation from whose shell we are called.
    pub(crate) fn calling_conversation(&self) -> Result<Option<Conversation>> {
        let Some((engine, session)) =
            self.caller().and_then(|caller| Some((caller.engine, caller.session?)))
        else {
            return Ok(None);
        };
        Ok(engine.find_session(&self.environment, &session)?)
    }

    /// The conversation that the arguments name, or else the caller's, or else this folder's newest.
    pub(crate) fn choose(
        &self,
        source: Option<&Source>,
        session: Option<&str>,
    ) -> Result<Option<Conversation>> {
        let engines = match source {
            Some(Source::File(path)) => return self.transcript(path, session).map(Some),
            Some(Source::Engine(engine)) => std::slice::from_ref(*engine),
            None => engines::all(),
        };
        if let Some(session) = session {
            return self.by_session(engines, session).map(Some);
        }
        let own = if self.global.cwd.is_none() { self.calling_conversation()? } else { None };
        match own.filter(|own| engines.contains(&own.engine)) {
            Some(own) => Ok(Some(own)),
            None => self.pick(self.conversations(engines)?),
        }
    }

    pub(crate) fn no_conversation(&self, source: Option<&Source>) -> Failure {
        let whose = if let Some(Source::Engine(engine)) = source {
            format!("{} ", engine.title())
        } else {
            String::new()
        };
        let remedy = "run noloss in the folder where the engine ran, name that folder with --cwd, or give a transcript's path";
        Failure::new(
            "no_conversation",
            format!(
                "there is no {whose}conversation in {}; {remedy}",
                self.conversations_folder().display()
            ),
        )
    }

    fn transcript(&self, path: &Path, session: Option<&str>) -> Result<Conversation> {
        let path =
            if crate::input::is_stdin(path) { self.spooled_stdin()? } else { self.here.join(path) };
        if !path.exists() {
            let engines = ENGINES.names(|engine| engine.transcripts().is_some());
            return Err(Failure::new(
                "unreadable_file",
                format!("there is no file {}; give a transcript, or {engines}", path.display()),
            ));
        }
        let found = ENGINES.recognise(&path, session)?;
        match session.filter(|id| !found.session.starts_with(id) && !found.session.ends_with(id)) {
            None => Ok(found),
            Some(id) => {
                let cause = format!("{} holds {}, not {id}", path.display(), found.session);
                Err(Failure::new("no_conversation", format!("{cause}; leave out --session")))
            }
        }
    }

    fn by_session(&self, engines: &[EngineRef], session: &str) -> Result<Conversation> {
        for engine in engines {
            if let Some(conversation) = engine.find_session(&self.environment, session)? {
                return Ok(conversation);
            }
        }
        let mut near = self.conversations(engines)?;
        near.retain(|found| {
            !session.is_empty()
                && (found.session.starts_with(session) || found.session.ends_with(session))
        });
        let (last, more) = (near.pop(), !near.is_empty());
        let cause =
            if more { "more than one conversation's id has" } else { "no conversation has the id" };
        last.filter(|_| !more).ok_or_else(|| {
            Failure::new(
                "no_conversation",
                format!("{cause} `{session}`; `noloss sessions` lists them"),
            )
        })
    }

    /// Reads what is new in a conversation, and brings its thread in line with the settings.
    pub(crate) fn import(&self, conversation: &Conversation) -> Result<Imported> {
        let ledger = self.ledger()?;
        let mut placement = Placement::new(self.project.root.clone());
        placement.named.clone_from(&self.global.thread);
        let shown = conversation.bytes >= BAR_FROM_BYTES && !self.out.is_json();
        let bar = if shown { ProgressBar::new(conversation.bytes) } else { ProgressBar::hidden() };
        if let Ok(style) = ProgressStyle::with_template("Reading {bar:30} {bytes} of {total_bytes}")
        {
            bar.set_style(style);
        }
        let imported =
            import(ledger, conversation, &placement, &mut |position| bar.set_position(position));
        bar.finish_and_clear();
        let imported = imported?;
        if self.global.thread.as_ref().is_some_and(|named| *named != imported.thread) {
            self.out.remark(format!(
                "That conversation belongs to the thread `{}`, and stays there.",
                imported.thread
            ));
        }
        self.apply_settings(&imported.thread)?;
        Ok(imported)
    }

    /// Imports this folder's conversations that began from one of this ledger's seeds, and have moved since then.
    /// Gives whether there were any.
    pub(crate) fn import_successors(&self, since: Timestamp) -> Result<bool> {
        let (ledger, mut any) = (self.ledger()?, false);
        let joined: HashSet<_> = ledger
            .conversations()?
            .into_iter()
            .map(|(_, joined)| (joined.engine, joined.session))
            .collect();
        for conversation in self.conversations(engines::all())?.iter().rev() {
            // File times are coarser than the ledger's.
            let written = conversation.path.metadata().and_then(|file| file.modified()).ok();
            let written = written.and_then(|written| Timestamp::try_from(written).ok());
            let moved = written
                .is_none_or(|written| since.duration_since(written) < SignedDuration::from_secs(2));
            if moved
                && !joined
                    .contains(&(conversation.engine.to_string(), conversation.session.clone()))
                && let Some(handoff) = peek(conversation, seed_in)
                && find_handoff(ledger, &handoff.to_string())?.is_some()
            {
                self.import(conversation)?;
                any = true;
            }
        }
        Ok(any)
    }
}

/// The first thing that `look` finds near the start of a conversation. One that can't be read has none.
fn peek<T>(conversation: &Conversation, look: impl Fn(&EntryKind) -> Option<T>) -> Option<T> {
    let (mut found, mut seen) = (None, 0);
    let read = conversation.read(&Cursor::default(), &mut |entry| {
        (found, seen) = (look(&entry.what), seen + 1);
        if found.is_some() || seen == PEEKED_ENTRIES { Break(()) } else { Continue(()) }
    });
    read.ok().and(found)
}

/// The handoff whose seed this is.
fn seed_in(what: &EntryKind) -> Option<Id> {
    let (EntryKind::User { text, .. } | EntryKind::Injected { text, .. }) = what else {
        return None;
    };
    text.split_once(SEED_MARK)?.1.get(..Id::LEN)?.parse().ok()
}

/// The engine's title for a conversation, or else how it began.
pub(crate) fn title(conversation: &Conversation, ledger: &Ledger) -> Option<String> {
    let opening = |what: &EntryKind| match (seed_in(what), what) {
        (Some(handoff), _) => Some(format!("From handoff {handoff}")),
        (_, EntryKind::User { text, .. }) => Some(excerpt(&ledger.redact(text), TITLE_CHARS)),
        _ => None,
    };
    conversation.title.clone().or_else(|| peek(conversation, opening))
}
