//! One run of a test suite, a build or a linter, and what its passing says of another.

use std::path::Path;

use super::vocabulary::{
    CONTAINERS, Effect, LAUNCHERS, MANY_GOALS, NEUTRAL_VARIABLES, NODE_MANAGERS, NODE_TOOLS,
    TASK_RUNNERS, WRAPPERS, checker_goal, has_goals, is_goal,
};
use crate::capture::shell::{Command, program_name, relative, resolve};

/// A goal stands among this many of a command's first operands.
const GOAL_PLACES: usize = 4;
/// A run with more targets or options than this is too unusual to compare.
const MAX_ARGUMENTS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::capture) struct Check {
    /// Empty for the project's own folder.
    folder: String,
    program: String,
    /// Such as `test`; empty for a program that has only one.
    goal: String,
    /// The files, packages or names that it was narrowed to.
    targets: Vec<String>,
    /// Whatever else may change its result, each as `-flag` or `-flag=value`.
    options: Vec<String>,
}

/// What a check that passed says of one that had failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bearing {
    Nothing,
    /// It has probably been fixed.
    Suggests,
    /// It is the same run, or provably a wider one, in the same folder.
    Proves,
}

impl Check {
    /// The checks that a command runs: mostly none or one.
    pub(super) fn all_in(command: &Command, project: &Path) -> Vec<Self> {
        let mut before = "";
        // What follows `--with` is a package to install, not the program to run.
        let words = command.words.iter().map(String::as_str);
        let words =
            Vec::from_iter(words.filter(|word| std::mem::replace(&mut before, word) != "--with"));
        let Some(at) = program_place(&words) else { return Vec::new() };
        let (launcher, program) = (&words[..at], program_name(words[at]));
        let mut check = Self { program: program.to_owned(), ..Self::default() };
        if launcher.iter().any(|word| CONTAINERS.contains(&program_name(word))) {
            check.options.push("--in-container".to_owned());
        }
        let variables = command.variables.iter().map(String::as_str).chain(words.iter().copied());
        for (name, value) in variables.filter_map(assignment) {
            if value.split(' ').any(|flag| Effect::of("", flag) == Effect::Idles) {
                return Vec::new();
            }
            if !NEUTRAL_VARIABLES.contains(&name) {
                check.options.push(format!("--env={name}={value}"));
            }
        }
        let (mut folder, mut only_compiles) = (command.folder.clone(), false);
        let mut arguments =
            words[at + 1..].iter().copied().filter(|word| assignment(word).is_none());
        while let Some(word) = arguments.next() {
            let is_goal_flag = matches!((program, word), ("node", "--test") | ("cmake", "--build"));
            if !word.starts_with('-') || is_goal_flag {
                check.targets.push(word.to_owned());
                continue;
            }
            let (flag, value) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
            let effect = Effect::of(program, flag);
            match (effect, value.or_else(|| effect.takes_a_value().then(|| arguments.next())?)) {
                (Effect::Idles, _) => return Vec::new(),
                (Effect::OnlyCompiles, _) => only_compiles = true,
                (Effect::Moves, Some(to)) => folder = resolve(&folder, to),
                (Effect::Neutral | Effect::NeutralValue, _) => {}
                (_, Some(value)) => check.options.push(format!("{flag}={value}")),
                (_, None) => check.options.push(flag.to_owned()),
            }
        }
        check.folder = relative(&folder, project);
        let goals = check.take_goals();
        if check.targets.len() + check.options.len() > MAX_ARGUMENTS {
            return Vec::new();
        }
        let with_goal = |goal| Self {
            goal: if only_compiles { "compile".to_owned() } else { goal },
            ..check.clone()
        };
        goals.into_iter().map(with_goal).collect()
    }

