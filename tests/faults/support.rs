//! What every trial needs: its size, its dice, its load and its invariants.

use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, text};

pub(crate) const HANDOFF: [&str; 5] = ["--json", "handoff", "--to", "codex", "--no-launch"];

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|number| number.parse().expect(variable))
}

/// How many faults a trial makes.
pub(crate) fn faults() -> u64 {
    number("NOLOSS_TEST_FAULTS").unwrap_or(36)
}

pub(crate) fn dice() -> Rng {
    Rng::with_seed(number("NOLOSS_TEST_SEED").unwrap_or(1))
}

/// Text that compresses poorly.
pub(crate) fn noise(dice: &mut Rng, words: usize) -> String {
    (0..words).map(|_| format!("{} ", dice.u32(..))).collect()
}

/// Keyed events for `append`: an item, a long output and messages.
pub(crate) fn batch(name: &str, events: usize, dice: &mut Rng) -> String {
    let line = |n| {
        let mut event = match n % 50 {
            0 => json!({"kind": "opened", "item": "work", "text": format!("Finish {name}/{n}")}),
            1 => json!({"kind": "message", "by": "tool", "text": noise(dice, 300)}),
            _ => json!({"kind": "message", "text": noise(dice, 12)}),
        };
        event["key"] = format!("{name}/{n}").into();
        format!("{event}\n")
    };
    (0..events).map(line).collect()
}

/// The ids that `append` acknowledged, less a line that it didn't finish.
pub(crate) fn acknowledged(printed: &str) -> Vec<String> {
    let whole = printed.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| text(&serde_json::from_str::<Value>(line).unwrap()["id"])).collect()
}

pub(crate) fn ids(events: &[Value]) -> Vec<String> {
    events.iter().map(|event| text(&event["id"])).collect()
}

impl Sandbox {
    /// The thread's events, once they are found to have no gap and to pass `check`.
    #[track_caller]
    pub(crate) fn sound_events(&self) -> Vec<Value> {
        self.run(&["check"]).ok();
        let events = self.events();
        assert!((1..).zip(&events).all(|(seq, event)| event["seq"] == seq), "a gap");
        events
    }

    /// noloss, as the last words of a line of shell, such as `ulimit -f 1; exec`.
    pub(crate) fn command_under(&self, shell: &str, args: &[&str]) -> Command {
        let (noloss, mut command) = (self.command(&[]), Command::new("/bin/sh"));
        command.env_clear().envs(noloss.get_envs().filter_map(|(name, it)| Some((name, it?))));
        command.args(["-c", &format!("{shell} \"$0\" \"$@\"")]).arg(noloss.get_program());
        command.args(args).current_dir(&self.project);
        command
    }
}
