//! Pairs tool calls with their results, and remembers the latest that went wrong.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::path::Path;

use noloss_engines::{Action, FileEdit, Outcome};
use noloss_ledger::{ItemKind, Ledger, Opened};
use noloss_verifier::quote::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::checks::CheckResults;
use super::shell::{self, Command};
use super::topic::{Lineage, Source, digest};
use crate::excerpts::tail;

/// A call that went wrong matters until this many more were made, or this many turns began.
const RECENT_CALLS: u64 = 12;
const RECENT_TURNS: u64 = 3;
/// Past this many calls without a result, or in the background, the oldest is forgotten.
const MAX_WAITING: usize = 256;
const COMMAND_CHARS: usize = 200;
/// A longer input is not remembered. Cutting it could leave half a secret, which no rule would find.
const INPUT_BYTES: usize = 2000;
const OUTPUT_END_BYTES: usize = 320;
/// These exit with 1 to say no, which is no fault.
const PROBES: &[&str] =
    &["grep", "rg", "test", "[", "diff", "which", "command", "ls", "find", "pgrep"];

/// The calls that have not ended, and the latest that went wrong.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Calls {
    made: u64,
    turns: u64,
    /// Whether the assistant has done anything in this turn. At a limit, it can't.
    is_active: bool,
    waiting: VecDeque<Call>,
    /// Each of these gets a second result, which tells how it ended.
    in_background: VecDeque<Call>,
    /// Stored under a name of its own, since format 1 kept another shape as `troubled`.
    #[serde(rename = "faults")]
    troubled: Vec<Troubled>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) id: String,
    pub(super) tool: String,
    pub(super) action: Action,
    /// Where a command starts, if the engine says.
    pub(super) folder: Option<String>,
    #[serde(default)]
    pub(super) edits: Vec<FileEdit>,
    /// A digest of the input, where the action doesn't tell one call of the tool from another.
    input: Option<String>,
    /// That input itself, if it is short.
    arguments: Option<String>,
    number: u64,
    turn: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Troubled {
    call: Call,
    trouble: Trouble,
    /// How many calls had been made when it went wrong. Only a later one can be its retry.
    seen_at: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Trouble {
    /// With the ends of its output.
    Failed(Option<String>),
    Rejected,
    Stopped,
    NoResult,
}

/// A command line, which is parsed only if some rule needs its commands.
pub(super) struct Script<'a> {
    pub(super) line: &'a str,
    pub(super) project: &'a Path,
    folder: Option<&'a str>,
    commands: OnceCell<Vec<Command>>,
}

impl Script<'_> {
    pub(super) fn commands(&self) -> &[Command] {
        self.commands.get_or_init(|| {
            shell::commands(
                self.line,
                &shell::resolve(self.project, self.folder.unwrap_or_default()),
            )
        })
    }

    /// The same, but none unless the line holds one of these words.
    pub(super) fn commands_if_it_holds(&self, words: &[&str]) -> &[Command] {
        let holds = words.iter().any(|word| self.line.contains(word))
            && shell::rough_words(self.line).any(|word| words.contains(&word));
        if holds { self.commands() } else { &[] }
    }

    fn first_program(&self) -> &str {
        self.commands().first().map_or("", Command::program)
    }
}

/// What a call's result means for the calls that went wrong.
#[derive(Default)]
pub(super) struct Aftermath {
    /// How this one did, unless it was harmless or a check's failure.
    pub(super) trouble: Option<Trouble>,
    /// The earlier ones that it repeats exactly.
    pub(super) repeated: Vec<Call>,
    /// The earlier ones that it resembles and may have made up for.
    pub(super) resembled: Vec<Call>,
}

impl Calls {
    /// Tells whether the assistant did anything in the turn that has ended.
    pub(super) fn begin_turn(&mut self) -> bool {
        let was_active = std::mem::take(&mut self.is_active);
        self.turns += u64::from(was_active);
        was_active
    }

    pub(super) fn note_activity(&mut self) {
        self.is_active = true;
    }

    /// Remembers a call until its result comes.
    pub(super) fn begin(&mut self, id: &str, tool: &str, input: &str, action: Action) -> &mut Call {
        self.made += 1;
        self.is_active = true;
        let is_kept = matches!(action, Action::Other | Action::Look) && input.len() <= INPUT_BYTES;
        let arguments = is_kept.then(|| input.to_owned());
        let input = (action == Action::Other).then(|| digest(input));
        let (id, tool, number, turn) = (id.to_owned(), tool.to_owned(), self.made, self.turns);
        push_bounded(
            &mut self.waiting,
            Call { id, tool, action, folder: None, edits: vec![], input, arguments, number, turn },
        )
    }