    /// Takes the goals, and the words that narrow nothing, out of the targets.
    fn take_goals(&mut self) -> Vec<String> {
        let program = self.program.as_str();
        let is_filler = |word: &str| {
            ["", "run", "exec", "discover", "all", "clean"].contains(&word)
                || (word == "." && program != "go")
        };
        self.targets.retain(|word| !is_filler(word));
        if checker_goal(program).is_some() {
            return vec![String::new()];
        }
        if program == "make" && self.targets.is_empty() {
            return vec!["build".to_owned()];
        }
        let most = if MANY_GOALS.contains(&program) { GOAL_PLACES } else { 1 };
        let first = ..GOAL_PLACES.min(self.targets.len());
        let goals =
            self.targets.extract_if(first, |word| is_goal(program, word)).take(most).collect();
        // Go checks only the current folder's package unless it is told more.
        if program == "go" && self.targets.is_empty() {
            self.targets.push(".".to_owned());
        }
        goals
    }

    /// The topic of the item that says that one of these checks failed.
    pub(super) fn topic(checks: &[Self]) -> String {
        let escape = |word: &String| word.replace('%', "%25").replace(' ', "%20");
        let each = |check: &Self| {
            let slash = if check.folder.is_empty() { "" } else { "/" };
            let arguments = Vec::from_iter(check.targets.iter().chain(&check.options).map(escape));
            let (folder, program) = (escape(&check.folder), escape(&check.program));
            format!("{folder}{slash}{program} {} {}", escape(&check.goal), arguments.join(" "))
        };
        format!("run:{}", Vec::from_iter(checks.iter().map(each)).join(" && "))
    }

    /// The checks that [`Check::topic`] was given, if this is such a topic.
    pub(super) fn of_topic(topic: &str) -> Vec<Self> {
        let each = |text: &str| {
            let mut words =
                text.split(' ').map(|word| word.replace("%20", " ").replace("%25", "%"));
            let (path, goal) = (words.next()?, words.next()?);
            let (folder, program) = path.rsplit_once('/').unwrap_or(("", &path));
            let (options, targets) =
                words.filter(|word| !word.is_empty()).partition(|word| word.starts_with('-'));
            Some(Self {
                folder: folder.to_owned(),
                program: program.to_owned(),
                goal,
                targets,
                options,
            })
        };
        topic
            .strip_prefix("run:")
            .into_iter()
            .flat_map(|all| all.split(" && "))
            .filter_map(each)
            .collect()
    }

    /// What this check's passing says of one that had failed. `faults` are the lines of its output
    /// that tell what went wrong.
    pub(super) fn bearing_on(&self, failed: &Self, faults: &str) -> Bearing {
        let is_same =
            self.program == failed.program && (self.goal == failed.goal || self.builds_for(failed));
        if !(is_same || self.may_run(failed)) || !nest(&self.folder, &failed.folder) {
            return Bearing::Nothing;
        }
        let (added, dropped) = (self.options_beyond(failed), failed.options_beyond(self));
        let mut narrowed_to = Vec::new();
        for &(effect, value) in &added {
            match effect {
                Effect::Selects | Effect::PicksPackage => narrowed_to.push(value),
                Effect::SelectsPart | Effect::Excludes => return Bearing::Nothing,
                _ => {}
            }
        }
        // To Go, a folder is one package, without those below it.
        let is_reached = |inner: &String| {
            let recurses = |outer: &str| self.program != "go" || outer.ends_with("...");
            self.targets
                .iter()
                .any(|outer| outer == inner || (recurses(outer) && holds(outer, inner)))
        };
        if failed.targets.is_empty() || !failed.targets.iter().all(is_reached) {
            narrowed_to.extend(self.targets.iter().map(String::as_str).filter(|&it| it != "./..."));
        }
        if !narrowed_to.is_empty() {
            let is_named = |target: &&str| {
                let name = target.trim_end_matches(['.', '/']).rsplit(['/', ':']).next();
                name.is_some_and(|name| name.len() > 2 && faults.contains(name))
            };
            return if narrowed_to.iter().any(is_named) {
                Bearing::Suggests
            } else {
                Bearing::Nothing
            };
        }
        let widens = added.iter().any(|&(effect, _)| effect == Effect::Widens);
        let only_narrowed = |&(effect, _): &(Effect, &str)| match effect {
            Effect::Selects | Effect::SelectsPart | Effect::Excludes => true,
            Effect::PicksPackage => widens,
            _ => false,
        };
        if dropped.iter().any(|&(effect, _)| effect == Effect::Widens) && is_same {
            Bearing::Nothing
        } else if is_same
            && self.folder == failed.folder
            && added.iter().all(|&(effect, _)| effect == Effect::Widens)
            && dropped.iter().all(only_narrowed)
        {
            Bearing::Proves
        } else {
            Bearing::Suggests
        }
    }

