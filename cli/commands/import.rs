//! `import` and `sessions`.

use std::collections::HashMap;

use clap::Args;
use noloss_engines::Conversation;
use noloss_handoff::Imported;
use noloss_handoff::wording::{count, size};
use noloss_verifier::quote::excerpt;
use serde::Serialize;

use super::handoff::Extraction;
use crate::context::Context;
use crate::engines::{self, Engine};
use crate::error::{Exit, Result};
use crate::output::{local_time, safe};
use crate::picker::short_id;
use crate::source::{Source, TITLE_CHARS, title};

#[derive(Args)]
pub(crate) struct Import {
    /// An engine, or a transcript [default: this folder's newest conversation]
    #[arg(value_name = "ENGINE|FILE")]
    source: Option<Source>,
    /// The engine's id for the conversation
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    extraction: Extraction,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    imported: &'a Imported,
    redacted: u64,
}

impl Import {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let extractor = self.extraction.model(context)?;
        let conversation = context.choose(self.source.as_ref(), self.session.as_deref())?;
        let imported = context
            .import(&conversation.ok_or_else(|| context.no_conversation(self.source.as_ref()))?)?;
        self.extraction.run(context, extractor.as_ref(), &imported.thread)?;
        context.out.report(
            &Report { imported: &imported, redacted: context.secrets_redacted() },
            |_| {
                let Imported { thread, engine, session, events, .. } = &imported;
                let copy = imported
                    .forked_from
                    .as_ref()
                    .map(|parent| format!(", which starts as a copy of {parent}"))
                    .unwrap_or_default();
                context.out.say(format!(
                    "{} from {} {} in thread {thread}{copy}.",
                    count(*events, "new event"),
                    engine.title(),
                    safe(session)
                ));
                for receipt in &imported.receipts {
                    context.out.say(format!("Handoff {}: {}.", receipt.handoff, receipt.delivery));
                }
                if imported.unfinished_bytes > 0 {
                    context.out.say("A half-written last line waits for the next import.");
                }
            },
        );
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub(crate) struct Sessions {
    /// Only this engine's
    #[arg(value_parser = engines::named)]
    engine: Option<Engine>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    conversation: Conversation,
    /// Its thread, once it has been imported.
    thread: Option<String>,
}

impl Sessions {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let ledger = context.ledger_if_any()?;
        let mut threads: HashMap<_, _> = ledger
            .conversations()?
            .into_iter()
            .map(|(thread, joined)| ((joined.engine, joined.session), thread))
            .collect();
        let found =
            context.conversations(self.engine.map_or(engines::all(), std::slice::from_ref))?;
        let listed = |mut conversation: Conversation| {
            conversation.title = title(&conversation, ledger);
            let key = (conversation.engine.to_string(), conversation.session.clone());
            Listed { thread: threads.remove(&key), conversation }
        };
        context.out.report(&found.into_iter().map(listed).collect::<Vec<_>>(), |sessions| {
            let row = |Listed { conversation: found, thread }: &Listed| {
                let title = excerpt(found.title.as_deref().unwrap_or_default(), TITLE_CHARS);
                let is_narrow = context.out.is_interactive();
                let id = if is_narrow { short_id(&found.session) } else { &found.session };
                vec![
                    found.engine.to_string(),
                    id.to_owned(),
                    local_time(found.updated),
                    size(found.bytes),
                    thread.clone().unwrap_or_default(),
                    title,
                ]
            };
            let none = format!(
                "No conversation in {}. --cwd looks in another folder.",
                safe(&context.conversations_folder().to_string_lossy())
            );
            context.out.table(
                &["engine", "id", "updated", "size", "thread", "title"],
                sessions.iter().map(row),
                &none,
            );
        });
        Ok(Exit::Done)
    }
}
