//! The main job: gating a thread, and writing its seed and bundle.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};

use jiff::SignedDuration;
use noloss_handoff::{Handoff, Options, Preview, Trigger, check_usable, hand_off, preview};
use noloss_ledger::{Body, By, Draft, Order};

use super::back::Destination;
use super::models::Models;
use super::notes::Author;
use crate::call::Call;
use crate::conversations::Source;
use crate::error::{Error, Result};
use crate::frontend::{Progress, Remark};
use crate::project::Project;
use crate::threads::{Purpose, notes_after};

/// A note older than this was not meant for the conversation at hand.
const NOTED_WITHIN: SignedDuration = SignedDuration::from_hours(24);

/// What to hand off, and to whom.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HandoffRequest {
    /// The successor: an engine, or any other name. By default, the engine that plays `role`.
    pub to: Option<String>,
    /// Resumes one of the thread's earlier conversations with a catch-up: the latest in the engine
    /// `to` or, without one, in another engine than is at work. If it can't be resumed, a remark
    /// says why, and the seed is a whole one.
    pub back: bool,
    /// The successor's role, as under `[roles]` in the settings.
    pub role: Option<String>,
    /// Where the conversation is. By default: the named thread, else the newest conversation, else
    /// the current thread.
    pub from: Option<Source>,
    /// The engine's id for the conversation, or the start or end of that.
    pub session: Option<String>,
    /// One more message of the user's, for the successor.
    pub note: Option<String>,
    /// Tells the successor to read the seed and start nothing.
    pub wait: bool,
    /// Says nothing of the project's git checkout, for an agent that doesn't work on its files.
    pub without_git_state: bool,
    /// The writers and the extractor.
    pub models: Models,
    /// The phase of the work, for the audit.
    pub phase: Option<String>,
    /// Why the work is changing hands.
    pub reason: Option<String>,
    /// The seed's budget. Items and typed words are never cut to meet it.
    pub max_bytes: Option<usize>,
    /// The most that the successor can take.
    pub window_bytes: Option<usize>,
    /// The same key again gives the first handoff, and makes no other.
    pub key: Option<String>,
    /// The bundle's folder, instead of one beside the ledger.
    pub out: Option<PathBuf>,
}

impl HandoffRequest {
    /// A handoff to this engine, or to any other name.
    pub fn to(successor: impl Into<String>) -> Self {
        Self { to: Some(successor.into()), ..Self::default() }
    }

    /// A handoff back to the conversation that the work came from.
    pub fn back() -> Self {
        Self { back: true, ..Self::default() }
    }

    /// Hands off from this transcript.
    #[must_use]
    pub fn from_file(self, transcript: impl Into<PathBuf>) -> Self {
        Self { from: Some(Source::File(transcript.into())), ..self }
    }

    /// Hands off from this engine's newest conversation in the project.
    #[must_use]
    pub fn from_engine(self, engine: impl Into<String>) -> Self {
        Self { from: Some(Source::Engine(engine.into())), ..self }
    }
}

impl Project {
    /// Imports the conversation, gates its thread, and writes the seed and the bundle.
    ///
    /// A handoff that fails the gate is parked, and that is no error: see [`Handoff::status`].
    /// Nothing is started; [`Project::prepare_launch`] does that.
    pub fn handoff(&self, request: HandoffRequest) -> Result<Handoff> {
        self.call(|call| {
            let options = call.prepare_handoff(&request, &call.models(&request.models)?)?;
            call.add_note(&request, &options.thread)?;
            let handoff = call.hand_off(&options)?;
            call.remark_on_notes_elsewhere(&options.thread)?;
            call.remark_if_it_may_resume(&options.thread)?;
            Ok(handoff)
        })
    }

    /// The seed that a handoff with no model would write. It imports, and records nothing else.
    pub fn preview(&self, request: HandoffRequest) -> Result<Preview> {
        self.call(|call| {
            let options = call.prepare_handoff(&request, &Models::default())?;
            let _never_committed = call.ledger()?.transaction()?;
            call.add_note(&request, &options.thread)?;
            Ok(preview(call.ledger()?, &options)?)
        })
    }
}