    /// The effect and value of each option that the other check lacks.
    fn options_beyond(&self, other: &Self) -> Vec<(Effect, &str)> {
        let own = self.options.iter().filter(|option| !other.options.contains(option));
        let parts = own.map(|option| option.split_once('=').unwrap_or((option, "")));
        parts.map(|(flag, value)| (Effect::of(&self.program, flag), value)).collect()
    }

    /// These toolchains build the code in order to test it.
    fn builds_for(&self, other: &Self) -> bool {
        ["cargo", "go"].contains(&&*self.program)
            && self.goal == "test"
            && ["build", "check", "compile"].contains(&&*other.goal)
    }

    /// Whether one may be a script that runs the other, as `make test` and `pytest` may.
    fn may_run(&self, other: &Self) -> bool {
        let is_node = |it: &Self| NODE_MANAGERS.contains(&&*it.program);
        let wraps = |outer: &Self, inner: &Self| {
            TASK_RUNNERS.contains(&&*outer.program)
                || (is_node(outer) && (is_node(inner) || NODE_TOOLS.contains(&&*inner.program)))
        };
        // `test:unit` says nothing of `test:e2e`.
        let is_sibling = self.program == other.program && self.goal != self.purpose();
        self.purpose() == other.purpose()
            && !is_sibling
            && (wraps(self, other) || wraps(other, self))
    }

    /// The goal less its qualifier: `test` for `test:unit`, and for `pytest`.
    fn purpose(&self) -> &str {
        let stated = self.goal.split([':', '-']).find(|part| !part.is_empty());
        stated.or_else(|| checker_goal(&self.program)).unwrap_or_default()
    }
}

/// Whether the target `outer` includes `inner`, as a folder does its files and a file its tests.
fn holds(outer: &str, inner: &str) -> bool {
    let trim = |target| str::trim_end_matches(str::trim_start_matches(target, "./"), '/');
    let (outer, inner) = (trim(outer), trim(inner));
    outer == "..."
        || inner
            .strip_prefix(outer.trim_end_matches("/..."))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':', '.']))
}

/// Whether one folder lies within the other. A command often fails because it ran one level off.
fn nest(one: &str, other: &str) -> bool {
    Path::new(one).starts_with(other) || Path::new(other).starts_with(one)
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').filter(|(name, _)| is_name(name))
}

