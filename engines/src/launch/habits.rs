//! What whoever watches a running engine must know of it.

use super::Surface;
use crate::Engine;

/// How an engine's work shows in its transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Habits {
    /// How many tokens its usual models hold, for a transcript that doesn't say.
    pub window_tokens: u64,
    /// Whether it may wait at a usage limit and record nothing.
    pub hides_limits: bool,
    /// Whether it records a response's spend only after the results of that response's calls.
    pub spends_last: bool,
}

impl Engine {
    /// How the engine's work shows in its transcript when it runs on `surface`.
    #[doc(hidden)]
    pub fn habits(self, surface: Surface) -> Habits {
        let (window_tokens, hides_limits) = match self {
            Self::Claude | Self::Codex => (200_000, false),
            Self::Gemini => (1_048_576, surface == Surface::Terminal),
            Self::Opencode => (200_000, true),
        };
        Habits { window_tokens, hides_limits, spends_last: self == Self::Opencode }
    }
}
