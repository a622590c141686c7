//! The command line's global shape, and its help.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, FromArgMatches, Parser};
use noloss::ledger::UnknownWord;

use crate::commands::{Command, GROUPS};
use crate::error::{Exit, Message, without_passwords};
use crate::output::{BOLD, HEADING, Output};

const EXAMPLES: &[(&str, &str)] = &[
    ("noloss handoff --to codex", "Carry the project's newest conversation to Codex"),
    ("noloss status", "See where the work stands"),
    ("noloss install", "Lose nothing at a compaction"),
    ("noloss run claude --then codex", "Change engine by itself at a usage limit"),
];

/// Move a working conversation between AI engines, and prove that nothing open was lost.
#[derive(Parser)]
#[command(name = "noloss", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The ledger: a SQLite file or a postgres:// URL [default: .noloss/ledger.db in the project]
    #[arg(long, global = true, env = "NOLOSS_DB", hide_env_values = true, value_name = "PATH|URL")]
    pub(crate) db: Option<String>,
    /// The thread [default: $NOLOSS_THREAD, else the current one; a listing spans all]
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) thread: Option<String>,
    /// Look for the conversations of this folder
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) cwd: Option<PathBuf>,
    /// Print JSON, and nothing else, on stdout
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

/// The whole command, with help that leads with examples and groups the commands.
pub(crate) fn command() -> clap::Command {
    let command = Cli::command();
    let mut help = format!("{{about}}\n\n{HEADING}Examples:{HEADING:#}\n");
    for (example, purpose) in EXAMPLES {
        let _ = writeln!(help, "  {BOLD}{example:<32}{BOLD:#} {purpose}");
    }
    help.push_str("\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        let _ = writeln!(help, "\n{HEADING}{title}:{HEADING:#}");
        for listed in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = listed.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(help, "  {BOLD}{:<12}{BOLD:#} {about}", listed.get_name());
        }
    }
    let _ = write!(help, "\n{HEADING}Options:{HEADING:#}\n{{options}}\n\n");
    help.push_str("Exit status: 0 done or passed, 1 a check said no, 2 could not run, 3 parked for a person.\n");
    command.help_template(help)
}

pub(crate) fn parse(args: &[OsString]) -> Result<Cli, clap::Error> {
    Cli::from_arg_matches(&command().try_get_matches_from(args)?)
}

/// Whether the arguments are those of `hook`, however wrong they are otherwise.
pub(crate) fn name_the_hook(args: &[OsString]) -> bool {
    let matches = Cli::command().ignore_errors(true).try_get_matches_from(args);
    matches.is_ok_and(|matches| matches.subcommand_name() == Some("hook"))
}

/// Prints help, or what is wrong with the arguments.
pub(crate) fn report(args: &[OsString], error: &clap::Error) -> Exit {
    let wants_json = args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json");
    let message = error.render().to_string();
    if error.use_stderr() && (wants_json || without_passwords(&message) != message) {
        let failure = Message::new("usage", message.trim().trim_start_matches("error: "));
        return Output::new(wants_json).finish(Err(failure));
    }
    let _ = error.print();
    if error.use_stderr() { Exit::Failed } else { Exit::Done }
}

/// Parses the word for one of an enum's values, and has the help list them.
pub(crate) fn one_of<T>(values: &[T]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Into<&'static str> + FromStr<Err = UnknownWord> + Send + Sync + 'static,
{
    let words = values.iter().map(|&value| -> &'static str { value.into() });
    PossibleValuesParser::new(words).try_map(|word| word.parse::<T>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn help_lists_every_command_once() {
        let command = command();
        command.clone().debug_assert();
        let mut grouped: Vec<_> =
            GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        let mut declared: Vec<_> = command.get_subcommands().map(clap::Command::get_name).collect();
        grouped.sort_unstable();
        declared.sort_unstable();
        assert_eq!(grouped, declared);
    }
}
