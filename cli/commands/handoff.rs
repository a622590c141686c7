//! `handoff`: the main job.

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use clap::Args;
use indicatif::ProgressBar;
use noloss_engines::ModelRef;
use noloss_handoff::wording::count;
use noloss_handoff::{Options, check_usable, extract, hand_off, refresh};
use noloss_ledger::gate::Gate;
use noloss_ledger::{Order, Status};

use super::launch::Launching;
use crate::context::Context;
use crate::engines::ENGINES;
use crate::error::{Exit, Failure, Result};
use crate::settings;
use crate::source::Source;

#[derive(Args)]
pub(crate) struct Handoff {
    /// The successor: claude, codex, gemini, opencode, or any other name
    #[arg(long, value_name = "ENGINE", value_parser = filled, required_unless_present = "to_role")]
    to: Option<String>,
    /// The successor's role, whose engine is looked up under [roles] in noloss.toml
    #[arg(long, value_name = "ROLE")]
    to_role: Option<String>,
    /// An engine, or a transcript [default: --thread, else this folder's newest conversation]
    #[arg(long, value_name = "ENGINE|FILE")]
    from: Option<Source>,
    /// The engine's id for the conversation
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    drafting: Drafting,
    /// The phase of the work, for the audit
    #[arg(long, value_name = "P")]
    phase: Option<String>,
    /// Why the work is changing hands
    #[arg(long, value_name = "R")]
    reason: Option<String>,
    /// The seed's budget; items and typed words are never cut to meet it [default: 49152]
    #[arg(long, value_name = "N")]
    max_bytes: Option<usize>,
    /// The most that the successor can take [default: 400000]
    #[arg(long, value_name = "N")]
    window_bytes: Option<usize>,
    /// The same key again prints the first result
    #[arg(long, value_name = "K", value_parser = filled)]
    key: Option<String>,
    /// The bundle's folder [default: .noloss/handoffs/ID]
    #[arg(long, value_name = "DIR")]
    out: Option<String>,
    #[command(flatten)]
    launching: Launching,
}

/// The flags that `handoff` and `run` share.
#[derive(Args)]
pub(super) struct Drafting {
    /// A model to draft the brief: an engine, a URL or a command. Repeat it for fallbacks
    #[arg(long = "writer", value_name = "W")]
    writers: Vec<String>,
    #[command(flatten)]
    extraction: Extraction,
}

/// The models that the flags, or else the settings, name.
pub(super) struct Models<'a> {
    writers: Vec<ModelRef>,
    extractor: Option<ModelRef>,
    extraction: &'a Extraction,
}

impl Drafting {
    pub(super) fn models(&self, context: &Context<'_>) -> Result<Models<'_>> {
        let configured = &context.settings()?.handoff.writers;
        let given = Some(&self.writers).filter(|given| !given.is_empty());
        let writers = given.or_else(|| context.trusted_or_skipped("handoff.writers", configured));
        let writers = writers.into_iter().flatten().map(|spec| ModelRef::parse(spec, &ENGINES));
        Ok(Models {
            writers: writers.collect::<Result<_, _>>()?,
            extractor: self.extraction.model(context)?,
            extraction: &self.extraction,
        })
    }
}

impl Models<'_> {
    /// Brings a thread up to date, and gives the options to hand it off with these models.
    pub(super) fn options(&self, context: &Context<'_>, thread: &str, to: &str) -> Result<Options> {
        context.catch_up(thread)?;
        self.extraction.run(context, self.extractor.as_ref(), thread)?;
        let mut options = context.handoff_options(thread, to)?;
        if !self.writers.is_empty() {
            options.access = context.access(self.extraction.writer_timeout)?;
        }
        options.writers.clone_from(&self.writers);
        Ok(options)
    }
}

/// The flags that `handoff` and `import` share.
#[derive(Args)]
pub(super) struct Extraction {
    /// A model to propose more items, each quoting its source
    #[arg(long, value_name = "W")]
    extractor: Option<String>,
    /// How long a writer or extractor may take [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    writer_timeout: Option<Duration>,
}

/// A script's unset variable arrives as a blank.
fn filled(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is blank; give a value") } else { Ok(text.to_owned()) }
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above zero")
}

impl Extraction {
    pub(super) fn model(&self, context: &Context<'_>) -> Result<Option<ModelRef>> {
        let configured = &context.settings()?.handoff.extractor;
        let spec = self
            .extractor
            .as_ref()
            .or_else(|| context.trusted_or_skipped("handoff.extractor", configured));
        Ok(spec.map(|spec| ModelRef::parse(spec, &ENGINES)).transpose()?)
    }

    pub(super) fn run(
        &self,
        context: &Context<'_>,
        model: Option<&ModelRef>,
        thread: &str,
    ) -> Result<()> {
        let Some(model) = model else { return Ok(()) };
        let (ledger, access) = (context.ledger()?, context.access(self.writer_timeout)?);
        let extracted =
            waiting(context, "Asking the extractor", || extract(ledger, thread, model, &access))?;
        let (opened, dropped) =
            (count(extracted.opened, "item"), count(extracted.dropped, "proposal"));
        context.out.remark(format!(
            "The extractor opened {opened} and closed {}; {dropped} had no true quote.",
            extracted.closed
        ));
        if let Some(failure) = extracted.failure {
            context.out.remark(format!("The extractor did not finish: {failure}."));
        }
        Ok(())
    }
}

