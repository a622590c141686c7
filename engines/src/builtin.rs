//! The one list of the engines that come with noloss.

use crate::Registry;

impl Registry {
    /// The engines that come with noloss.
    pub fn builtin() -> Self {
        // A later engine is asked first, so one whose files resemble another's goes after it.
        Self::empty()
            .with(crate::messages::Messages(None))
            .with(crate::claude::Claude)
            .with(crate::codex::Codex)
            .with(crate::gemini::Gemini)
            .with(crate::opencode::OPENCODE)
            .with(crate::kilo::KILO)
            .with(crate::pi::Pi)
            .with(crate::qwen::Qwen)
            .with(crate::copilot::Copilot)
            .with(crate::cline::Cline)
            .with(crate::cursor::CursorAgent)
            .with(crate::antigravity::Antigravity)
    }
}
