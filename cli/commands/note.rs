//! `note`, `close`, `reopen` and `retire`: single events, by hand.

use std::path::Path;

use clap::Args;
use noloss::ledger::{By, Id, Item, ItemKind, State};
use noloss::verifier::quote::excerpt;
use noloss::{Author, Changed, Project, Which};

use crate::error::{Exit, Failure, Result};
use crate::output::{Output, short};
use crate::{input, summary};

/// A shorter last word is taken for a note, even if some item's id ends with it.
const MIN_ID_CHARS: usize = 4;

#[derive(Args)]
struct Speaker {
    /// Whose words these are: user, agent, tool or system [default: user; agent in an engine's shell]
    #[arg(long, value_name = "WHO")]
    by: Option<By>,
}

impl Speaker {
    fn author(&self) -> Author {
        self.by.map(Author::from).unwrap_or_default()
    }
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
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let text = match Path::new(&self.text) {
            stdin if input::is_stdin(stdin) => input::read(stdin)?.trim_end().to_owned(),
            _ => self.text,
        };
        let mut note = noloss::Note::new(self.kind, text);
        (note.why, note.refs, note.supersedes) = (self.why, self.refs, self.supersedes);
        (note.key, note.author) = (self.key, self.speaker.author());
        Ok(report(out, "Opened", &[project.note(note)?]))
    }
}

#[derive(Args)]
pub(crate) struct Close {
    /// The items' ids or their ends, and then how they were settled [default: tick them in a list]
    #[arg(value_name = "ID... [NOTE]")]
    words: Vec<String>,
    /// How they were settled, if that could be taken for an id
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    speaker: Speaker,
}

impl Close {
    pub(super) fn run(mut self, project: &Project, out: &Output) -> Result<Exit> {
        if let (None, [_, .., last]) = (&self.note, &self.words[..])
            && !is_id(project, last)?
        {
            self.note = self.words.pop();
        }
        let is_closable = |item: &Item| {
            item.is_closable() && item.topic.as_deref() != Some(noloss::settings::TOPIC)
        };
        let ids = given_or_ticked(project, out, self.words, "close", is_closable)?;
        let closed = project.close(&ids, self.note.as_deref(), &self.speaker.author())?;
        let exit = report(out, "Closed", &closed);
        if let Some(note) =
            closed.first().and_then(|it| it.note.as_ref()).filter(|_| !out.is_json())
        {
            // Shown, so that a mistyped id is not taken for a note unseen.
            out.say(format!("Note: {}", excerpt(note, 70)));
        }
        Ok(exit)
    }
}

/// A whole id that names nothing is a mistyped one, not a note.
fn is_id(project: &Project, word: &str) -> Result<bool> {
    let names_nothing = || matches!(project.show(word), Err(noloss::Error::UnknownId(_)));
    Ok((word.len() >= MIN_ID_CHARS && project.names_item(word)?)
        || (word.parse::<Id>().is_ok() && names_nothing()))
}

#[derive(Args)]
pub(crate) struct Reopen {
    /// The items' ids, or their ends [default: tick them in a list]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    speaker: Speaker,
}

impl Reopen {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let has_ended = |item: &Item| matches!(item.state, State::Lapsed | State::Closed);
        let ids = given_or_ticked(project, out, self.ids, "reopen", has_ended)?;
        Ok(report(out, "Reopened", &project.reopen(&ids, &self.speaker.author())?))
    }
}

#[derive(Args)]
pub(crate) struct Retire {
    /// The messages' ids, or their ends
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    speaker: Speaker,
}

impl Retire {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        Ok(report(out, "Retired", &project.retire(&self.ids, &self.speaker.author())?))
    }
}

/// The ids that were given, or else those that a person ticks among the items that are `offered`.
fn given_or_ticked(
    project: &Project,
    out: &Output,
    given: Vec<String>,
    verb: &str,
    offered: impl Fn(&Item) -> bool,
) -> Result<Vec<String>> {
    if !given.is_empty() {
        return Ok(given);
    }
    if !out.is_interactive() {
        let message =
            format!("there is no id to {verb}; give some (`noloss items --all` lists them)");
        return Err(Failure::new("usage", message));
    }
    let mut items = project.items(Which::All)?.items;
    items.retain(offered);
    items.sort_by_key(|it| (it.state, it.kind == ItemKind::Artifact, std::cmp::Reverse(it.seq)));
    if items.is_empty() {
        return Ok(Vec::new());
    }
    let row = |it: &Item| {
        format!("{}  {}: {}", short(it.id), summary::item_kind(it), excerpt(&it.text, 60))
    };
    let question = format!("Which items to {verb}?");
    let list = inquire::MultiSelect::new(&question, items.iter().map(row).collect());
    let ticked =
        list.with_page_size(15).with_formatter(&|rows| rows.len().to_string()).raw_prompt();
    let ticked = ticked.map_err(|_| Failure::new("interrupted", "nothing was changed"))?;
    Ok(ticked.into_iter().map(|row| items[row.index].id.to_string()).collect())
}

/// With `--json`: one object for one event, and an array for several.
fn report(out: &Output, did: &str, changes: &[Changed]) -> Exit {
    match changes {
        [only] if out.is_json() => out.json(only),
        _ if out.is_json() => out.json(changes),
        [] => out.say("Nothing was changed."),
        _ => {
            for Changed { written, subject, text, .. } in changes {
                out.say(format!(
                    "{did} {subject} in thread {}: {}",
                    written.thread,
                    excerpt(text, 60)
                ));
            }
        }
    }
    Exit::Done
}
