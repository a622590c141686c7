//! Finding, starting and ending programs.

mod clipboard;
mod foreground;
mod group;
mod program;
mod signals;
mod terminal;
mod tree;

pub use clipboard::copy_to_clipboard;
pub use foreground::Foreground;
pub use group::ProcessGroup;
pub use program::{command, find_program};
pub use signals::{StopSignal, StopSignals, defer_stop_signals, ended_by_interrupt};
pub use tree::end_process_tree;
