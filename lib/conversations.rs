//! Which conversation a call is about.

use std::cmp::Reverse;
use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};

use jiff::SignedDuration;
use noloss_engines::{Conversation, Cursor, EngineRef, EntryKind, SEED_MARK};
use noloss_ledger::{Id, Ledger};
use noloss_verifier::quote::excerpt;

use crate::call::Call;
use crate::error::{Error, Result};
use crate::frontend::{Candidate, Choice, Remark};

/// How far into a conversation a seed or the first words are looked for, without importing it.
const PEEKED_ENTRIES: usize = 50;
const TITLE_CHARS: usize = 60;
/// Conversations that moved within this long of the newest could be the one that is meant.
const RIVALS_WITHIN: SignedDuration = SignedDuration::from_mins(30);

/// Where a conversation is to be found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// Among this engine's conversations in the project.
    Engine(String),
    /// In this transcript, whose format is told by its content.
    File(PathBuf),
}

impl Call<'_> {
    /// The project's conversations with one engine or with all, the likeliest to be meant first.
    pub(crate) fn conversations(&self, only: Option<&EngineRef>) -> Result<Vec<Conversation>> {
        let (project, folders) = (self.project, &self.project.folders);
        let mut found = self.conversations_in(project.conversations_folder(), only)?;
        if found.is_empty() && project.conversations_of.is_none() && folders.here != folders.root {
            found = self.conversations_in(&folders.root, only)?;
        }
        found.sort_by_key(|conversation| Reverse(conversation.updated));
        Ok(found)
    }

    fn conversations_in(
        &self,
        folder: &Path,
        only: Option<&EngineRef>,
    ) -> Result<Vec<Conversation>> {
        let mut found = Vec::new();
        for engine in self.engines_or(only) {
            match engine
                .find(
                    &self.project.environment,
                    &noloss_engines::SearchScope::default().with_folder(folder),
                )
                .map_err(Error::from)
            {
                Ok(more) => found.extend(more),
                // One engine's broken files must not keep the others' users from their work.
                Err(cause) if only.is_none() => {
                    self.remark(Remark::EngineSkipped { engine: engine.title(), cause: &cause });
                }
                Err(error) => return Err(error),
            }
        }
        Ok(found)
    }

    fn engines_or(&self, only: Option<&EngineRef>) -> impl Iterator<Item = &EngineRef> {
        self.project.engines.iter().filter(move |engine| only.is_none_or(|only| only == *engine))
    }

    /// The conversation from whose shell we are called, if its engine says which that is.
    pub(crate) fn calling_conversation(&self) -> Result<Option<Conversation>> {
        let caller = self.project.caller();
        let Some((engine, session)) = caller.and_then(|it| Some((it.engine, it.session?))) else {
            return Ok(None);
        };
        Ok(engine.find_session(&self.project.environment, &session)?)
    }

    /// The conversation that is named, or else the caller's, or else the project's newest.
    pub(crate) fn choose(
        &self,
        source: Option<&Source>,
        session: Option<&str>,
    ) -> Result<Option<Conversation>> {
        let only = match source {
            Some(Source::File(path)) => return self.in_file(path, session).map(Some),
            Some(Source::Engine(name)) => Some(self.project.engine(name)?),
            None => None,
        };
        if let Some(session) = session {
            return self.by_session(only, session).map(Some);
        }
        if self.project.conversations_of.is_none()
            && let Some(own) = self.calling_conversation()?
            && only.is_none_or(|only| *only == own.engine)
        {
            return Ok(Some(own));
        }
        self.pick(self.conversations(only)?)
    }

    pub(crate) fn no_conversation(&self, source: Option<&Source>) -> Error {
        let engine = match source {
            Some(Source::Engine(name)) => Some(self.project.engine_title(name)),
            _ => None,
        };
        Error::NoConversation { engine, folder: self.project.conversations_folder().to_owned() }
    }

    fn in_file(&self, named: &Path, session: Option<&str>) -> Result<Conversation> {
        let path = self.project.folders.here.join(named);
        if !path.exists() {
            let nearest_engine = named.to_str().and_then(|name| self.project.nearest_engine(name));
            return Err(Error::NoTranscript { path, nearest_engine });
        }
        let found = self.project.engines.recognise(&path, session)?;
        match session.filter(|wanted| !is_named_by(&found, wanted)) {
            None => Ok(found),
            Some(wanted) => {
                Err(Error::OtherSession { path, found: found.session, wanted: wanted.to_owned() })
            }
        }
    }

    fn by_session(&self, only: Option<&EngineRef>, session: &str) -> Result<Conversation> {
        for engine in self.engines_or(only) {
            if let Some(conversation) = engine.find_session(&self.project.environment, session)? {
                return Ok(conversation);
            }
        }
        let mut named = self.conversations(only)?;
        named.retain(|found| !session.is_empty() && is_named_by(found, session));
        match named.pop() {
            Some(only) if named.is_empty() => Ok(only),
            Some(_) => Err(Error::AmbiguousSession(session.to_owned())),
            None => Err(Error::UnknownSession(session.to_owned())),
        }
    }

    /// The newest, unless it has rivals and there is a person to ask. `found` is newest first.
    fn pick(&self, mut found: Vec<Conversation>) -> Result<Option<Conversation>> {
        let Some(updated) = found.first().map(|newest| newest.updated) else { return Ok(None) };
        let rivals = found.partition_point(|it| updated.duration_since(it.updated) < RIVALS_WITHIN);
        let (ledger, mut chosen) = (self.ledger_if_any()?, 0);
        if rivals > 1 {
            match self.project.frontend.choose(&candidates(&found, rivals, ledger)) {
                Choice::Chosen(index) if index < found.len() => chosen = index,
                Choice::NobodyToAsk => self.remark(Remark::TookNewest(rivals)),
                _ => return Err(Error::NoneChosen),
            }
        } else if self.project.now().duration_since(updated) > RIVALS_WITHIN {
            let title = title(&found[0], ledger).unwrap_or_default();
            self.remark(Remark::TookIdle { title: &title, updated });
        }
        Ok(Some(found.swap_remove(chosen)))
    }
}

