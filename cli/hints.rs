//! What to do about each of the library's errors, in terms of commands and flags.

use std::io::ErrorKind;

use noloss::Error;
use noloss::engines::{EngineRef, ReadError, Registry};
use noloss::handoff::Error as HandoffError;
use noloss::ledger::{Error as LedgerError, IdKind};

use crate::error::{Failure, Message, without_passwords};
use crate::output::Output;
use crate::remarks::row;
use crate::summary;

impl Output {
    pub(crate) fn describe(&self, failure: &Failure) -> Message {
        match failure {
            Failure::Library(error) => Message::new(error.code(), self.with_hint(error)),
            Failure::Own(message) => message.clone(),
        }
    }

    /// The cause, and then the remedy, with paths and commands that work from where the user is.
    pub(crate) fn with_hint(&self, error: &Error) -> String {
        if let Error::NotCopied { handoff, .. } = error {
            let noloss = self.program();
            return format!(
                "{error}; the handoff stands, and `{noloss} show {handoff} --seed` prints it"
            );
        }
        let Error::NotLaunched { handoff, seed, cause } = error else { return with_hint(error) };
        let seed = seed.as_ref().map(|seed| format!("the seed is at {}; ", self.shown(seed)));
        let (cause, seed, noloss) = (with_hint(cause), seed.unwrap_or_default(), self.program());
        format!("{cause} ({seed}`{noloss} launch {handoff}` tries again)")
    }
}

/// The cause, and then the remedy.
pub(crate) fn with_hint(error: &Error) -> String {
    without_passwords(&match error {
        Error::At { place, cause } => format!("{place}: {}", with_hint(cause)),
        Error::SeveralLive(live) => {
            let rows = String::from_iter(live.iter().map(|it| format!("\n  {}", row(it))));
            format!("{error}; name one with --session:{rows}")
        }
        Error::AskSettled(answer) => {
            format!("{error}: {}; `noloss asks` lists what waits", summary::settled(answer))
        }
        _ => hint(error).map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}")),
    })
}

fn hint(error: &Error) -> Option<String> {
    let engines = |has: fn(&EngineRef) -> bool| Registry::builtin().names(has);
    Some(match error {
        Error::NoTranscript { nearest_engine: Some(engine), .. }
        | Error::UnknownEngine { nearest: Some(engine), .. } => format!("did you mean `{engine}`?"),
        Error::NoTranscript { .. } => {
            format!("give a transcript, or {}", engines(|it| it.transcripts().is_some()))
        }
        Error::UnknownEngine { .. } => format!("use {}", engines(|_| true)),
        Error::NoEngineInstalled => format!("name one: {}", engines(|it| it.hooks().is_some())),
        Error::WrongAnswer(ask) => format!("use one of: {}", ask.commands.join(", ")),
        Error::Handoff(HandoffError::RangeInLedger { handoff, .. }) => format!(
            "name that ledger with --db, or ask for the bundle that `noloss bundle {handoff} --out DIR` writes"
        ),
        _ => fixed_hint(error)?.to_owned(),
    })
}