impl Handoff {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let (to, role) = self.successor(context)?;
        let models = self.drafting.models(context)?;
        let out = self.out.as_ref().map(|out| context.here.join(out));
        // A bundle that is there may be this key's own, or a crash's; the ladder can tell.
        if let Some(out) = &out {
            check_usable(out)?;
        }
        let (thread, from) = self.source(context)?;
        let mut options = models.options(context, &thread, &to)?;
        (options.from, options.role) = (from, role);
        (options.phase, options.reason, options.key) = (self.phase, self.reason, self.key);
        options.out = out;
        options.max_bytes = self.max_bytes.unwrap_or(options.max_bytes);
        options.window_bytes = self.window_bytes.unwrap_or(options.window_bytes);
        let handoff = context.hand_off(&options)?;
        context.remind_of_notes_outside(&thread)?;
        let exit = self.launching.conclude(context, &handoff)?;
        // Its key gave one that a person abandoned, so a script must not go on.
        Ok(if handoff.status == Status::Abandoned { Exit::Refused } else { exit })
    }

    /// The successor's name, and its role as the settings spell it.
    fn successor(&self, context: &Context<'_>) -> Result<(String, Option<String>)> {
        let plain = |role: &str| role.to_lowercase().replace(['-', '_'], " ");
        let roles = &context.settings()?.roles;
        let known = self
            .to_role
            .as_deref()
            .and_then(|wanted| roles.iter().find(|(role, _)| plain(role) == plain(wanted)));
        let role = known.map(|(role, _)| role).or(self.to_role.as_ref()).cloned();
        let to = self.to.as_ref().or(known.map(|(_, engine)| engine)).ok_or_else(|| {
            let role = role.as_deref().unwrap_or_default();
            Failure::new(
                "settings",
                format!(
                    "no engine plays the role `{role}`; name one under [roles] in {}, or give --to",
                    settings::FILE
                ),
            )
        })?;
        Ok((ENGINES.get(to).map_or(to.as_str(), |engine| engine.name()).to_owned(), role))
    }

    /// The thread to hand off and, if a conversation was read, its engine.
    fn source(&self, context: &Context<'_>) -> Result<(String, Option<String>)> {
        let is_named = self.from.is_some() || self.session.is_some();
        if (is_named || context.global.thread.is_none())
            && let Some(conversation) =
                context.choose(self.from.as_ref(), self.session.as_deref())?
        {
            let imported = context.import(&conversation)?;
            return Ok((imported.thread, Some(imported.engine.to_string())));
        }
        let ledger = context.ledger_if_any()?;
        let name = context.current_thread(ledger)?;
        match ledger.find_thread(&name)? {
            Some(thread) if !is_named && thread.head.seq > 0 => Ok((name, None)),
            _ if !is_named && context.global.thread.is_some() => {
                Err(noloss_handoff::Error::EmptyThread(name).into())
            }
            _ => Err(context.no_conversation(self.from.as_ref())),
        }
    }
}

impl Context<'_> {
    /// Brings a thread up to date with its conversations, its last seed's receiver and the settings.
    pub(crate) fn catch_up(&self, thread: &str) -> Result<()> {
        let ledger = self.ledger()?;
        let mut handed_off = None;
        ledger.gate_events(&ledger.thread(thread)?, Order::NewestFirst, |event| {
            handed_off =
                matches!(event.body, Gate::Outcome(outcome) if outcome.status == Status::Accepted)
                    .then_some(event.at);
            if handed_off.is_some() { Break(()) } else { Continue(()) }
        })?;
        handed_off.map(|since| self.import_successors(since)).transpose()?;
        refresh(ledger, &ENGINES, thread)?;
        self.apply_settings(thread)
    }

    /// A handoff's options as the project and its settings have them, with no writer.
    pub(crate) fn handoff_options(&self, thread: &str, to: &str) -> Result<Options> {
        let settings = &self.settings()?.handoff;
        let mut options = self.located(Options::new(thread, to, &self.project.folder))?;
        options.max_bytes = settings.max_bytes.unwrap_or(options.max_bytes);
        options.window_bytes = settings.window_bytes.unwrap_or(options.window_bytes);
        options.writer_window_bytes =
            settings.writer_window_bytes.unwrap_or(options.writer_window_bytes);
        Ok(options)
    }

    /// The options, with what the successor should know of the working copy and the ledger's place.
    pub(super) fn located(&self, mut options: Options) -> Result<Options> {
        options.git_state = self.project.git_state();
        options.db = self
            .global
            .db
            .is_some()
            .then(|| self.ledger().map(|ledger| ledger.place().to_owned()))
            .transpose()?;
        Ok(options)
    }

    pub(crate) fn hand_off(&self, options: &Options) -> Result<noloss_handoff::Handoff> {
        if options.out.is_none() {
            self.project.made_folder()?;
        }
        let ledger = self.ledger()?;
        Ok(match options.writers.is_empty() {
            true => hand_off(ledger, options)?,
            false => waiting(self, "Asking the writer", || hand_off(ledger, options))?,
        })
    }
}

/// Shows a spinner on a terminal while a model works.
fn waiting<T>(context: &Context<'_>, message: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner =
        if context.out.is_json() { ProgressBar::hidden() } else { ProgressBar::new_spinner() }
            .with_message(message);
    spinner.enable_steady_tick(Duration::from_millis(120));
    let result = work();
    spinner.finish_and_clear();
    result
}