/// Whether `id` is the start or the end of the conversation's.
fn is_named_by(conversation: &Conversation, id: &str) -> bool {
    conversation.session.starts_with(id) || conversation.session.ends_with(id)
}

fn candidates(found: &[Conversation], rivals: usize, ledger: &Ledger) -> Vec<Candidate> {
    let titles: Vec<_> = found.iter().map(|each| title(each, ledger).unwrap_or_default()).collect();
    let candidate = |(index, (each, title)): (usize, (&Conversation, &String))| {
        let is_twin = index < rivals && titles.iter().filter(|other| *other == title).count() > 1;
        let last_request = is_twin.then(|| last_request(each)).flatten();
        Candidate {
            engine: each.engine.name().to_owned(),
            session: each.session.clone(),
            updated: each.updated,
            title: title.clone(),
            last_request: last_request.map(|words| ledger.redact(&words).into_owned()),
        }
    };
    found.iter().zip(&titles).enumerate().map(candidate).collect()
}

fn last_request(conversation: &Conversation) -> Option<String> {
    let mut last = None;
    let read = conversation.read(&Cursor::default(), &mut |entry| {
        if let EntryKind::User { text, .. } = entry.what {
            last = Some(text).filter(|text| !text.contains(SEED_MARK));
        }
        Continue(())
    });
    read.ok().and(last)
}

/// The engine's title for a conversation, or else how it began. Secrets are redacted.
pub(crate) fn title(conversation: &Conversation, ledger: &Ledger) -> Option<String> {
    let opening = |entry: &EntryKind| match (seed_in(entry), entry) {
        (Some(handoff), _) => Some(format!("From handoff {handoff}")),
        (_, EntryKind::User { text, .. }) => Some(excerpt(&ledger.redact(text), TITLE_CHARS)),
        _ => None,
    };
    let given = conversation.title.as_ref().map(|title| ledger.redact(title).into_owned());
    given.or_else(|| peek(conversation, opening))
}

/// The handoff whose seed a conversation began with.
pub(crate) fn began_from(conversation: &Conversation) -> Option<Id> {
    peek(conversation, seed_in)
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

fn seed_in(entry: &EntryKind) -> Option<Id> {
    let (EntryKind::User { text, .. } | EntryKind::Injected { text, .. }) = entry else {
        return None;
    };
    text.split_once(SEED_MARK)?.1.get(..Id::LEN)?.parse().ok()
}