    /// Forgets, and gives, the calls that went wrong too long ago to matter.
    pub(super) fn expire(&mut self) -> Vec<Call> {
        let is_old = |old: &mut Troubled| old.seen_at + RECENT_CALLS <= self.made;
        self.troubled.extract_if(.., is_old).map(|old| old.call).collect()
    }

    pub(super) fn has_trouble(&self) -> bool {
        !self.troubled.is_empty()
    }

    pub(super) fn forget_trouble(&mut self) {
        self.troubled.clear();
    }

    /// The call that a result belongs to.
    pub(super) fn take(&mut self, id: &str) -> Option<Call> {
        [&mut self.waiting, &mut self.in_background]
            .into_iter()
            .find_map(|calls| calls.remove(calls.iter().rposition(|call| call.id == id)?))
    }

    /// Notes how a call ended. `complaint` gives the ends of its output.
    pub(super) fn end(
        &mut self,
        (call, script): (&Call, Option<&Script<'_>>),
        (outcome, checks): (Outcome, &CheckResults),
        complaint: impl FnOnce() -> Option<String>,
    ) -> Aftermath {
        if outcome == Outcome::Detached {
            push_bounded(&mut self.in_background, call.clone());
            return Aftermath::default();
        }
        let mut retried = |matches: &dyn Fn(&Call) -> bool| {
            let is_it = |old: &mut Troubled| {
                old.seen_at < call.number && old.call.tool == call.tool && matches(&old.call)
            };
            Vec::from_iter(self.troubled.extract_if(.., is_it).map(|old| old.call))
        };
        let repeated = retried(&|old| outcome != Outcome::Unknown && call.repeats(old));
        let resembled = retried(&|old| outcome == Outcome::Succeeded && call.resembles(old));
        let is_probe = || script.is_some_and(|script| PROBES.contains(&script.first_program()));
        let trouble = match outcome {
            _ if call.action == Action::Look => None,
            Outcome::Failed if checks.explain_the_status() || is_probe() => None,
            Outcome::Failed => Some(Trouble::Failed(complaint())),
            Outcome::Rejected => Some(Trouble::Rejected),
            Outcome::Stopped => Some(Trouble::Stopped),
            _ => None,
        };
        let trouble = trouble.filter(|_| !call.is_ours());
        if let Some(trouble) = trouble.clone() {
            let call = Call { edits: Vec::new(), ..call.clone() };
            self.troubled.push(Troubled { call, trouble, seen_at: self.made });
        }
        Aftermath { trouble, repeated, resembled }
    }

    /// What a successor should know of the last calls, if the conversation ends here.
    pub(super) fn loose_ends(&self, ledger: &Ledger, lineage: &Lineage) -> Vec<Opened> {
        let troubled = self.troubled.iter().map(|old| (&old.call, &old.trouble));
        let waiting = self.waiting.iter().filter(|call| {
            call.number + RECENT_CALLS > self.made && call.action != Action::Look && !call.is_ours()
        });
        troubled
            .chain(waiting.map(|call| (call, &Trouble::NoResult)))
            .filter(|(call, trouble)| {
                call.turn + RECENT_TURNS > self.turns && !call.is_lasting(trouble)
            })
            .map(|(call, trouble)| call.finding(trouble, ledger, lineage))
            .collect()
    }
}

fn push_bounded(calls: &mut VecDeque<Call>, call: Call) -> &mut Call {
    if calls.len() == MAX_WAITING {
        calls.pop_front();
    }
    calls.push_back_mut(call)
}

impl Call {
    pub(super) fn script<'a>(&'a self, project: &'a Path) -> Option<Script<'a>> {
        let Action::Run(line) = &self.action else { return None };
        Some(Script { line, project, folder: self.folder.as_deref(), commands: OnceCell::new() })
    }

    /// A failed command or edit is mostly put right within the turn, so it becomes an item only if
    /// the conversation ends first. What another tool's failure left behind, nothing else shows.
    pub(super) fn is_lasting(&self, trouble: &Trouble) -> bool {
        self.action == Action::Other && matches!(trouble, Trouble::Failed(_))
    }

