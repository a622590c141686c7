//! The only part of noloss that knows an operating system: Linux, macOS or Windows.
//!
//! It has the user's folders, private files and, with the feature `process`, programs, process
//! trees, terminals and signals. Callers pass an [`Environment`] in place of the process's own.

mod command_line;
mod environment;
mod files;
pub mod libpq;
#[cfg(feature = "process")]
mod process;
mod user;

pub use command_line::{join_command_line, path_for_shell, split_command_line};
pub use environment::Environment;
pub use files::{
    create_private_file, create_private_folder, drive_root, files_being_written, is_private, link,
    make_private, open_folder, private_temp_folder, real_path, rename_folder, replace_private_file,
};
#[cfg(feature = "process")]
pub use process::{
    Foreground, ProcessGroup, StopSignal, StopSignals, command, copy_to_clipboard,
    defer_stop_signals, end_process_tree, ended_by_interrupt, find_program,
};
pub use user::{
    application_folders, cache_folder, data_folder, expand_home, home_folder, temp_folder,
    user_name,
};
