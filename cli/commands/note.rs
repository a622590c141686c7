//! `note`, `close`, `reopen` and `retire`: single events, by hand.

use std::path::Path;

use clap::Args;
use noloss_ledger::{Body, By, Draft, Id, ItemKind, Opened, Writer};
use noloss_verifier::quote::excerpt;

use super::append::Written;
use crate::context::Context;
use crate::error::{Exit, Failure, Result};
use crate::threads::SETTINGS_TOPIC;
use crate::{input, settings};

#[derive(Args)]
struct Speaker {
    /// Whose words these are: user, agent, tool or system [default: user; agent in an engine's shell]
    #[arg(long, value_name = "WHO")]
    by: Option<By>,
}

#[derive(Args)]
pub(crate) struct Note {
    /// work, question, decision, assumption, finding, artifact or constraint
    kind: ItemKind,
    /// What is open; for an artifact, its path
    text: String,
    /// The reason for it
    #[arg(long)]
    why: Option<String>,
    /// An item that it refers to
    #[arg(long = "ref", value_name = "ID")]
    refs: Vec<String>,
    /// The open item that it replaces
    #[arg(long, value_name = "ID")]
    supersedes: Option<String>,
    /// Makes a repeat harmless
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    speaker: Speaker,
}

impl Note {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let text = if self.text == "-" {
            input::read(Path::new("-"))?.trim_end().to_owned()
        } else {
            self.text
        };
        self.speaker.write(context, &context.thread_to_write()?, |writer, by| {
            let item =
                |reference: &String| writer.ledger().resolve_item(writer.thread(), reference);
            let mut opened = Opened::new(self.kind, text);
            opened.why = self.why;
            opened.refs = self.refs.iter().map(item).collect::<Result<_, _>>()?;
            opened.supersedes = self.supersedes.as_ref().map(item).transpose()?;
            opened.supersedes.map_or(Ok(()), |id| spare_setting(context, writer, by, id))?;
            let mut draft = Draft::open(by, opened);
            draft.tags.key = self.key;
            Ok(draft)
        })
    }
}

#[derive(Args)]
pub(crate) struct Close {
    /// The item's id, or the end of it
    id: String,
    /// How it was settled
    note: Option<String>,
    #[command(flatten)]
    speaker: Speaker,
}

impl Close {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        self.speaker.write(context, &context.thread_holding(&self.id)?, |writer, by| {
            let id = writer.ledger().resolve_item(writer.thread(), &self.id)?;
            spare_setting(context, writer, by, id)?;
            Ok(Draft::close(by, id, self.note))
        })
    }
}

#[derive(Args)]
pub(crate) struct Reopen {
    /// The item's id, or the end of it
    id: String,
    #[command(flatten)]
    speaker: Speaker,
}

impl Reopen {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        self.speaker.write(context, &context.thread_holding(&self.id)?, |writer, by| {
            Ok(writer.reopening(by, writer.ledger().resolve_item(writer.thread(), &self.id)?)?)
        })
    }
}

#[derive(Args)]
pub(crate) struct Retire {
    /// The message's id, or the end of it
    id: String,
    #[command(flatten)]
    speaker: Speaker,
}

impl Retire {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        self.speaker.write(context, &context.thread_holding(&self.id)?, |writer, by| {
            Ok(Draft::new(
                by,
                Body::Retired {
                    retires: writer.ledger().resolve_event(writer.thread(), &self.id)?,
                },
            ))
        })
    }
}

/// Refuses to end an item that the settings would open again.
fn spare_setting(context: &Context<'_>, writer: &Writer<'_>, by: By, id: Id) -> Result<()> {
    let item = writer.ledger().find_item(writer.thread(), id)?;
    if let Some(item) = item.filter(|item| item.topic.as_deref() == Some(SETTINGS_TOPIC))
        && by == By::User
        && context.settings()?.has_term(&item.text)
    {
        let cause = format!("{id} comes from {}, which would open it again", settings::FILE);
        return Err(Failure::invalid(format!("{cause}; remove it there")));
    }
    Ok(())
}

impl Speaker {
    fn write(
        &self,
        context: &Context<'_>,
        thread: &str,
        draft: impl FnOnce(&Writer<'_>, By) -> Result<Draft>,
    ) -> Result<Exit> {
        let ledger = context.ledger()?;
        let mut writer = ledger.write(thread)?;
        let draft = draft(&writer, self.by.unwrap_or_else(|| context.speaker()))?;
        let (did, about) = match &draft.body {
            Body::Closed(closed) => ("Closed", Some(closed.closes)),
            Body::Reopened(back) => ("Reopened", Some(back.reopens)),
            Body::Retired { retires } => ("Retired", Some(*retires)),
            _ => ("Opened", None),
        };
        let appended = writer.append(draft)?;
        let about = ledger.event(writer.thread(), about.unwrap_or(appended.id))?;
        writer.commit()?;
        context.out.report(&Written { appended, thread }, |_| {
            let text = excerpt(about.body.text().unwrap_or_default(), 60);
            context.out.say(format!("{did} {} in thread {thread}: {text}", about.id));
        });
        Ok(Exit::Done)
    }
}
