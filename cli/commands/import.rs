//! `import` and `sessions`.

use std::path::Path;

use clap::Args;
use noloss::handoff::Imported;
use noloss::handoff::wording::{count, size};
use noloss::verifier::quote::excerpt;
use noloss::{ImportRequest, Project, Session, Source};
use tempfile::NamedTempFile;

use super::launch::WithRedactions;
use super::models::{Extraction, model};
use crate::error::{Exit, Result};
use crate::input;
use crate::output::{Output, local_time, safe, short_session};
use crate::summary::TITLE_CHARS;

/// An `ENGINE|FILE` argument.
pub(super) struct NamedSource {
    pub(super) source: Option<Source>,
    /// Holds stdin for as long as it is read from.
    _spooled: Option<NamedTempFile>,
}

impl NamedSource {
    pub(super) fn parse(project: &Project, word: Option<&str>) -> Result<Self> {
        let is_stdin = word.is_some_and(|word| input::is_stdin(Path::new(word)));
        let spooled = is_stdin.then(input::spool_stdin).transpose()?;
        let source = word.map(|word| match &spooled {
            Some(file) => Source::File(file.path().to_owned()),
            None if project.engines().get(word).is_some() => Source::Engine(word.to_owned()),
            None => Source::File(word.into()),
        });
        Ok(Self { source, _spooled: spooled })
    }
}

#[derive(Args)]
pub(crate) struct Import {
    /// An engine, or a transcript [default: the project's newest conversation]
    #[arg(value_name = "ENGINE|FILE")]
    source: Option<String>,
    /// The engine's id for the conversation
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    extraction: Extraction,
}

impl Import {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let (from, mut request) =
            (NamedSource::parse(project, self.source.as_deref())?, ImportRequest::default());
        (request.from, request.session) = (from.source.clone(), self.session);
        request.extractor = model(project, self.extraction.extractor.as_deref())?;
        request.timeout = self.extraction.writer_timeout;
        let imported = project.import(&request)?;
        out.report(&WithRedactions::of(&imported, project), |_| print(out, &imported));
        Ok(Exit::Done)
    }
}

fn print(out: &Output, imported: &Imported) {
    let Imported { thread, engine, session, events, forked_from, .. } = imported;
    let copy = forked_from.as_ref().map(|parent| format!(", which starts as a copy of {parent}"));
    let (events, copy) = (count(*events, "new event"), copy.unwrap_or_default());
    out.say(format!(
        "{events} from {} {} in thread {thread}{copy}.",
        engine.title(),
        safe(session)
    ));
    for receipt in &imported.receipts {
        out.say(format!("Handoff {}: {}.", receipt.handoff, receipt.delivery));
    }
    if imported.unfinished_bytes > 0 {
        out.say("A half-written last line waits for the next import.");
    }
}

#[derive(Args)]
pub(crate) struct Sessions {
    /// Only this engine's
    engine: Option<String>,
}

impl Sessions {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let row = |Session { conversation: found, thread, .. }: &Session| {
            vec![
                found.engine.to_string(),
                if out.is_interactive() {
                    short_session(&found.session)
                } else {
                    found.session.clone()
                },
                local_time(found.updated),
                size(found.bytes),
                thread.clone().unwrap_or_default(),
                excerpt(found.title.as_deref().unwrap_or_default(), TITLE_CHARS),
            ]
        };
        out.report(&project.sessions(self.engine.as_deref())?, |sessions| {
            let folder = safe(&project.conversations_folder().to_string_lossy());
            let none = format!("No conversation in {folder}. --cwd looks in another folder.");
            let header = ["engine", "id", "updated", "size", "thread", "title"];
            out.table(&header, sessions.iter().map(row), &none);
        });
        Ok(Exit::Done)
    }
}
