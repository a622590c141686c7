//! The library's remarks, progress and questions, on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use noloss::handoff::Extracted;
use noloss::handoff::wording::count;
use noloss::verifier::quote::excerpt;
use noloss::{Candidate, Choice, Error, Frontend, NotResumed, Progress, Remark, WindDown};

use crate::output::{Output, local_time, safe, short_session};
use crate::summary::{self, TITLE_CHARS};

/// Smaller transcripts are read before a bar could be seen.
const BAR_FROM_BYTES: u64 = 8 << 20;

impl Frontend for Output {
    fn remark(&self, remark: Remark<'_>) {
        match remark {
            Remark::NoLedgerYet(path) => {
                self.remark_after_result(format!("There is no ledger at {} yet.", path.display()));
            }
            Remark::SettingSkipped(cause) => {
                self.remark(format!("Going on without a setting: {}.", self.with_hint(cause)));
            }
            Remark::EngineSkipped { engine, cause } => {
                self.remark(format!("Passing over {engine}: {}.", self.with_hint(cause)));
            }
            Remark::NotImported(cause) => self.remark_after_result(format!(
                "This may be out of date, as the conversation was not read: {}.",
                self.with_hint(cause)
            )),
            Remark::TookNewest(rivals) => self.remark(format!(
                "Taking the newest of {rivals} recent conversations; --session chooses another."
            )),
            Remark::PassedOver(newer) => self.remark(format!(
                "Passing over a newer conversation, which --session chooses: {}",
                row(newer)
            )),
            Remark::OtherThread(thread) => self.remark(format!(
                "That conversation belongs to the thread `{thread}`, and stays there."
            )),
            Remark::Extracted(extracted) => self.remark(extraction(extracted)),
            Remark::NotesElsewhere { thread, notes } => self.remark_after_result(format!(
                "This seed lacks {} that you took in the thread `{thread}`; `noloss items --thread {thread}` shows what is open there.",
                count(notes, "note")
            )),
            Remark::SeedOutdated(changes) => self.remark_after_result(format!(
                "This seed lacks {} to the thread's items and your messages; `noloss handoff` makes a new one.",
                count(changes, "later change")
            )),
            Remark::SeedCut { handoff, engine } => self.remark(format!(
                "{engine} got only a part of its seed; `noloss show {handoff}` names the rest."
            )),
            Remark::NotResumed { engine, cause } => {
                let cause = match cause {
                    NotResumed::NoConversation => format!("{engine} has no conversation in this thread"),
                    NotResumed::Gone => format!("{engine} doesn't have the earlier conversation here"),
                    NotResumed::Unsupported => format!("noloss can't resume {engine}'s conversations"),
                    NotResumed::OtherWorktree => format!("{engine}'s conversation was in another worktree than the work is"),
                };
                self.remark(format!("{cause}, so a new one gets a whole seed."));
            }
            Remark::MayResume(engine) => self.remark_after_result(format!(
                "If {engine} is still open, it will resume by itself when its limit resets. \
                 Close it, or two engines will work at once."
            )),
            Remark::WoundDown { engine, cause } => self.remark(format!("{engine} {}.", wind_down(cause))),
            Remark::HandedOff(handoff) => self.remark(summary::one_line(handoff)),
            Remark::NotAnnounced { ask, cause } => self.remark(format!(
                "The command under [asks] did not announce {ask} ({cause}). `noloss asks` still lists it."
            )),
            Remark::HookFailed(cause) => self.remark(format!("noloss: {cause}")),
            Remark::HookNotLogged(cause) => {
                self.remark(format!("noloss: this run can't be logged for `noloss doctor` ({cause})."));
            }
            _ => {}
        }
    }

    fn progress(&self, progress: Progress) {
        let spinner = |message| {
            let spinner = ProgressBar::new_spinner().with_message(message);
            spinner.enable_steady_tick(Duration::from_millis(120));
            spinner
        };
        match progress {
            Progress::Launching => self.flush(),
            _ if self.is_json() => {}
            Progress::Reading { read, total } if total >= BAR_FROM_BYTES => {
                self.bar().get_or_insert_with(|| reading_bar(total)).set_position(read);
            }
            Progress::Extracting => *self.bar() = Some(spinner("Asking the extractor")),
            Progress::Drafting => *self.bar() = Some(spinner("Asking the writer")),
            Progress::Done => self.bar().take().iter().for_each(ProgressBar::finish_and_clear),
            _ => {}
        }
    }

    fn choose(&self, conversations: &[Candidate]) -> Choice {
        if !self.is_interactive() {
            return Choice::NobodyToAsk;
        }
        let rows = conversations.iter().map(row).collect();
        let chosen = inquire::Select::new("Which conversation?", rows).raw_prompt();
        chosen.map_or(Choice::Declined, |row| Choice::Chosen(row.index))
    }

    fn explain(&self, error: &Error) -> String {
        self.runnable(&self.with_hint(error))
    }
}

fn reading_bar(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("Reading {bar:30} {bytes} of {total_bytes}");
    ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// A conversation in one line.
pub(crate) fn row(conversation: &Candidate) -> String {
    let Candidate { engine, session, updated, title, folder, last_request, .. } = conversation;
    let half = |text: &str| excerpt(text, TITLE_CHARS / 2);
    let about = match last_request {
        Some(request) => format!("{} → {}", half(title), half(request)),
        None => excerpt(title, TITLE_CHARS),
    };
    let folder = folder.as_ref().map(|it| format!("  in {}", it.display())).unwrap_or_default();
    let (updated, session) = (local_time(*updated), short_session(session));
    safe(&format!("{updated}  {engine:<8}  {session}  {about}{folder}"))
}

fn extraction(extracted: &Extracted) -> String {
    let (opened, dropped) = (count(extracted.opened, "item"), count(extracted.dropped, "proposal"));
    let failure =
        extracted.failure.as_ref().map(|it| format!("\nThe extractor did not finish: {it}."));
    format!(
        "The extractor opened {opened} and found {} probably settled; {dropped} had no true quote.{}",
        extracted.closed,
        failure.unwrap_or_default()
    )
}

fn wind_down(cause: WindDown) -> &'static str {
    match cause {
        WindDown::Limit { .. } => "reached its usage limit",
        WindDown::Silence => "got no response from its model, as at a usage limit",
        WindDown::ContextShare => "filled the set share of its context",
        WindDown::BudgetShare => "reached the set share of the budget",
        WindDown::Reset => "makes way, as the first engine's limit has reset",
        WindDown::Cap => "spent the last of the budget",
    }
}
