//! What an engine calls as its conversation goes. It never blocks or breaks the engine.

mod log;

use std::io::Read;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use noloss_engines::{HookCall, HookEvent, INSIDE_MODEL};
use noloss_handoff::{Channel, HookReply, Part, SeedDue, Watch, command_start};
use noloss_ledger::{Ask, AskKind};

use crate::call::Call;
use crate::error::{Error, Result};
use crate::folders::Folders;
use crate::frontend::Remark;
use crate::project::Project;
use crate::text;
use crate::threads::Purpose;
pub(super) use log::HookLog;
pub use log::HookRun;

/// A hook gives up by itself, and says so, before the engine would end it in silence.
const TIMEOUT: Duration = Duration::from_secs(20);
const TIMEOUT_AT_COMPACTION: Duration = Duration::from_secs(50);

/// What an installed hook says of itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HookRequest {
    /// The engine that runs it. Without one, each is asked whether it recognises the input.
    pub engine: Option<String>,
    /// The engine's name for the event, if its input doesn't say.
    pub event: Option<String>,
    /// How much of a seed the engine takes from this hook.
    pub channel: Channel,
}

impl Default for HookRequest {
    fn default() -> Self {
        Self { engine: None, event: None, channel: Channel::Capped(Part::ONLY) }
    }
}

impl Project {
    /// Answers an engine's hook: imports what is new and, after a compaction, gives a seed.
    ///
    /// `input` is what the engine sent, and the result is what to send back, if anything. Only
    /// input that can't be understood is an error: any other failure is told to the model and the
    /// user in the reply.
    pub fn hook(&self, request: &HookRequest, input: impl Read) -> Result<Option<String>> {
        let json = text::read(input, "the hook's input", text::MAX_FILE_BYTES);
        if self.environment.get(INSIDE_MODEL).is_some() {
            return Ok(None);
        }
        let (engine, event) = (request.engine.as_deref(), request.event.as_deref());
        let hook = json.and_then(|json| {
            HookCall::read(&self.engines, engine, event, &json, &self.environment)
                .map_err(Error::HookInput)
        });
        let hook = hook.inspect_err(|error| {
            let failure = Some(self.frontend.explain(error));
            let run =
                HookRun { at: self.now(), event: None, session: None, failure, was_told: false };
            self.log_hook(&HookLog::of(&self.folders, None), &run);
        })?;
        Ok(self.answer_hook(&hook, request.channel))
    }

    /// Does the work, logs how that went, and gives the reply.
    fn answer_hook(&self, hook: &HookCall, channel: Channel) -> Option<String> {
        let folder =
            hook.folder.as_ref().and_then(|folder| noloss_platform::real_path(folder).ok());
        let folder = folder.unwrap_or_else(|| self.folders.here.clone());
        let log =
            HookLog::of(&Folders::around(folder.clone(), &self.environment), Some(&hook.engine));
        let outcome =
            self.as_guest_in(folder).and_then(|guest| watch_in_time(guest, hook, channel));
        let outcome = outcome.transpose()?.map_err(|error| self.frontend.explain(&error));

        let (session, failure) = (Some(hook.session.clone()), outcome.as_ref().err().cloned());
        // A failure that was met where the model couldn't hear of it has yet to be told.
        let is_repeat = log.unresolved_failure().is_some_and(|last| {
            (&last.session, &last.failure) == (&session, &failure) && last.was_told
        });
        let was_told = failure.is_some() && (is_repeat || hook.event.reaches_model());
        let event = Some(hook.event_name.clone());
        self.log_hook(&log, &HookRun { at: self.now(), event, session, failure, was_told });
        match outcome {
            Ok(HookReply { model, user, .. }) => hook.reply(model.as_deref(), user.as_deref()),
            Err(cause) => {
                self.frontend.remark(Remark::HookFailed(&cause));
                let noloss = command_start(self.db_for_commands().as_deref());
                warning(hook, channel, &cause, is_repeat, &noloss)
            }
        }
    }

    fn log_hook(&self, log: &HookLog, run: &HookRun) {
        if let Err(error) = log.record(run) {
            self.frontend.remark(Remark::HookNotLogged(&error));
        }
    }
}

/// A failure is told once, and again at each compaction.
fn warning(
    hook: &HookCall,
    channel: Channel,
    cause: &str,
    is_repeat: bool,
    noloss: &str,
) -> Option<String> {
    let (what, is_due) = match hook.event {
        HookEvent::Compacted => {
            ("could not restore what the compaction dropped", !is_repeat || channel.is_first())
        }
        _ => ("can't keep up with this conversation, so a compaction may lose things", !is_repeat),
    };
    let for_model = format!(
        "noloss {what}: {cause}. The user's earlier rules and open items may be missing from your \
         context. Try `{noloss} items` and `{noloss} log --by user --kind message --full`, or ask the user."
    );
    let for_user = format!("noloss {what}: {cause}. See `{noloss} doctor`.");
    hook.reply((is_due || hook.for_one_request).then_some(&for_model), is_due.then_some(&for_user))
}

/// Watches on a thread of its own, which is left behind if it panics or waits too long for a lock.
fn watch_in_time(project: Project, hook: &HookCall, channel: Channel) -> Result<Option<HookReply>> {
    let timeout = if hook.event == HookEvent::Compacted { TIMEOUT_AT_COMPACTION } else { TIMEOUT };
    let (hook, (sender, receiver)) = (hook.clone(), mpsc::channel());
    let _ = thread::Builder::new().spawn(move || {
        let reply = project.call(|call| call.watch(&hook, channel));
        // The ledger is closed first, since the process may end as soon as it has the reply.
        drop(project);
        let _ = sender.send(reply);
    });
    receiver.recv_timeout(timeout).unwrap_or_else(|error| match error {
        RecvTimeoutError::Timeout => Err(Error::HookTimedOut(timeout)),
        RecvTimeoutError::Disconnected => Err(Error::HookCrashed),
    })
}

impl Call<'_> {
    /// Imports what is new, and makes a seed if one is due. `None` if there is no conversation yet.
    fn watch(&self, hook: &HookCall, channel: Channel) -> Result<Option<HookReply>> {
        let Project { folders, environment, .. } = self.project;
        let Some(conversation) = hook.conversation(environment)? else { return Ok(None) };
        let mut watch = Watch::begin(&folders.make_private()?, &conversation, hook, channel)?;
        let thread = match self.import(&conversation, Purpose::Work) {
            Err(error) if error.is_no_user_turn() && hook.event != HookEvent::Compacted => {
                return Ok(None);
            }
            imported => imported?.thread,
        };
        let ledger = self.ledger()?;
        if hook.resumed {
            self.update_thread(&thread, Purpose::Work)?;
        }
        if let Some(due) = watch.seed_due(ledger)? {
            let mut options = self.options(&thread, conversation.engine.name())?;
            if due == SeedDue::CatchUp {
                options.trigger =
                    self.resuming(&thread, &conversation.engine, &conversation.session)?;
            }
            let is_its_own =
                |_: &(), ask: &Ask| ask.kind == AskKind::Handoff && ask.thread == thread;
            self.announcing(|| Ok(watch.make_seed(ledger, due, options)?), is_its_own)?;
        }
        Ok(Some(watch.finish(ledger)?))
    }
}
