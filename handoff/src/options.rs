//! What a handoff is asked to do.

use std::path::PathBuf;

use noloss_engines::{Access, Environment, ModelRef, Registry};
use noloss_ledger::Ledger;

use crate::error::{Error, Result};

/// The arguments of [`hand_off`](crate::hand_off).
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The thread to hand off.
    pub thread: String,
    /// The successor: an engine's name, or any other.
    pub to: String,
    /// The outgoing engine. By default, that of the thread's last event that names one.
    pub from: Option<String>,
    /// The phase of the work, for the audit.
    pub phase: Option<String>,
    /// Why the work is changing hands.
    pub reason: Option<String>,
    /// The role that the successor is to play.
    pub role: Option<String>,
    /// The same key again gives the first handoff, and makes no other.
    pub key: Option<String>,
    /// Models that may draft the brief, in the order to try them. With none, the floor is used.
    pub writers: Vec<ModelRef>,
    /// The engines that are known. The built-in ones, unless set.
    pub engines: Registry,
    /// How the writers are reached.
    pub access: Access,
    /// The seed's budget. Items and typed words are never cut to meet it.
    pub max_bytes: usize,
    /// The most that the successor can take. A seed is never larger.
    pub window_bytes: usize,
    /// How much of the conversation a writer is shown.
    pub writer_window_bytes: usize,
    /// The bundle goes to `handoffs/ID` under this folder.
    pub folder: PathBuf,
    /// The bundle's own folder, instead. It must be empty or absent.
    pub out: Option<PathBuf>,
    /// The state of the working copy, such as `git status` prints.
    pub git_state: Option<String>,
    /// What the successor must pass as `--db`, if it wouldn't find the ledger by itself.
    pub db: Option<String>,
    /// The outgoing engine's rule files, by path.
    pub rule_files: Vec<String>,
    /// Whether the successor is to read the seed and start nothing.
    pub wait: bool,
    /// What brought the handoff about.
    pub trigger: Trigger,
}

/// What brought a handoff about, which decides what its seed may leave out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// Someone asked for it, and the successor starts from nothing.
    #[default]
    Request,
    /// The engine has compacted its conversation. No person can be asked in the middle of a turn, so
    /// typed words that don't fit the window go by reference, and open items may pass it.
    Compaction,
    /// One of the successor's earlier conversations is resumed, and gets a catch-up.
    Resume {
        /// The engine's id for that conversation.
        session: String,
        /// The files that have changed since it was last active.
        changed_files: Vec<String>,
    },
}

impl Options {
    /// The default budget of a seed.
    pub const MAX_BYTES: usize = 48 * 1024;
    /// The default window of a successor.
    pub const WINDOW_BYTES: usize = 400_000;
    /// The `reason` that is recorded for a handoff across a compaction.
    pub const COMPACTION: &str = "compaction";

    /// A handoff of `thread` with no writers, whose bundle goes under `folder`.
    pub fn new(
        thread: impl Into<String>,
        to: impl Into<String>,
        folder: impl Into<PathBuf>,
    ) -> Self {
        let folder = folder.into();
        Self {
            thread: thread.into(),
            to: to.into(),
            from: None,
            phase: None,
            reason: None,
            role: None,
            key: None,
            writers: Vec::new(),
            engines: Registry::builtin(),
            access: Access::new(Environment::default(), folder.clone()),
            max_bytes: Self::MAX_BYTES,
            window_bytes: Self::WINDOW_BYTES,
            writer_window_bytes: 100_000,
            folder,
            out: None,
            git_state: None,
            db: None,
            rule_files: Vec::new(),
            wait: false,
            trigger: Trigger::Request,
        }
    }

    /// Refuses what can't work, before any writer is paid for.
    pub(crate) fn check(&self, ledger: &Ledger) -> Result<()> {
        if self.to.trim().is_empty() {
            return Err(Error::Invalid(
                "the successor's name is blank; give an engine's name, or any other".into(),
            ));
        }
        self.out.as_deref().map_or(Ok(()), |out| crate::bundle::check_free(ledger, out))
    }

    /// The same, with no secret in any text that reaches a seed or an envelope.
    pub(crate) fn redacted(&self, ledger: &Ledger) -> Self {
        let mut options = self.clone();
        let Self { to, from, phase, reason, role, git_state, db, rule_files, trigger, .. } =
            &mut options;
        let changed_files = match trigger {
            Trigger::Resume { changed_files, .. } => changed_files.as_mut_slice(),
            _ => &mut [],
        };
        let texts = [from, phase, reason, role, git_state, db].into_iter().flatten();
        for text in texts.chain([to]).chain(rule_files).chain(changed_files) {
            *text = ledger.redact(text).into_owned();
        }
        options
    }

    pub(crate) fn follows_compaction(&self) -> bool {
        self.trigger == Trigger::Compaction
    }

    /// The conversation that is to get a catch-up.
    pub(crate) fn resumes(&self) -> Option<&str> {
        match &self.trigger {
            Trigger::Resume { session, .. } => Some(session),
            _ => None,
        }
    }
}
