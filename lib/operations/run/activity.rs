//! What a conversation's entries say of the engine that is writing them. Pure.

use std::collections::HashSet;

use jiff::Timestamp;
use noloss_engines::{EntryKind, Habits, Outcome, SEED_MARK, Via};

/// Where a conversation stands, as far as it has been read.
#[derive(Default)]
pub(super) struct Activity {
    /// When it was first prompted since the engine started.
    pub(super) prompted: Option<Timestamp>,
    /// When something was last said or done in it.
    moved: Option<Timestamp>,
    /// Whether it holds the seed that the engine was started with.
    holds_seed: bool,
    pub(super) user_spoke: bool,
    /// Its last turn ended at a limit, which resets then, if it says.
    pub(super) limit: Option<Option<Timestamp>>,
    pub(super) context_tokens: u64,
    pub(super) window_tokens: Option<u64>,
    /// Whether a prompt or a result is the last thing, so that it is the model's move.
    is_models_move: bool,
    /// When the user's prompt came, if the model has done nothing since.
    pub(super) turn_began: Option<Timestamp>,
    running_calls: HashSet<String>,
    /// Whether the response whose spend is still to come used a tool.
    used_a_tool: bool,
}

impl Activity {
    /// Takes in what happened before the engine started.
    pub(super) fn recall(&mut self, what: &EntryKind) {
        match what {
            EntryKind::Usage(usage) => {
                self.context_tokens = usage.context_tokens.unwrap_or(self.context_tokens);
                self.window_tokens = usage.window_tokens.or(self.window_tokens);
            }
            EntryKind::Compacted { .. } | EntryKind::Rewound { .. } => self.context_tokens = 0,
            _ => {}
        }
    }

    /// Takes in what the engine has done. `seed` is how the seed that it was given begins.
    pub(super) fn see(
        &mut self,
        what: &EntryKind,
        at: Timestamp,
        habits: Habits,
        seed: Option<&str>,
    ) {
        self.recall(what);
        match what {
            EntryKind::User { text, .. } | EntryKind::Injected { text, .. }
                if seed.is_some_and(|seed| text.contains(seed)) =>
            {
                self.holds_seed = true;
                self.prompt(at);
            }
            EntryKind::User { text, via, .. } => {
                self.user_spoke |= !text.contains(SEED_MARK);
                match via {
                    Via::Prompt => self.prompt(at),
                    // Many commands reach no model.
                    _ => _ = self.prompted.get_or_insert(at),
                }
            }
            EntryKind::Answer { .. } => (self.user_spoke, self.is_models_move) = (true, true),
            EntryKind::Assistant { .. } | EntryKind::Question { .. } => {
                (self.limit, self.is_models_move) = (None, false);
            }
            EntryKind::Call { call, .. } => {
                self.running_calls.insert(call.clone());
                (self.limit, self.used_a_tool) = (None, true);
            }
            EntryKind::Result { call, outcome, .. } => {
                self.running_calls.remove(call);
                // After the other outcomes the engine may be waiting for the user.
                self.is_models_move = matches!(outcome, Outcome::Succeeded | Outcome::Failed);
            }
            EntryKind::Plan(_) | EntryKind::Task(_) => {
                (self.is_models_move, self.used_a_tool) = (true, true);
            }
            EntryKind::Usage(usage) if usage.turns > 0 => {
                self.is_models_move &= std::mem::take(&mut self.used_a_tool) && habits.spends_last;
            }
            EntryKind::Limit { resets_at, .. } => {
                (self.limit, self.is_models_move) = (Some(*resets_at), false);
            }
            EntryKind::Interrupted | EntryKind::Rewound { .. } => self.is_models_move = false,
            _ => return,
        }
        let is_users_prompt = matches!(what, EntryKind::User { text, via: Via::Prompt, .. } if !text.contains(SEED_MARK));
        (self.moved, self.turn_began) = (Some(at), is_users_prompt.then_some(at));
    }

    fn prompt(&mut self, at: Timestamp) {
        self.prompted.get_or_insert(at);
        self.running_calls.clear();
        (self.limit, self.is_models_move, self.used_a_tool) = (None, true, false);
    }

    /// Whether the engine is waiting for its model, with no tool running.
    pub(super) fn awaits_model(&self) -> bool {
        self.is_models_move && !self.is_in_a_call()
    }

    pub(super) fn is_in_a_call(&self) -> bool {
        !self.running_calls.is_empty()
    }
}

