//! Staying with a running engine until it ends, and the signals that arrive meanwhile.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use noloss_engines::{Engine, Interrupt, Launch, Running, Surface};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use signal_hook::iterator::Signals;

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
    pub(crate) fn check(&self, engine: Engine) -> Result<()> {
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
        let mut signals = Signals::new(ending_signals()).map_err(uncaught)?;
        self.out.flush();
        interrupt.idle().store(false, SeqCst);
        let ended = launch.spawn().map_err(Failure::from).and_then(|mut running| {
            let ended = follow(&mut running, surface, &mut signals, reason_to_end);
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
            Ended::For(_) if signals.pending().next().is_some() => Ok(Ended::Interrupted),
            ended => Ok(ended),
        }
    }
}

fn follow<T>(
    running: &mut Running,
    surface: Surface,
    signals: &mut Signals,
    mut reason_to_end: impl FnMut(&Running) -> Option<T>,
) -> io::Result<Ended<T>> {
    // In an interface, Ctrl-C is the engine's to act on, and leaving by it is no failure.
    let is_engines = |signal| signal == SIGINT && surface == Surface::Terminal;
    loop {
        let status = running.try_wait()?;
        if signals.pending().any(|signal| !is_engines(signal)) {
            return Ok(Ended::Interrupted);
        }
        if let Some(status) = status {
            let signal = status.signal().or(status.code().map(|code| code - 128));
            let is_well = status.success() || signal.is_some_and(is_engines);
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
    for signal in ending_signals() {
        flag::register_conditional_default(signal, interrupt.idle())
            .and_then(|_| flag::register(signal, interrupt.raised()))
            .map_err(uncaught)?;
    }
    Ok(interrupt)
}

fn ending_signals() -> Vec<i32> {
    [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup()).then_some(SIGHUP)).collect()
}

/// A handler would undo `nohup`, for the engine too. Only Linux tells without unsafe code.
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (SIGHUP - 1)) != 0)
}

fn uncaught(error: io::Error) -> Failure {
    Failure::new("io", format!("signals can't be caught ({error}); try again"))
}
