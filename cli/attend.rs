//! Staying with a running engine until it ends, and the signals that arrive meanwhile.

use std::io;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use noloss_engines::{EngineRef, Interrupt, Launch, Running, Surface};
use noloss_platform::{StopSignal, StopSignals, defer_stop_signals, ended_by_interrupt};

use crate::context::Context;
use crate::error::{Failure, Result};

const POLL: Duration = Duration::from_millis(100);
/// How long an engine has to save its transcript and exit, before it is killed.
const GRACE: Duration = Duration::from_secs(10);

/// How an engine came to end.
pub(crate) enum Ended<T> {
    /// It finished, or the user left it.
    Well,
    Failed(ExitStatus),
    /// We were told to stop, and ended it.
    Interrupted,
    /// We ended it, for this reason.
    For(T),
}

impl<T> Ended<T> {
    pub(crate) fn check(&self, engine: &EngineRef) -> Result<()> {
        let title = engine.title();
        match self {
            Self::Well | Self::For(_) => Ok(()),
            Self::Failed(status) => {
                Err(Failure::new("launch", format!("{title} failed ({status}); see its output")))
            }
            Self::Interrupted => Err(Failure::new(
                "interrupted",
                format!("interrupted, so {title} was ended; `noloss handoff` carries its work on"),
            )),
        }
    }
}

impl Context<'_> {
    /// Where an engine runs, unless its arguments say otherwise.
    pub(crate) fn surface(&self) -> Surface {
        if self.out.is_interactive() { Surface::Terminal } else { Surface::Headless }
    }

    /// Starts an engine, and ends it if `reason_to_end` gives one. It never outlives this call.
    pub(crate) fn attend<T>(
        &self,
        launch: Launch,
        reason_to_end: impl FnMut(&Running) -> Option<T>,
    ) -> Result<Ended<T>> {
        let surface = launch.surface();
        let launch = if self.out.is_json() { launch.stdout_to_stderr() } else { launch };
        let interrupt = self.interrupt()?;
        let signals = StopSignals::watch().map_err(uncaught)?;
        self.out.flush();
        interrupt.idle().store(false, SeqCst);
        let ended = launch.spawn().map_err(Failure::from).and_then(|mut running| {
            let ended = follow(&mut running, surface, &signals, reason_to_end);
            let gone = match ended {
                Ok(Ended::Well | Ended::Failed(_)) => Ok(()),
                _ => running.end(GRACE).map(drop),
            };
            gone.and(ended).map_err(|error| {
                let remedy = "check whether it is still running";
                Failure::new("launch", format!("lost track of the engine ({error}); {remedy}"))
            })
        });
        interrupt.raised().store(false, SeqCst);
        interrupt.idle().store(true, SeqCst);
        // A signal that came while the engine was being ended must not start another.
        match ended? {
            Ended::For(_) if !signals.take().is_empty() => Ok(Ended::Interrupted),
            ended => Ok(ended),
        }
    }
}

fn follow<T>(
    running: &mut Running,
    surface: Surface,
    signals: &StopSignals,
    mut reason_to_end: impl FnMut(&Running) -> Option<T>,
) -> io::Result<Ended<T>> {
    // In an interface, Ctrl-C is the engine's to act on, and leaving by it is no failure.
    let is_engines = |signal| signal == StopSignal::Interrupt && surface == Surface::Terminal;
    loop {
        let status = running.try_wait()?;
        if signals.take().into_iter().any(|signal| !is_engines(signal)) {
            return Ok(Ended::Interrupted);
        }
        if let Some(status) = status {
            let is_well = status.success()
                || (ended_by_interrupt(status) && is_engines(StopSignal::Interrupt));
            return Ok(if is_well { Ended::Well } else { Ended::Failed(status) });
        }
        if let Some(reason) = reason_to_end(running) {
            return Ok(Ended::For(reason));
        }
        thread::sleep(POLL);
    }
}

/// From here on, a signal ends this process only while the interrupt is idle.
pub(crate) fn catch_signals() -> Result<Interrupt> {
    let interrupt = Interrupt::default();
    defer_stop_signals(&interrupt.idle(), &interrupt.raised()).map_err(uncaught)?;
    Ok(interrupt)
}

fn uncaught(error: io::Error) -> Failure {
    Failure::new("io", format!("signals can't be caught ({error}); try again"))
}