/// Finds the conversation of the engine that we started, since the engine doesn't report its id.
///
/// It is the one with our seed, or else the first to be prompted. In an interface the user can
/// move on to another; but one that was going on at the same time is another process's.
pub(super) fn own(conversations: &[&Activity], can_move_on: bool) -> Option<usize> {
    let prompted = || conversations.iter().enumerate().filter(|(_, any)| any.prompted.is_some());
    let mut own = prompted().min_by_key(|(_, any)| (!any.holds_seed, any.prompted))?;
    while can_move_on
        && let Some(next) = prompted()
            .filter(|(_, any)| any.prompted > own.1.moved.max(own.1.prompted))
            .min_by_key(|(_, any)| any.prompted)
    {
        own = next;
    }
    Some(own.0)
}

#[cfg(test)]
mod tests {
    use noloss_engines::{Action, Registry, Surface, Usage};

    use super::*;

    const SEED: &str = "[noloss seed A";

    fn entry(word: &str) -> EntryKind {
        let (text, call) = (word.to_owned(), word.replace(char::is_alphabetic, ""));
        let user = |text: &str, via| EntryKind::user(text.into(), via);
        let result = |outcome| EntryKind::result(call.clone(), text.clone(), outcome);
        match word.trim_end_matches(char::is_numeric) {
            "prompt" => user(word, Via::Prompt),
            "command" => user(word, Via::Command),
            "seed" => user(SEED, Via::Prompt),
            "say" => EntryKind::assistant(text),
            "call" => EntryKind::call(call, text.clone(), text, Action::Look),
            "result" => result(Outcome::Succeeded),
            "rejected" => result(Outcome::Rejected),
            "limit" => EntryKind::limit(text),
            "compacted" => EntryKind::compacted(text),
            "spend" => {
                let mut usage = Usage::default();
                (usage.turns, usage.context_tokens) = (1, call.parse().ok());
                EntryKind::Usage(usage)
            }
            _ => EntryKind::Interrupted,
        }
    }

    /// One word a second, from `start`.
    fn after(engine: &str, start: i64, story: &str) -> Activity {
        let (mut activity, habits) = (
            Activity::default(),
            Registry::builtin().get(engine).unwrap().habits(Surface::Terminal),
        );
        for (second, word) in (start..).zip(story.split(' ')) {
            activity.see(&entry(word), Timestamp::from_second(second).unwrap(), habits, Some(SEED));
        }
        activity
    }

    #[test]
    fn the_model_is_awaited_only_after_a_prompt_or_the_last_result() {
        for (engine, story, awaited) in [
            ("claude", "prompt", true),
            ("claude", "prompt say spend", false),
            ("claude", "prompt say spend command", false),
            ("claude", "prompt call1 call2 spend result1", false),
            ("claude", "prompt call1 call2 spend result1 result2", true),
            ("claude", "prompt call1 spend rejected1", false),
            ("claude", "prompt interrupted", false),
            ("claude", "prompt call1 interrupted prompt", true),
            // Codex records a command only when it has ended, so the spend is all that shows.
            ("codex", "prompt spend call1 result1 spend", false),
            ("opencode", "prompt call1 result1 spend", true),
            ("opencode", "prompt call1 result1 spend spend", false),
        ] {
            assert_eq!(after(engine, 0, story).awaits_model(), awaited, "{engine}: {story}");
        }
    }

    #[test]
    fn a_limit_stands_until_the_conversation_goes_on() {
        let stands = |story| after("claude", 0, story).limit.is_some();
        assert!(stands("prompt limit") && stands("prompt limit command spend"));
        assert!(!stands("prompt limit prompt") && !stands("prompt limit say"));
    }

    #[test]
    fn the_context_is_that_of_the_last_response_since_any_compaction() {
        let tokens = |story| after("claude", 0, story).context_tokens;
        assert_eq!([tokens("spend900 spend950"), tokens("spend900 compacted")], [950, 0]);
    }

    #[test]
    fn a_seed_is_no_word_from_the_user() {
        let spoke = |story| after("claude", 0, story).user_spoke;
        assert_eq!([spoke("seed say"), spoke("seed say prompt")], [false, true]);
    }

    #[test]
    fn a_conversation_that_goes_on_beside_ours_is_never_taken_for_it() {
        let own_of = |stories: [(i64, &str); 2], can_move_on| {
            own(&stories.map(|(start, story)| after("codex", start, story)).each_ref(), can_move_on)
        };
        assert_eq!(own_of([(0, "say call1"), (0, "limit")], true), None);
        assert_eq!(own_of([(0, "prompt say"), (5, "seed say")], true), Some(1));
        assert_eq!(own_of([(1, "prompt limit"), (0, "prompt say say")], true), Some(1));
        let one_after_another = [(0, "prompt say"), (5, "prompt")];
        assert_eq!(own_of(one_after_another, true), Some(1));
        assert_eq!(own_of(one_after_another, false), Some(0));
    }
}
