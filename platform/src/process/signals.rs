//! The signals that ask this process to stop.

use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{SigId, flag, low_level};

/// A request to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopSignal {
    /// Ctrl-C, which a program in the foreground gets as well.
    Interrupt,
    /// A request to terminate, or the terminal was closed.
    Terminate,
}

/// Collects stop signals until it is dropped.
pub struct StopSignals(Vec<(StopSignal, Arc<AtomicBool>, SigId)>);

impl StopSignals {
    /// Starts collecting. Call [`defer_stop_signals`] first, or no signal will end this process again.
    pub fn watch() -> io::Result<Self> {
        let mut watched = Self(Vec::new());
        for (number, signal) in stop_signals() {
            let arrived = Arc::<AtomicBool>::default();
            let handler = flag::register(number, Arc::clone(&arrived))?;
            watched.0.push((signal, arrived, handler));
        }
        Ok(watched)
    }

    /// The signals that have arrived since the last call.
    pub fn take(&self) -> Vec<StopSignal> {
        let arrived = self.0.iter().filter(|(_, arrived, _)| arrived.swap(false, Ordering::SeqCst));
        arrived.map(|(signal, ..)| *signal).collect()
    }
}

impl Drop for StopSignals {
    fn drop(&mut self) {
        self.0.iter().for_each(|&(.., handler)| _ = low_level::unregister(handler));
    }
}

/// From here on, a stop signal ends this process only while `idle` is true, and else sets `raised`.
pub fn defer_stop_signals(idle: &Arc<AtomicBool>, raised: &Arc<AtomicBool>) -> io::Result<()> {
    for (number, _) in stop_signals() {
        flag::register_conditional_default(number, Arc::clone(idle))?;
        flag::register(number, Arc::clone(raised))?;
    }
    Ok(())
}

fn stop_signals() -> impl Iterator<Item = (i32, StopSignal)> {
    let terminate = [SIGTERM].into_iter().chain(hang_up());
    terminate.map(|number| (number, StopSignal::Terminate)).chain([(SIGINT, StopSignal::Interrupt)])
}

/// None under `nohup`, which a handler would undo, for children too. Only Linux tells without unsafe code.
#[cfg(unix)]
fn hang_up() -> Option<i32> {
    use signal_hook::consts::SIGHUP;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    ignored.is_none_or(|mask| mask & (1 << (SIGHUP - 1)) == 0).then_some(SIGHUP)
}

#[cfg(windows)]
fn hang_up() -> Option<i32> {
    None
}

/// Whether a program was ended by Ctrl-C, or exited with the status that reports it.
pub fn ended_by_interrupt(status: ExitStatus) -> bool {
    #[cfg(unix)]
    let was_killed = std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGINT);
    // STATUS_CONTROL_C_EXIT
    #[cfg(windows)]
    let was_killed = status.code() == Some(0xC000_013A_u32.cast_signed());
    was_killed || status.code() == Some(128 + SIGINT)
}