    /// The call that is running this very import has no result yet.
    pub(super) fn is_ours(&self) -> bool {
        let runs_us = |script: Script<'_>| {
            script.commands_if_it_holds(&["noloss"]).iter().any(|it| it.program() == "noloss")
        };
        self.tool.contains("noloss") || self.script(Path::new("")).is_some_and(runs_us)
    }

    fn repeats(&self, earlier: &Self) -> bool {
        (&self.action, &self.input, &self.folder)
            == (&earlier.action, &earlier.input, &earlier.folder)
    }

    /// Whether this call's success probably makes up for an earlier one of the same tool.
    fn resembles(&self, earlier: &Self) -> bool {
        fn opening(line: &str) -> impl Iterator<Item = &str> {
            let after_cd = line.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
            after_cd.map_or(line, |(_, rest)| rest).split_whitespace().take(2)
        }
        match (&self.action, &earlier.action) {
            (Action::Run(now), Action::Run(then)) => {
                opening(now).eq(opening(then)) && !swaps_operands(now, then)
            }
            (Action::Write(now), Action::Write(then)) => then.iter().all(|path| now.contains(path)),
            // A retry may add or drop an argument. One that changes a value may be about something else.
            (Action::Other, Action::Other) => {
                self.fields().zip(earlier.fields()).is_some_and(|(now, then)| {
                    let mut shared = then
                        .iter()
                        .filter_map(|(name, old)| Some(now.get(name)? == old))
                        .peekable();
                    (then.is_empty() || shared.peek().is_some()) && shared.all(|is_same| is_same)
                })
            }
            _ => false,
        }
    }

    fn fields(&self) -> Option<Map<String, Value>> {
        serde_json::from_str(self.arguments.as_ref()?).ok()
    }

    /// The topic of the finding that it went wrong.
    pub(super) fn topic(&self, lineage: &Lineage) -> String {
        lineage.topic(Source::Call, &self.id)
    }

    /// The topic of the finding that it has no result.
    pub(super) fn waiting_topic(&self, lineage: &Lineage) -> String {
        lineage.topic(Source::Call, &format!("{} waiting", self.id))
    }

    pub(super) fn finding(&self, trouble: &Trouble, ledger: &Ledger, lineage: &Lineage) -> Opened {
        let (how, why) = match trouble {
            Trouble::Failed(complaint) => ("failed", complaint.clone()),
            Trouble::Rejected => ("was refused by the user", None),
            Trouble::Stopped => ("was stopped before it ended", None),
            Trouble::NoResult => ("got no result, so it may or may not have taken effect", None),
        };
        let mut item = Opened::new(ItemKind::Finding, format!("{} {how}", self.title(ledger)));
        item.why = why;
        let is_waiting = matches!(trouble, Trouble::NoResult);
        item.about(if is_waiting { self.waiting_topic(lineage) } else { self.topic(lineage) })
    }

    pub(super) fn title(&self, ledger: &Ledger) -> String {
        let short = |text: &str| excerpt(&ledger.redact(text), COMMAND_CHARS);
        match &self.action {
            Action::Run(line) => format!("`{}`", short(line)),
            Action::Write(paths) if !paths.is_empty() => {
                format!("A change to {}", short(&paths.join(", ")))
            }
            Action::Delegate(task) => format!("A sub-agent's task ({})", short(task)),
            _ => match self.arguments.as_deref().map(str::trim) {
                None | Some("" | "{}") => format!("A call of {}", short(&self.tool)),
                Some(input) => format!("A call of {} with `{}`", short(&self.tool), short(input)),
            },
        }
    }
}

/// Whether one line is the other with something else to work on, as `./refund.sh order 77` may be.
fn swaps_operands(now: &str, then: &str) -> bool {
    let words = |line| Vec::from_iter(str::split_whitespace(line));
    let (is_one_line, now, then) = (!then.contains('\n'), words(now), words(then));
    let mut changed = now.iter().zip(&then).filter(|(new, old)| new != old).peekable();
    is_one_line
        && now.len() == then.len()
        && changed.peek().is_some()
        && changed.all(|(_, old)| !old.starts_with('-'))
}

/// The two ends of a failed call's output, one of which usually has the cause.
pub(super) fn complaint(redacted_output: &str) -> Option<String> {
    let output = redacted_output.trim();
    if output.len() <= 2 * OUTPUT_END_BYTES {
        return (!output.is_empty()).then(|| format!("It printed: {output}"));
    }
    let head = output.split_at(output.floor_char_boundary(OUTPUT_END_BYTES)).0;
    Some(format!("It printed: {head}\n…\n{}", tail(output, OUTPUT_END_BYTES)))
}