impl Call<'_> {
    /// Brings the thread that a request is about up to date, and gives the options to hand it off.
    pub(super) fn prepare_handoff(
        &self,
        request: &HandoffRequest,
        models: &Models,
    ) -> Result<Options> {
        let successor = (!request.back).then(|| self.successor(request)).transpose()?;
        let out = request.out.as_ref().map(|out| self.project.folders.here.join(out));
        // A bundle that is there may be this key's own, or a crash's; the ladder can tell.
        out.as_deref().map(check_usable).transpose()?;
        let (mut thread, from) = self.thread_to_hand_off(request)?;
        let (Destination { from, to, trigger }, role) = match successor {
            Some((to, role)) => (Destination { from, to, trigger: Trigger::Request }, role),
            None => {
                let leaving = from.filter(|_| request.from.is_some() || request.session.is_some());
                if leaving.is_none() && self.project.thread.is_none() {
                    thread = self.thread_to_go_back_in(thread, request.to.as_deref())?;
                }
                (self.way_back(&thread, request.to.as_deref(), leaving)?, request.role.clone())
            }
        };
        let mut options = self.options_with(models, &thread, &to)?;
        options.trigger = trigger;
        (options.from, options.role, options.out, options.wait) = (from, role, out, request.wait);
        options.git_state.take_if(|_| request.without_git_state);
        options.phase.clone_from(&request.phase);
        options.reason.clone_from(&request.reason);
        options.key.clone_from(&request.key);
        options.max_bytes = request.max_bytes.unwrap_or(options.max_bytes);
        options.window_bytes = request.window_bytes.unwrap_or(options.window_bytes);
        Ok(options)
    }

    pub(super) fn add_note(&self, request: &HandoffRequest, thread: &str) -> Result<()> {
        let Some(note) = request.note.as_ref().filter(|note| !note.trim().is_empty()) else {
            return Ok(());
        };
        let mut draft = Draft::message(self.project.speaker(&Author::default()), note);
        // A handoff that is repeated by its key must not repeat the note.
        draft.tags.key = request.key.as_ref().map(|key| format!("note of handoff {key}"));
        let mut writer = self.ledger()?.write(thread)?;
        writer.append(draft)?;
        Ok(writer.commit().map(drop)?)
    }

    /// The successor's name, and its role as the settings spell it.
    fn successor(&self, request: &HandoffRequest) -> Result<(String, Option<String>)> {
        let plain = |role: &str| role.to_lowercase().replace(['-', '_'], " ");
        let (roles, wanted) = (&self.settings()?.roles, request.role.as_deref().map(plain));
        let known = roles.iter().find(|(role, _)| Some(plain(role)) == wanted);
        let role = known.map(|(role, _)| role).or(request.role.as_ref()).cloned();
        let to = request.to.as_ref().or(known.map(|(_, engine)| engine));
        let to = to.ok_or_else(|| Error::UnknownRole(role.clone().unwrap_or_default()))?;
        let to = self.project.engines.get(to).map_or(to.as_str(), |engine| engine.name());
        Ok((to.to_owned(), role))
    }

    /// The thread and, if a conversation was read, its engine.
    fn thread_to_hand_off(&self, request: &HandoffRequest) -> Result<(String, Option<String>)> {
        let (from, session) = (request.from.as_ref(), request.session.as_deref());
        let (names_conversation, names_thread) =
            (from.is_some() || session.is_some(), self.project.thread.is_some());
        if (names_conversation || !names_thread)
            && let Some(conversation) = self.choose(from, session)?
        {
            let imported = self.import(&conversation, Purpose::Work)?;
            return Ok((imported.thread, Some(conversation.engine.name().to_owned())));
        }
        let ledger = self.ledger_if_any()?;
        let name = self.current_thread(ledger)?;
        match ledger.find_thread(&name)? {
            Some(thread) if !names_conversation && thread.head.seq > 0 => Ok((name, None)),
            _ if !names_conversation && names_thread => {
                Err(noloss_handoff::Error::EmptyThread(name).into())
            }
            _ => Err(self.no_conversation(from)),
        }
    }

    /// Brings a thread up to date, and gives the options to hand it off with these models.
    pub(super) fn options_with(&self, models: &Models, thread: &str, to: &str) -> Result<Options> {
        self.update_thread(thread, Purpose::Work)?;
        self.extract(models.extractor.as_ref(), models.timeout, thread)?;
        let mut options = self.options(thread, to)?;
        if !models.writers.is_empty() {
            options.access = self.access(models.timeout)?;
        }
        options.writers.clone_from(&models.writers);
        Ok(options)
    }

    /// A handoff's options as the project and its settings have them, with no writer.
    pub(super) fn options(&self, thread: &str, to: &str) -> Result<Options> {
        let settings = &self.settings()?.handoff;
        let mut options = self.located(Options::new(thread, to, self.project.folders.private()))?;
        options.max_bytes = settings.max_bytes.unwrap_or(options.max_bytes);
        options.window_bytes = settings.window_bytes.unwrap_or(options.window_bytes);
        options.writer_window_bytes =
            settings.writer_window_bytes.unwrap_or(options.writer_window_bytes);
        Ok(options)
    }

    /// The options, with what the successor should know of the working copy and the ledger's place.
    pub(super) fn located(&self, mut options: Options) -> Result<Options> {
        let workplace = self.workplace(&options.thread)?;
        options.engines = self.project.engines.clone();
        options.rule_files = self.rule_files(&options.thread, &workplace.folders.root)?;
        options.git_state = self.git_state(&workplace);
        options.db = self.project.db_for_commands().or(options.db);
        Ok(options)
    }

    /// The rule files that the thread's engines have been reading, relative to the project's root.
    fn rule_files(&self, thread: &str, root: &Path) -> Result<Vec<String>> {
        let engines = &self.project.engines;
        let joined = self.ledger()?.joined_to(thread)?.into_iter();
        let engines = joined.filter_map(|joined| engines.get(&joined.engine));
        let files = BTreeSet::from_iter(engines.flat_map(|engine| engine.spec().rule_files));
        Ok(files
            .into_iter()
            .filter(|file| root.join(file).exists())
            .map(ToString::to_string)
            .collect())
    }

    pub(super) fn hand_off(&self, options: &Options) -> Result<Handoff> {
        if options.out.is_none() {
            self.project.folders.make_private()?;
        }
        let ledger = self.ledger()?;
        let climb = || {
            Ok(match options.writers.is_empty() {
                true => hand_off(ledger, options)?,
                false => self.during(Progress::Drafting, || hand_off(ledger, options))?,
            })
        };
        self.announcing(climb, |handoff, ask| handoff.ask == Some(ask.id))
    }

    /// A note taken before a conversation began went to the thread of the one before it.
    fn remark_on_notes_elsewhere(&self, thread: &str) -> Result<()> {
        if self.project.thread.is_some() {
            return Ok(());
        }
        let (ledger, since) = (self.ledger()?, self.project.now() - NOTED_WITHIN);
        let previous = ledger
            .conversations()?
            .into_iter()
            .find(|(name, joined)| joined.folder == self.project.folders.root && name != thread);
        // Damage to another thread is no reason to fail this handoff.
        if let Some((thread, joined)) = &previous
            && let Ok(notes @ 1..) = notes_after(ledger, thread, since.max(joined.active))
        {
            self.remark(Remark::NotesElsewhere { thread, notes });
        }
        Ok(())
    }

    /// Two engines must never work in one folder at once.
    pub(super) fn remark_if_it_may_resume(&self, thread: &str) -> Result<()> {
        let (ledger, mut engine) = (self.ledger()?, None);
        let read =
            ledger.events(&ledger.thread(thread)?, Order::NewestFirst, |event| match event.body {
                Body::Noted(noted) if noted.what == noloss_ledger::Notice::Limit => {
                    engine = event.tags.engine.filter(|_| noted.resumes);
                    Break(())
                }
                Body::Message(_) | Body::Call(_) if event.by == By::Agent => Break(()),
                _ => Continue(()),
            });
        // A damaged thread has parked the handoff, which says so.
        if !matches!(read, Err(noloss_ledger::Error::Damaged(_))) {
            read?;
        }
        if let Some(engine) = engine {
            self.remark(Remark::MayResume(&self.project.engine_title(&engine)));
        }
        Ok(())
    }
}
