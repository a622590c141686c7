//! The commands that a shell line runs: their words, their folder, and whether their status counts.

mod parse;

use std::path::{Component, Path, PathBuf};

use brush_parser::ast::{
    self, AndOr, CommandPrefixOrSuffixItem as Part, CompoundCommand, CompoundList,
    IoFileRedirectKind, IoFileRedirectTarget, IoRedirect, SeparatorOperator,
};

use parse::parse;

/// How many exported variables are followed, and how many shells within shells.
const MAX_VARIABLES: usize = 32;
const MAX_SHELLS: usize = 4;
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash"];

/// One simple command.
#[derive(Debug, Default)]
pub(super) struct Command {
    /// The program and its arguments, unquoted. There is at least one.
    pub(super) words: Vec<String>,
    /// The variables that the line sets for it, each as `NAME=value`.
    pub(super) variables: Vec<String>,
    pub(super) folder: PathBuf,
    /// Whether the line succeeds only if this command does. It doesn't in `pytest | tail`.
    pub(super) is_decisive: bool,
    pub(super) here_document: Option<String>,
    pub(super) output: Option<Redirect>,
}

/// The file that a command's output goes to.
#[derive(Debug)]
pub(super) struct Redirect {
    pub(super) path: String,
    pub(super) appends: bool,
}

impl Command {
    pub(super) fn program(&self) -> &str {
        self.words.first().map_or("", |word| program_name(word))
    }

    /// The arguments from the subcommand on. In `git -C api commit`, an option's value comes first.
    pub(super) fn subcommand(&self) -> impl Iterator<Item = &str> {
        let mut before = "";
        self.words.iter().skip(1).map(String::as_str).skip_while(move |&word| {
            let is_value = ["-C", "-c"].contains(&std::mem::replace(&mut before, word));
            is_value || word.starts_with('-')
        })
    }

    /// The arguments that are not options.
    pub(super) fn operands(&self) -> impl Iterator<Item = &str> {
        self.words.iter().skip(1).map(String::as_str).filter(|word| !word.starts_with('-'))
    }
}

/// The commands of a line that starts in `folder`, in order. There are none if it can't be read.
pub(super) fn commands(line: &str, folder: &Path) -> Vec<Command> {
    let mut walk = Walk::default();
    walk.shell.folder = folder.to_owned();
    walk.script(line, true);
    walk.commands
}

/// A program's name, less its folder, a Windows ending and an interpreter's version.
pub(super) fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    match name.rsplit_once('.') {
        _ if name.starts_with("python3.") => "python3",
        Some((name, "exe" | "cmd" | "bat")) => name,
        _ => name,
    }
}

/// Follows a path by its text alone, since the folders may be on another machine.
pub(super) fn resolve(folder: &Path, path: &str) -> PathBuf {
    let mut resolved = folder.to_owned();
    for part in Path::new(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => _ = resolved.pop(),
            _ => resolved.push(part),
        }
    }
    resolved
}

/// A path as items name it: relative to the project's folder if it lies inside.
pub(super) fn relative(path: &Path, project: &Path) -> String {
    path.strip_prefix(project).unwrap_or(path).to_string_lossy().into_owned()
}

/// The runs of letters and digits in a line, by which to tell cheaply whether it is worth parsing.
pub(super) fn rough_words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// What one command changes for those after it.
#[derive(Clone, Default)]
struct Shell {
    folder: PathBuf,
    previous_folder: PathBuf,
    variables: Vec<String>,
    exits_on_error: bool,
    pipefail: bool,
    /// The words before `sh -c`, such as `docker exec web`.
    launcher: Vec<String>,
    depth: usize,
}

#[derive(Default)]
struct Walk {
    shell: Shell,
    commands: Vec<Command>,
}

impl Walk {
    fn script(&mut self, line: &str, is_decisive: bool) {
        let lists = parse(line).into_iter().flat_map(|program| program.complete_commands);
        self.list(&CompoundList(lists.flat_map(|list| list.0).collect()), is_decisive);
    }

