//! Why an engine was not started.

use std::io;

use crate::Engine;

/// Why an engine was not started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// The engine's program is not on `PATH`.
    #[error(
        "{} is not installed: there is no `{engine}` on PATH; install it with `npm install -g {}`",
        engine.title(),
        engine.npm_package()
    )]
    #[non_exhaustive]
    Missing {
        /// The engine.
        engine: Engine,
    },
    /// The text is empty, or begins with a sign that an engine may take for a command.
    #[error("this is not a seed: a seed begins with `[noloss seed`; hand off again for a new one")]
    NotASeed,
    /// The engine would refuse or cut a first message of this size.
    #[error(
        "the seed has {bytes} bytes and {} takes at most {limit}; hand off with a smaller window",
        engine.title()
    )]
    #[non_exhaustive]
    TooLarge {
        /// The engine.
        engine: Engine,
        /// The size of the escaped seed.
        bytes: usize,
        /// The most that arrives whole.
        limit: usize,
    },
    /// The seed can't be split into arguments, the only way into this engine's interface.
    #[error(
        "{}'s interface can't take a seed with over {limit} bytes between two spaces; launch it \
         headless, or hand off to another engine",
        engine.title()
    )]
    #[non_exhaustive]
    Unsplittable {
        /// The engine.
        engine: Engine,
        /// The most that one argument holds.
        limit: usize,
    },
    /// The system or the engine refused.
    #[error("could not start {}: {cause}; check that `{engine}` runs in the project", engine.title())]
    #[non_exhaustive]
    Unstarted {
        /// The engine.
        engine: Engine,
        /// What went wrong.
        cause: io::Error,
    },
}