/// Where the checking program stands, behind wrappers and launchers such as `docker exec web`.
fn program_place(words: &[&str]) -> Option<usize> {
    let can_check = |word: &str| {
        let name = program_name(word);
        checker_goal(name).is_some() || has_goals(name)
    };
    let is_launcher = |word: &str| LAUNCHERS.contains(&program_name(word));
    let is_preamble = |word: &str| {
        WRAPPERS.contains(&program_name(word))
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let first = words.iter().position(|word| is_launcher(word) || !is_preamble(word))?;
    if is_launcher(words[first]) {
        let is_node = NODE_MANAGERS.contains(&program_name(words[first]));
        let mut has_run = false;
        for (at, &word) in words.iter().enumerate().skip(first + 1) {
            // These run a package's program by its name alone.
            if (has_run || (is_node && at == first + 1)) && can_check(word) {
                return Some(at);
            }
            if ["install", "add", "grep", "which"].contains(&word) || (is_node && is_goal("", word))
            {
                break;
            }
            has_run |= ["run", "exec", "dlx"].contains(&word);
        }
    }
    can_check(words[first]).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::shell::commands;

    fn checks(line: &str) -> Vec<Check> {
        let project = Path::new("/srv");
        commands(line, project).iter().flat_map(|command| Check::all_in(command, project)).collect()
    }

    #[track_caller]
    fn assert_bearing(expected: Bearing, pairs: &[(&str, &str)]) {
        for (passed, failed) in pairs {
            let stored = Check::of_topic(&Check::topic(&checks(failed))).pop().expect(failed);
            let each =
                checks(passed).into_iter().map(|it| it.bearing_on(&stored, "FAILED test_tax.py"));
            assert_eq!(each.max().unwrap_or(Bearing::Nothing), expected, "{passed} after {failed}");
        }
    }

    #[test]
    fn other_commands_are_no_checks() {
        for line in [
            "grep -r pytest .",
            "git commit -m 'fix; cargo test passes'",
            r#"git commit -m "Explain \"ruff check && pytest\"""#,
            "cat > run.sh <<EOF\n  EOF\ncargo test\nEOF",
            "CHECK='python -m pytest'; echo $CHECK",
            "npm ci",
            "pip install \\\n  pytest",
            "yarn add --dev jest",
            "docker compose exec web pip install pytest",
            "uv run --with pytest script.py",
            "docker pull node",
            "test -f build",
            "pytest --version",
            "PYTEST_ADDOPTS=--collect-only pytest",
            "cargo test -- --list",
            "make -n test",
        ] {
            assert_eq!(checks(line), [], "{line}");
        }
    }

    #[test]
    fn the_same_run_or_a_wider_one_is_proof() {
        assert_bearing(
            Bearing::Proves,
            &[
                ("cd /srv && RUST_LOG=off cargo test -q 2>&1", "cargo test relay"),
                ("uv run pytest tests/", "python -m pytest -x tests/test_relay.py::test_retry"),
                ("pytest -n 4", "pytest -k 'tax and not 100%' --tb short"),
                ("npm test", "npm run test -- relay"),
                ("go test ./...", "go build ./cmd/relay"),
                ("go test ./...", "go test"),
                ("go test ./relay/...", "timeout 60 go test ./relay -run TestRetry"),
                ("cargo test --workspace", "cargo test -p tax"),
                ("cargo test", "cargo test --no-run"),
                ("npx tsc", "pnpm exec tsc --noEmit"),
                (r".\.venv\Scripts\python.exe -m pytest", "uv run --extra dev pytest"),
                ("python - <<'EOF'\nmend()\nEOF\npytest -q", "coverage run -m pytest"),
                ("./gradlew testDebugUnitTest", "./gradlew testDebugUnitTest --info"),
                ("mvn clean install", "mvn -q clean install"),
                ("cd 'my api' && make lint test", "make -C my\\ api test"),
                ("cd web && cd ../api && npm test", "bash -c 'cd /srv/api && npm test'"),
                (
                    "RUSTFLAGS='-D warnings' cargo test",
                    "export RUSTFLAGS=\"-D warnings\"; cargo test",
                ),
            ],
        );
    }

    #[test]
    fn a_similar_run_is_only_a_hint() {
        assert_bearing(
            Bearing::Suggests,
            &[
                ("make test", "pytest -k retry"),
                ("npm.cmd test", "pnpm vitest run src/relay.test.ts"),
                ("pytest tests/test_tax.py", "pytest"),
                ("python3.12 -m pytest", "docker compose exec web pytest -q"),
                ("cargo test", "cargo test --features postgres"),
                ("cargo test", "cargo test -p tax"),
                ("cargo test", "RUSTFLAGS='-D warnings' cargo test"),
                ("pytest --some-new-flag", "pytest"),
                ("cd web && npm test", "npm test"),
            ],
        );
    }

    #[test]
    fn a_run_of_something_else_says_nothing() {
        assert_bearing(
            Bearing::Nothing,
            &[
                ("python3 -m unittest test_writer", "python3 -m unittest test_relay"),
                ("pytest test_cart.py", "pytest test_cart.py test_tax.py"),
                ("pytest test_tax.py -k exempt", "pytest test_tax.py"),
                ("pytest test_relay", "pytest test_relay_retry"),
                ("pytest --ignore test_tax.py", "pytest"),
                ("go test .", "go test ./..."),
                ("go test ./relay", "go test ./relay/..."),
                ("mvn test -Dtest=CartTest", "mvn test"),
                ("cargo test", "cargo test --workspace"),
                ("cargo test --doc", "cargo test"),
                ("cargo build", "cargo test"),
                ("make lint", "make lint test"),
                ("npm run test:unit", "npm run test:e2e"),
                ("npm test", "pytest"),
                ("npm test --prefix=web", "cd api && npm test"),
            ],
        );
    }
}
