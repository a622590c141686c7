//! Why an engine was not started.

use std::io;

use crate::EngineRef;

/// Why an engine was not started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// The engine has no [`Launcher`](super::Launcher).
    #[error("noloss can't start {}; give it the seed yourself", .0.title())]
    Unsupported(EngineRef),
    /// The engine's program is not on `PATH`.
    #[error(
        "{} is not installed: there is no `{}` on PATH; install it{}",
        .0.title(),
        .0.spec().program_name(),
        .0.spec().install_command.map(|command| format!(" with `{command}`")).unwrap_or_default()
    )]
    Missing(EngineRef),
    /// The engine can't be given a message in an earlier conversation, or the id is not one.
    #[error("{} can't resume that conversation with a message; start a new one", .0.title())]
    CannotResume(EngineRef),
    /// The text is empty, or begins with a sign that an engine may take for a command.
    #[error("this is not a seed: a seed begins with `[noloss seed`; hand off again for a new one")]
    NotASeed,
    /// The engine would refuse or cut a message of this size.
    #[error(
        "the seed has {bytes} bytes and {} takes at most {limit}; hand off with a smaller window",
        engine.title()
    )]
    #[non_exhaustive]
    TooLarge {
        /// The engine.
        engine: EngineRef,
        /// The size of the escaped seed.
        bytes: usize,
        /// The most that arrives whole.
        limit: usize,
    },
    /// The system or the engine refused.
    #[error(
        "could not start {}: {cause}; check that `{}` runs in the project",
        engine.title(),
        engine.spec().program_name()
    )]
    #[non_exhaustive]
    Failed {
        /// The engine.
        engine: EngineRef,
        /// What went wrong.
        cause: io::Error,
    },
}
