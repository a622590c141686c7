//! `status`, which is also what `noloss` alone shows.

use std::collections::BTreeMap;

use noloss::handoff::Ended;
use noloss::handoff::wording::count;
use noloss::ledger::ItemKind;
use noloss::verifier::quote::excerpt;
use noloss::{Project, Status};

use crate::args;
use crate::error::{Exit, Result};
use crate::output::{BOLD, DIM, Output, WARNING, short};
use crate::summary::{self, TITLE_CHARS, field, prose_field, title};

/// So that it all fits one screen.
const LISTED_ITEMS: usize = 8;
const LISTED_ASKS: usize = 3;
const LINE_CHARS: usize = 68;
const TEXT_CHARS: usize = 220;

pub(super) fn run(project: &Project, out: &Output) -> Result<Exit> {
    out.report(&project.status()?, |status| print(project, out, status));
    Ok(Exit::Done)
}

/// The status in a project, and elsewhere the help.
pub(crate) fn or_help(project: &Project, out: &Output) -> Result<Exit> {
    let status = project.status()?;
    if is_empty(&status) && !project.has_root() && !out.is_json() {
        out.say(args::command().render_help().ansi());
    } else {
        out.report(&status, |status| print(project, out, status));
    }
    Ok(Exit::Done)
}

fn is_empty(status: &Status) -> bool {
    status.ended.is_none() && status.open == 0 && status.asks == 0
}

fn print(project: &Project, out: &Output, status: &Status) {
    if is_empty(status) {
        out.say(format!("Nothing has been said or noted in thread {} yet.", status.thread));
        return field(
            out,
            "Next",
            [format!("work with an engine here, or see {} --help", out.program())],
        );
    }
    let name =
        status.title.as_ref().map(|name| format!("{BOLD}{}{BOLD:#} ", excerpt(name, TITLE_CHARS)));
    let engine = status.engine.as_deref().map(|engine| title(engine) + ", ").unwrap_or_default();
    out.say(format!("{}{DIM}({engine}thread {}){DIM:#}", name.unwrap_or_default(), status.thread));
    prose_field(out, "Task", status.task.iter().map(|task| excerpt(&task.text, TEXT_CHARS)));
    field(out, "Last turn", status.ended.map(ending));
    prose_field(out, "Last said", status.conclusion.iter().map(|text| excerpt(text, TEXT_CHARS)));
    prose_field(
        out,
        "Cut short",
        status.unfinished.iter().map(|task| excerpt(&task.text, TEXT_CHARS)),
    );
    field(out, "Open", open(out, status));
    let waiting = status.waiting.iter().take(LISTED_ASKS);
    let more = status.waiting.len().saturating_sub(LISTED_ASKS);
    let waiting =
        waiting.map(|ask| format!("{}  {}", short(ask.id), excerpt(&ask.question, LINE_CHARS)));
    field(out, "For you", waiting.chain((more > 0).then(|| format!("and {more} more"))));
    field(out, "Next", [format!("{} {}", out.program(), next_command(project, status))]);
}

fn ending(ended: Ended) -> String {
    match ended {
        Ended::Answered => "answered".to_owned(),
        Ended::Interrupted => "interrupted by you".to_owned(),
        Ended::Limit => format!("{WARNING}stopped at a usage limit{WARNING:#}"),
        _ => "not finished".to_owned(),
    }
}

/// The counts, and then the items that matter most. Files are only counted.
fn open(out: &Output, status: &Status) -> Vec<String> {
    let mut counts = BTreeMap::new();
    status.open_items.iter().for_each(|item| *counts.entry(item.kind).or_default() += 1);
    let lapsed = (status.lapsed > 0).then(|| format!("; {} probably settled", status.lapsed));
    let mut lines = vec![summary::item_counts(&counts) + &lapsed.unwrap_or_default()];
    let mut items =
        Vec::from_iter(status.open_items.iter().filter(|it| it.kind != ItemKind::Artifact));
    items.sort_by_key(|item| (item.inferred, item.kind));
    lines.extend(items.iter().take(LISTED_ITEMS).map(|item| {
        let text = excerpt(&item.text, LINE_CHARS - 20);
        format!("{DIM}{}{DIM:#}  {:<10}  {text}", short(item.id), item.kind)
    }));
    if let more @ 1.. = items.len().saturating_sub(LISTED_ITEMS) {
        lines.push(out.runnable(&format!("and {}: `noloss items`", count(more as u64, "other"))));
    }
    lines
}

fn next_command(project: &Project, status: &Status) -> String {
    let thread = project.named_thread().map(|name| format!(" --thread {name}")).unwrap_or_default();
    if status.asks > 0 {
        return format!("asks{thread}");
    }
    if !status.earlier_engines.is_empty() {
        return format!("back{thread}");
    }
    let mut others = project.engines().iter().filter(|engine| {
        engine.launcher().is_some()
            && status.engine.as_deref() != Some(engine.name())
            && engine.is_installed(project.environment())
    });
    format!("handoff --to {}{thread}", others.next().map_or("ENGINE", |engine| engine.name()))
}