    fn list(&mut self, list: &CompoundList, is_decisive: bool) {
        for (place, ast::CompoundListItem(chain, separator)) in list.0.iter().enumerate() {
            let stops_the_line = self.shell.exits_on_error && chain.additional.is_empty();
            let counts = is_decisive
                && matches!(separator, SeparatorOperator::Sequence)
                && (place + 1 == list.0.len() || stops_the_line);
            // The chain's success proves nothing of what stands before or straight after an `||`.
            let last_or = chain.additional.iter().rposition(|next| matches!(next, AndOr::Or(_)));
            self.pipeline(&chain.first, counts && last_or.is_none());
            for (at, AndOr::And(next) | AndOr::Or(next)) in chain.additional.iter().enumerate() {
                self.pipeline(next, counts && last_or.is_none_or(|or| at > or));
            }
        }
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, is_decisive: bool) {
        for (place, command) in pipeline.seq.iter().enumerate() {
            let is_last = place + 1 == pipeline.seq.len();
            let counts = is_decisive && !pipeline.bang && (is_last || self.shell.pipefail);
            match command {
                ast::Command::Simple(simple) => self.simple(simple, counts),
                ast::Command::Compound(compound, _) => self.compound(compound, counts),
                ast::Command::Function(_) | ast::Command::ExtendedTest(..) => {}
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, is_decisive: bool) {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, is_decisive),
            CompoundCommand::Subshell(inner) => {
                let outer = self.shell.clone();
                self.list(&inner.list, is_decisive);
                self.shell = outer;
            }
            CompoundCommand::ForClause(each) => self.list(&each.body.list, false),
            CompoundCommand::IfClause(branch) => self.list(&branch.condition, false),
            // Nothing tells whether the commands in any other block ran at all.
            _ => {}
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, is_decisive: bool) {
        let Some(program) = &simple.word_or_name else { return };
        let mut command = Command {
            words: vec![unquote(program)],
            variables: self.shell.variables.clone(),
            folder: self.shell.folder.clone(),
            is_decisive,
            ..Command::default()
        };
        for part in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            if let Part::AssignmentWord(_, word) = part {
                command.variables.push(unquote(word));
            }
        }
        for part in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            match part {
                Part::Word(word) | Part::AssignmentWord(_, word) => {
                    command.words.push(unquote(word))
                }
                Part::IoRedirect(IoRedirect::HereDocument(_, here)) => {
                    command.here_document = Some(here.doc.value.clone());
                }
                Part::IoRedirect(IoRedirect::File(
                    None | Some(1),
                    kind @ (IoFileRedirectKind::Write | IoFileRedirectKind::Append),
                    IoFileRedirectTarget::Filename(path),
                )) => {
                    let appends = matches!(kind, IoFileRedirectKind::Append);
                    command.output = Some(Redirect { path: unquote(path), appends });
                }
                _ => {}
            }
        }
        self.run(command);
    }

    fn run(&mut self, mut command: Command) {
        let shell = &mut self.shell;
        match (command.program(), command.operands().next()) {
            ("cd" | "pushd", Some(to)) => {
                let entered = resolve(&shell.folder, to);
                shell.previous_folder = std::mem::replace(&mut shell.folder, entered);
                return;
            }
            ("cd" | "popd", None) => {
                return std::mem::swap(&mut shell.folder, &mut shell.previous_folder);
            }
            ("export", _) => {
                let room = MAX_VARIABLES.saturating_sub(shell.variables.len());
                return shell.variables.extend(command.operands().take(room).map(str::to_owned));
            }
            ("set", _) => {
                let turns_on = |letter| command.words.iter().any(|word| has_flag(word, letter));
                shell.exits_on_error = turns_on('e')
                    || (shell.exits_on_error && !command.operands().any(|word| word == "+e"));
                if command.operands().any(|word| word == "pipefail") {
                    shell.pipefail = turns_on('o');
                }
                return;
            }
            _ => {}
        }
        let inner = command.words.windows(3).position(|words| {
            SHELLS.contains(&program_name(&words[0])) && has_flag(&words[1], 'c')
        });
        command.words.splice(..0, shell.launcher.iter().cloned());
        match inner.map(|at| at + shell.launcher.len()).filter(|_| shell.depth < MAX_SHELLS) {
            Some(at) => {
                let inner = Shell {
                    folder: command.folder,
                    variables: command.variables,
                    launcher: command.words[..at].to_vec(),
                    depth: shell.depth + 1,
                    ..Shell::default()
                };
                let outer = std::mem::replace(shell, inner);
                self.script(&command.words[at + 2], command.is_decisive);
                self.shell = outer;
            }
            None => self.commands.push(command),
        }
    }
}

/// Whether the word is a group of short options, such as `-lc`, that has this one.
fn has_flag(word: &str, letter: char) -> bool {
    word.strip_prefix('-').is_some_and(|flags| !flags.starts_with('-') && flags.contains(letter))
}

/// A word without quotes stays as it is, so that a Windows path keeps its backslashes.
fn unquote(word: &ast::Word) -> String {
    let is_quoted = word.value.contains(['"', '\'']) || word.value.contains("\\ ");
    let parts = is_quoted.then(|| shlex::split(&word.value)).flatten();
    parts.map_or_else(|| word.value.clone(), |parts| parts.join(" "))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn decisive(line: &str) -> Vec<String> {
        let all = commands(line, Path::new("/srv")).into_iter();
        all.filter(|it| it.is_decisive).map(|it| it.words.join(" ")).collect()
    }

    #[test]
    fn a_command_is_decisive_only_if_the_line_cannot_succeed_without_it() {
        for (line, expected) in [
            ("a && b", &["a", "b"][..]),
            ("a; b", &["b"]),
            ("a\nb | c", &["c"]),
            ("a || b && c", &["c"]),
            ("a && b || c", &[]),
            ("a &", &[]),
            ("! a", &[]),
            ("set -euo pipefail\na | b\nc && d\ne", &["a", "b", "e"]),
            ("(a; b) && { c; d; }", &["b", "d"]),
            ("timeout 5 bash -lc 'a; b \"c d\"'", &["timeout 5 b c d"]),
            ("bash -c 'a' | b", &["b"]),
            ("# it's late\na 2>&1 >log", &["a"]),
        ] {
            assert_eq!(decisive(line), expected, "{line}");
        }
    }

    const PIECES: &[&str] = &[
        "a", "E", " ", "  ", "\n", "\t", "'", "\"", "''", "\\", "`", "$(", "$((", "${", "$[", "(",
        ")", "{ ", "}", "[", "]", "<<", "<<-", "<<E", "\nE\n", ">", "|", "&", ";", "#", "=", "é",
        "7", "sh -c ", "@(",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn any_line_is_read_to_an_end(pieces in prop::collection::vec(prop::sample::select(PIECES), 1..14)) {
            let read = commands(&pieces.concat(), Path::new("/srv"));
            prop_assert!(read.iter().all(|command| !command.words.is_empty()));
        }
    }
}