fn fixed_hint(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::Ledger(error) | Error::Review(noloss::review::Error::Ledger(error)) => {
            ledger_hint(error)?
        }
        Error::Handoff(error) => handoff_hint(error)?,
        Error::Unreadable { cause, .. } if cause.kind() == ErrorKind::InvalidData => {
            "save it as UTF-8"
        }
        Error::Unreadable { cause, .. } if cause.kind() != ErrorKind::OutOfMemory => {
            "check the path"
        }
        Error::Unreadable { .. } | Error::TooLarge { .. } => "split or shorten it",
        Error::Unwritable { .. } => "check that the disk has room and the folder is writable",
        Error::FileExists(_) => "name another file, or add --force",
        Error::IsTheLedger(_) => "name another file",
        Error::NoLedger(_) => "check --db or NOLOSS_DB",
        Error::FolderName(_) => "rename it, or work in another folder",
        Error::NoHome => "set HOME or XDG_DATA_HOME",
        Error::Settings { .. } => "correct it (`noloss schema settings` lists every key)",
        Error::UntrustedSetting(_) => "read it, then run `noloss trust`",
        Error::UntrustedLedger(_) => {
            "if you want its items carried as your own, run `noloss trust`; else name another ledger with --db"
        }
        Error::NothingToTrust(_) => "run this in the project that has one",
        Error::UnknownRole(_) => "name one under [roles] in noloss.toml, or give --to",
        Error::NoJudge => "give --judge, or name one under [judges] in noloss.toml",
        Error::Review(noloss::review::Error::UnknownRecord(_)) => "`noloss gate show` lists them",
        Error::NoCap => "set one under [budget] in noloss.toml",
        Error::NoPostgres => "build it with the feature `postgres`",
        Error::PasswordInSettings => "leave that out, and set PGPASSWORD where the engine runs",
        Error::NotAUrl => "give --db as postgres://USER@HOST/NAME",
        Error::NoConversation { .. } => {
            "run noloss in the folder where the engine ran, name that folder with --cwd, or give a transcript's path"
        }
        Error::OtherSession { .. } => "leave out --session",
        Error::UnknownSession(_) | Error::AmbiguousSession(_) => "`noloss sessions` lists them",
        Error::NoneChosen => "name one with --session",
        Error::AmbiguousThread(_) => "name one with --thread",
        Error::UnknownCaller(_) => "name its thread with --thread (`noloss threads` lists them)",
        Error::NoEarlierConversation(_) => "`noloss handoff --to ENGINE` starts a new one",
        Error::EmptyThread(_) => "`noloss import` reads a conversation into it",
        Error::UnknownId(_) => "`noloss items --all` and `noloss log` list the ids",
        Error::SeveralThreads(..) => "give each thread's ids in a command of their own",
        Error::FromSettings(_) => "remove it there",
        Error::NotABrief(_) => "`noloss schema brief` describes it",
        Error::OwnId => "remove `id`, and use `key` to know the event again",
        Error::NotAnEvent(_) => "write one JSON object a line, as `noloss schema append` describes",
        Error::SearchTooLong => "give a part of it",
        Error::NotAPerson { .. } => "run it in a terminal of your own",
        Error::EngineFailed { .. } => "see its output",
        Error::EngineInterrupted(_) => "`noloss handoff` carries its work on",
        Error::EngineLost(_) => "check whether it is still running",
        Error::Signals(_) => "try again",
        Error::RunInProgress => "end that `noloss run`, or use a worktree of your own",
        Error::HookInput(_) => {
            "engines run this command, once `noloss install ENGINE` has set them up"
        }
        Error::HookTimedOut(_) | Error::HookCrashed => "run `noloss import`",
        _ => return None,
    })
}

fn ledger_hint(error: &LedgerError) -> Option<&'static str> {
    Some(match error {
        LedgerError::Damaged(_) => {
            "run `noloss check`, and restore the ledger from a backup if events are damaged"
        }
        LedgerError::UnknownThread(_) => "`noloss threads` lists them",
        LedgerError::UnknownId { what: IdKind::Item, .. } => "`noloss items --all` lists them",
        LedgerError::UnknownId { what: IdKind::Event, .. } => "`noloss log` lists them",
        LedgerError::UnknownId { what: IdKind::Handoff, .. } => "`noloss handoffs` lists them",
        LedgerError::UnknownId { what: IdKind::Ask, .. } => "`noloss asks` lists them",
        LedgerError::NotOpen(_) => "`noloss items --all` shows how it was closed",
        LedgerError::AlreadyOpen(_) => "`noloss items` lists the open ones",
        LedgerError::NotAMessage(_) => "`noloss close` closes an item",
        LedgerError::Pack(_) => "have it made again with `noloss pack`",
        LedgerError::Diverged { .. } => "take it in under another name, with --as NAME",
        LedgerError::UserAloneErases => "ask them to run the command in a terminal of their own",
        _ => return None,
    })
}

fn handoff_hint(error: &HandoffError) -> Option<&'static str> {
    Some(match error {
        HandoffError::Read(ReadError::NotTranscript { .. }) => {
            "`noloss sessions` lists this folder's conversations"
        }
        HandoffError::Read(ReadError::NoSuchSession { .. }) => "`noloss sessions` lists their ids",
        HandoffError::Read(ReadError::SeveralSessions { .. }) => "choose one with --session",
        HandoffError::NoUserTurn(_) => {
            "choose another conversation (`noloss sessions` lists them), or upgrade noloss if the engine's format is new"
        }
        HandoffError::NoSeed(_) => "`noloss handoffs` shows which were accepted",
        HandoffError::NotAccepted { .. } => "`noloss asks` lists what waits",
        HandoffError::NotAHandoffAsk(_) => "answer it with --approve or --reject",
        HandoffError::Write { .. } => {
            "check that the disk has room and the folder is writable, or choose another with --out"
        }
        HandoffError::Occupied(_) => "give --out a folder that is empty or doesn't exist yet",
        HandoffError::NotErased { .. } => "make it writable, then run the command again",
        HandoffError::NotABundle { .. } => {
            "give the folder that holds envelope.json, or an id that `noloss handoffs` lists"
        }
        HandoffError::EmptyThread(_) => "name a conversation with --from",
        HandoffError::Interrupted => "the same command can be run again",
        _ => return None,
    })
}
