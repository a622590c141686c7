//! Lets a signal handler stop the models that are running.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

/// A signal handler can only set a flag, so the flag is polled.
const POLL: Duration = Duration::from_millis(25);

/// Two flags for a signal handler; clones share them.
///
/// A model runs in a process group of its own, which Ctrl-C doesn't reach. So while one runs, the
/// signal must set [`raised`](Self::raised) and leave this process alive to end that group.
#[derive(Clone, Debug)]
pub struct Interrupt {
    idle: Arc<AtomicBool>,
    raised: Arc<AtomicBool>,
    asks: Arc<Mutex<usize>>,
}

impl Default for Interrupt {
    fn default() -> Self {
        Self { idle: Arc::new(AtomicBool::new(true)), raised: Arc::default(), asks: Arc::default() }
    }
}

impl Interrupt {
    /// True while no model is running, so that a signal's default action may end the process.
    pub fn idle(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.idle)
    }

    /// Set this to stop every ask, running or still to come.
    pub fn raised(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.raised)
    }

    /// Whether [`raised`](Self::raised) is set.
    fn is_raised(&self) -> bool {
        self.raised.load(Ordering::SeqCst)
    }

    pub(super) async fn wait(&self) {
        while !self.is_raised() {
            tokio::time::sleep(POLL).await;
        }
    }

    pub(super) fn busy(&self) -> Busy<'_> {
        self.count(1);
        Busy(self)
    }

    fn count(&self, change: isize) {
        let mut asks = self.asks.lock();
        *asks = asks.saturating_add_signed(change);
        self.idle.store(*asks == 0, Ordering::SeqCst);
    }
}

/// One ask in progress.
pub(super) struct Busy<'a>(&'a Interrupt);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.count(-1);
    }
}
