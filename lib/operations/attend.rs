//! Staying with a running engine until it ends, and the signals that arrive meanwhile.

use std::io;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use noloss_engines::{EngineRef, Launch, Running, Surface};
use noloss_platform::{StopSignal, StopSignals, ended_by_interrupt};

use crate::call::Call;
use crate::error::{Error, Result};
use crate::frontend::Progress;

const POLL: Duration = Duration::from_millis(100);
/// How long an engine has to save its transcript and exit, before it is killed.
const GRACE: Duration = Duration::from_secs(10);

/// How an engine ended.
pub(super) enum Exit<T> {
    /// It finished, or the user left it.
    Finished,
    Failed(ExitStatus),
    /// We were told to stop, and ended it.
    Interrupted,
    /// We ended it, for this reason.
    Stopped(T),
}

impl<T> Exit<T> {
    pub(super) fn check(&self, engine: &EngineRef) -> Result<()> {
        let engine = engine.title().to_owned();
        match *self {
            Self::Finished | Self::Stopped(_) => Ok(()),
            Self::Failed(status) => Err(Error::EngineFailed { engine, status }),
            Self::Interrupted => Err(Error::EngineInterrupted(engine)),
        }
    }
}

impl Call<'_> {
    /// Starts an engine, and ends it if `reason_to_stop` gives one. It never outlives this call.
    pub(super) fn attend<T>(
        &self,
        launch: Launch,
        reason_to_stop: impl FnMut(&Running) -> Option<T>,
    ) -> Result<Exit<T>> {
        let (surface, interrupt) = (launch.surface(), self.interrupt()?);
        let signals = StopSignals::watch().map_err(Error::Signals)?;
        interrupt.idle().store(false, SeqCst);
        self.project.frontend.progress(Progress::Launching);
        let exit = launch.spawn().map_err(Error::from).and_then(|mut running| {
            let exit = follow(&mut running, surface, &signals, reason_to_stop);
            let gone = match exit {
                Ok(Exit::Finished | Exit::Failed(_)) => Ok(()),
                _ => running.end(GRACE).map(drop),
            };
            gone.and(exit).map_err(Error::EngineLost)
        });
        interrupt.raised().store(false, SeqCst);
        interrupt.idle().store(true, SeqCst);
        // A signal that came while the engine was being ended must not start another.
        match exit? {
            Exit::Stopped(_) if !signals.take().is_empty() => Ok(Exit::Interrupted),
            exit => Ok(exit),
        }
    }
}

fn follow<T>(
    running: &mut Running,
    surface: Surface,
    signals: &StopSignals,
    mut reason_to_stop: impl FnMut(&Running) -> Option<T>,
) -> io::Result<Exit<T>> {
    // In an interface, Ctrl-C is the engine's to act on, and leaving by it is no failure.
    let handles_ctrl_c = surface == Surface::Terminal;
    loop {
        let status = running.try_wait()?;
        if signals.take().into_iter().any(|it| it != StopSignal::Interrupt || !handles_ctrl_c) {
            return Ok(Exit::Interrupted);
        }
        if let Some(status) = status {
            let finished = status.success() || (handles_ctrl_c && ended_by_interrupt(status));
            return Ok(if finished { Exit::Finished } else { Exit::Failed(status) });
        }
        if let Some(reason) = reason_to_stop(running) {
            return Ok(Exit::Stopped(reason));
        }
        thread::sleep(POLL);
    }
}
