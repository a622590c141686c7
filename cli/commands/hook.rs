//! `hook`: what an engine runs as its conversation goes. It never blocks or breaks the engine.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use clap::Args;
use jiff::Timestamp;
use noloss_engines::{HookCall, HookEvent, INSIDE_MODEL, Retention};
use noloss_handoff::{Channel, HookReply, Part, Watch};

use crate::context::Context;
use crate::engines::ENGINES;
use crate::error::{Exit, Failure, Result};
use crate::hook_log::{HookLog, HookRun};
use crate::input;
use crate::output::Output;

/// A hook gives up by itself, and says so, before the engine would end it in silence.
const PATIENCE: Duration = Duration::from_secs(20);
const PATIENCE_AT_COMPACTION: Duration = Duration::from_secs(50);

#[derive(Args)]
pub(crate) struct Hook {
    /// The engine that calls [default: told from its input]
    #[arg(long, value_name = "ENGINE")]
    engine: Option<String>,
    /// The engine's name for the event, if its input doesn't say
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Give this part of the seed, as one of N hooks that share it [default: 1/1]
    #[arg(long, value_name = "I/N")]
    part: Option<Part>,
    /// The engine takes more than 10,000 characters from this hook
    #[arg(long, conflicts_with = "part")]
    uncapped: bool,
}

impl Hook {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        if io::stdin().is_terminal() {
            return Err(Failure::invalid(
                "engines run this command, not people; `noloss install ENGINE` sets that up",
            ));
        }
        let json = input::read(Path::new("-"));
        if context.environment.get(INSIDE_MODEL).is_some() {
            return Ok(Exit::Done);
        }
        let read = |json: String| {
            let (engine, event) = (self.engine.as_deref(), self.event.as_deref());
            HookCall::read(&ENGINES, engine, event, &json, &context.environment).map_err(|error| {
                let remedy =
                    "engines run this command, once `noloss install ENGINE` has set them up";
                Failure::invalid(format!("{error}; {remedy}"))
            })
        };
        let call = json.and_then(read).inspect_err(|failure| {
            let failure = Some(failure.message.clone());
            let run = HookRun {
                at: Timestamp::now(),
                event: None,
                session: None,
                failure,
                was_told: false,
            };
            log(context, &HookLog::of(context, None), &run);
        })?;
        let folder = call.folder.as_ref().and_then(|folder| folder.canonicalize().ok());
        let folder = folder.unwrap_or_else(|| context.here.clone());
        let context = &Context::in_folder(context.global.clone(), context.out, folder);
        if let Some(reply) = self.answer(context, &call) {
            let _ = context.out.bytes(&[reply.as_bytes(), b"\n"]);
        }
        Ok(Exit::Done)
    }

    fn channel(&self) -> Channel {
        match self.uncapped {
            true => Channel::Uncapped,
            false => Channel::Capped(self.part.unwrap_or(Part::ONLY)),
        }
    }

    /// Does the work, logs how that went, and gives the reply.
    fn answer(&self, context: &Context<'_>, call: &HookCall) -> Option<String> {
        let outcome = watch_in_time(context, call, self.channel()).transpose()?;
        let hook_log = HookLog::of(context, Some(&call.engine));
        let (event, session) = (Some(call.event_name.clone()), Some(call.session.clone()));
        let failure = outcome.as_ref().err().map(|failure| failure.message.clone());
        let mut run = HookRun { at: Timestamp::now(), event, session, failure, was_told: false };
        // A failure that was met where the model couldn't hear of it has yet to be told.
        let is_repeat = hook_log.standing_failure().is_some_and(|last| {
            (&last.session, &last.failure) == (&run.session, &run.failure) && last.was_told
        });
        run.was_told = run.failure.is_some() && (is_repeat || call.event.reaches_model());
        log(context, &hook_log, &run);
        match outcome {
            Ok(HookReply { model, user, .. }) => call.reply(model.as_deref(), user.as_deref()),
            Err(Failure { message, .. }) => {
                context.out.remark(format!("noloss: {message}"));
                self.warning(call, &message, is_repeat)
            }
        }
    }

    /// A failure is told once, and again at each compaction.
    fn warning(&self, call: &HookCall, cause: &str, is_repeat: bool) -> Option<String> {
        let (what, is_news) = match call.event {
            HookEvent::Compacted => (
                "could not restore what the compaction dropped",
                !is_repeat || self.channel().is_first(),
            ),
            _ => (
                "can't keep up with this conversation, so a compaction may lose things",
                !is_repeat,
            ),
        };
        let for_model = format!(
            "noloss {what}: {cause}. The user's earlier rules and open items may be missing from your \
             context. Try `noloss items` and `noloss log --by user --kind message --full`, or ask the user."
        );
        let for_user = format!("noloss {what}: {cause}. See `noloss doctor`.");
        let is_forgotten = call.engine.retention() == Retention::Request;
        call.reply((is_news || is_forgotten).then_some(&for_model), is_news.then_some(&for_user))
    }
}

fn log(context: &Context<'_>, hook_log: &HookLog, run: &HookRun) {
    if let Err(error) = hook_log.record(run) {
        context
            .out
            .remark(format!("noloss: this run can't be logged for `noloss doctor` ({error})."));
    }
}

/// [`watch`] on a thread of its own, which is left behind if it panics or waits too long for a lock.
fn watch_in_time(
    context: &Context<'_>,
    call: &HookCall,
    channel: Channel,
) -> Result<Option<HookReply>> {
    let patience =
        if call.event == HookEvent::Compacted { PATIENCE_AT_COMPACTION } else { PATIENCE };
    let (global, here, call) = (context.global.clone(), context.here.clone(), call.clone());
    let (sender, receiver) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        let quiet = Output::new(true);
        let told = watch(&Context::in_folder(global, &quiet, here), &call, channel);
        sender.send(told)
    });
    receiver.recv_timeout(patience).unwrap_or_else(|error| {
        let cause = match error {
            RecvTimeoutError::Timeout => format!(
                "it gave up after {} seconds, as the ledger is busy or the backlog long",
                patience.as_secs()
            ),
            RecvTimeoutError::Disconnected => "it stopped unexpectedly".to_owned(),
        };
        Err(Failure::new("hook", format!("{cause}; run `noloss import`")))
    })
}

/// Imports what is new, and makes a seed if one is owed. `None` if there is no conversation yet.
fn watch(context: &Context<'_>, call: &HookCall, channel: Channel) -> Result<Option<HookReply>> {
    let Some(conversation) = call.conversation(&context.environment)? else { return Ok(None) };
    let mut watch =
        Watch::begin(context.project.made_folder()?, &conversation, call.event, channel)?;
    let thread = match context.import(&conversation) {
        Err(failure) if failure.code == "no_user_turn" && call.event != HookEvent::Compacted => {
            return Ok(None);
        }
        imported => imported?.thread,
    };
    let ledger = context.ledger()?;
    if watch.wants_seed(ledger)? {
        watch.make_seed(ledger, context.handoff_options(&thread, conversation.engine.name())?)?;
    }
    Ok(Some(watch.finish(ledger)?))
}
