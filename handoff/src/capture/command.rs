//! Tells a test or a build from other shell commands.

use std::path::{Component, Path, PathBuf};

use super::shell::{program_name, simple_commands, without_here_documents};

/// Programs that run the command that follows them.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "time", "timeout", "sudo", "env", "nice", "exec", "xvfb-run", "npx", "bunx", "uvx", "uv", "poetry",
    "pipenv", "pdm", "bundle", "run", "python", "python3", "py", "php", "bash", "sh", "zsh",
];
/// Programs that take options and names of their own, and then may run another.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "docker", "docker-compose", "podman", "kubectl", "conda", "mamba", "micromamba", "pixi", "hatch",
    "coverage", "uv", "npm", "pnpm", "yarn", "bun",
];
/// What `npm test` and the like usually run.
const NODE_TESTERS: &[&str] = &["jest", "vitest", "mocha"];
const NODE_MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun"];
/// Programs that are a check whatever follows them.
#[rustfmt::skip]
const CHECKERS: &[&str] = &[
    "pytest", "unittest", "tox", "nox", "mypy", "pyright", "flake8", "pylint", "jest", "vitest", "mocha",
    "tsc", "eslint", "rspec", "rubocop", "phpunit", "phpstan", "ctest", "ninja", "golangci-lint",
    "gotestsum", "shellcheck", "xcodebuild", "msbuild", "bats", "rustc", "javac", "vue-tsc", "svelte-check",
];
/// Programs that run a project's own tasks, which may cover any of the others.
const TASK_RUNNERS: &[&str] = &["make", "just", "mise", "task", "rake", "turbo", "nx"];
/// Programs that are a check with one of the [`GOALS`].
#[rustfmt::skip]
const TOOLCHAINS: &[&str] = &[
    "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "node", "dotnet", "mvn", "mvnw", "gradle",
    "gradlew", "swift", "zig", "mix", "sbt", "stack", "cabal", "bazel", "cmake", "meson", "flutter", "dart",
    "composer", "artisan", "rails", "manage.py", "ruff", "biome", "playwright", "vite", "next", "mkdocs",
    "docker",
];
#[rustfmt::skip]
const GOALS: &[&str] = &[
    "test", "tests", "nextest", "build", "check", "clippy", "lint", "typecheck", "vet", "compile",
    "verify", "analyze", "ci",
];
/// Flags whose value picks what to run. Other flags change only how it is run or shown.
#[rustfmt::skip]
const SELECTORS: &[&str] = &[
    "-k", "-p", "-t", "-run", "--filter", "--package", "--test", "--prefix", "--cwd", "--dir",
    "--directory", "--workspace", "--project", "--manifest-path",
];
/// Flags that pick what to run and take no value.
const PARTS: &[&str] = &["--lib", "--doc", "--bins", "--examples"];
/// Flags that leave something out, which may be just what failed.
const EXCLUDERS: &[&str] =
    &["--ignore", "--deselect", "--skip", "-skip", "--exclude", "--testPathIgnorePatterns"];
/// Flags with which a program checks nothing.
#[rustfmt::skip]
const IDLERS: &[&str] = &[
    "--version", "-version", "--help", "-help", "-h", "--collect-only", "--co", "--fixtures",
    "--markers", "--setup-plan", "--setup-only", "--list", "-list", "--listTests", "--list-tests",
    "--show-only", "--dry-run", "--showConfig", "--print-config", "--init", "--clearCache",
];
/// The same, where the flag means something else to other programs.
#[rustfmt::skip]
const OWN_IDLERS: &[(&str, &str)] = &[
    ("make", "-n"), ("just", "-n"), ("ninja", "-n"), ("go", "-n"), ("ctest", "-N"), ("pytest", "-V"),
    ("mypy", "-V"), ("rustc", "-V"), ("tsc", "-v"), ("eslint", "-v"), ("tox", "-l"), ("nox", "-l"),
];

/// One run of a test suite, a build or a linter.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Check {
    /// Where the command line went to run it; empty for the project's own folder.
    folder: String,
    program: String,
    goal: String,
    /// What it was narrowed to.
    targets: Vec<String>,
    excludes: bool,
}

impl Check {
    /// The checks in a command line that is run in the folder `project`, in order.
    pub(super) fn all_in(line: &str, project: &str) -> Vec<Self> {
        let commands = without_here_documents(line);
        let (mut folder, mut outer) = (PathBuf::from(project), Vec::new());
        let mut checks = Vec::new();
        for command in simple_commands(&commands).map(str::trim) {
            if command.starts_with('(') {
                outer.push(folder.clone());
            }
            match command.trim_start_matches(['(', ' ']).split_once(' ') {
                Some(("cd" | "pushd", to)) => enter(&mut folder, to),
                _ => checks
                    .extend(Self::parse(command, folder.strip_prefix(project).unwrap_or(&folder))),
            }
            if command.matches(')').count() > command.trim_start_matches('(').matches('(').count() {
                folder = outer.pop().unwrap_or(folder);
            }
        }
        checks
    }

    fn parse(command: &str, folder: &Path) -> Option<Self> {
        let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'', '(', ')']));
        let mut before = "";
        // What follows `--with` is a package to install, not the program to run.
        let words: Vec<&str> = words
            .take_while(|word| !word.contains('>'))
            .filter(|word| std::mem::replace(&mut before, word) != "--with")
            .collect();
        let mut words = launched(&words).iter().copied().skip_while(|word| is_preamble(word));
        let program = program_name(words.next()?);
        let is_checker = CHECKERS.contains(&program) || is_test_script(program);
        if !(is_checker || has_goals(program)) {
            return None;
        }
        let flags: Vec<&str> = words.clone().filter_map(|word| word.split('=').next()).collect();
        if flags.iter().any(|&flag| IDLERS.contains(&flag) || OWN_IDLERS.contains(&(program, flag)))
        {
            return None;
        }
        let only_compiles = flags.iter().any(|&flag| {
            ["--no-run", "-DskipTests"].contains(&flag) || (program, flag) == ("go", "-c")
        });
        let mut rest = operands(words);
        let goal = match rest.iter().take(4).position(|word| is_goal(program, word)) {
            _ if is_checker => "",
            Some(at) if (program, rest[at]) != ("npm", "ci") => rest.remove(at),
            None if program == "make" && rest.is_empty() => "build",
            _ => return None,
        };
        let targets = rest.into_iter().filter(|word| !word.starts_with('-')).map(str::to_owned);
        Some(Self {
            folder: folder.to_string_lossy().replace(' ', "%20"),
            program: program.into(),
            goal: if only_compiles { "compile" } else { goal }.into(),
            targets: targets.collect(),
            excludes: flags.iter().any(|flag| EXCLUDERS.contains(flag)),
        })
    }

    pub(super) fn topic(&self) -> String {
        let slash = if self.folder.is_empty() { "" } else { "/" };
        format!(
            "run:{}{slash}{} {} {}",
            self.folder,
            self.program,
            self.goal,
            self.targets.join(" ")
        )
    }

    /// Whether passing this shows that the check with that topic passes too.
    pub(super) fn covers(&self, topic: &str) -> bool {
        let Some(mut words) = topic.strip_prefix("run:").map(|rest| rest.split(' ')) else {
            return false;
        };
        let (program, goal) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let (folder, program) = program.rsplit_once('/').unwrap_or(("", program));
        if folder != self.folder || self.excludes {
            return topic == self.topic();
        }
        let targets: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        if program != self.program {
            let same_goal = goal == self.goal || (goal.is_empty() && self.goal == "test");
            let runs_it = TASK_RUNNERS.contains(&&*self.program)
                || (NODE_MANAGERS.contains(&&*self.program) && NODE_TESTERS.contains(&program));
            return runs_it && self.targets.is_empty() && same_goal;
        }
        let holds = |outer: &str, inner: &str| {
            let rest = inner.strip_prefix(outer.trim_end_matches("...").trim_end_matches('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':', '.']))
        };
        let within = |inner: &&str| self.targets.iter().any(|outer| holds(outer, inner));
        let wider =
            self.targets.iter().all(|outer| targets.iter().any(|inner| holds(outer, inner)));
        let tests_built_it = self.goal == "test" && ["build", "check", "compile"].contains(&goal);
        (goal == self.goal || (tests_built_it && ["cargo", "go"].contains(&program)))
            && (wider || (!targets.is_empty() && targets.iter().all(within)))
    }
}

/// A wrapper, a variable, or a wrapper's option.
fn is_preamble(word: &str) -> bool {
    WRAPPERS.contains(&program_name(word))
        || word.contains('=')
        || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

fn has_goals(program: &str) -> bool {
    TASK_RUNNERS.contains(&program) || TOOLCHAINS.contains(&program)
}

/// The words from the program that a launcher runs, as in `docker compose exec web pytest`; else all.
fn launched<'a, 'w>(words: &'a [&'w str]) -> &'a [&'w str] {
    let is_launcher = |word: &str| LAUNCHERS.contains(&program_name(word));
    let launcher = words.iter().position(|word| is_launcher(word) || !is_preamble(word));
    let Some(launcher) = launcher.filter(|&at| is_launcher(words[at])) else { return words };
    let is_node = NODE_MANAGERS.contains(&program_name(words[launcher]));
    let mut has_run = false;
    for (at, &word) in words.iter().enumerate().skip(launcher + 1) {
        let name = program_name(word);
        // These run a package's program by its name alone.
        let is_run = has_run || (is_node && at == launcher + 1);
        if is_run && (CHECKERS.contains(&name) || has_goals(name)) {
            return &words[at..];
        }
        if ["install", "add", "grep", "which"].contains(&word) || (is_node && is_goal("", word)) {
            break;
        }
        has_run |= ["run", "exec", "dlx"].contains(&word);
    }
    words
}

/// Follows a `cd` by its words alone, as the folders may be on another machine.
fn enter(folder: &mut PathBuf, to: &str) {
    for part in Path::new(to.trim_matches(['"', '\'', ' ', ')'])).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if folder.file_name().is_some() => _ = folder.pop(),
            _ => folder.push(part),
        }
    }
}

/// The words that say what to run, less those that stand for everything.
fn operands<'a>(words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let is_noise = |word: &str| {
        ["", "run", "exec", "discover", ".", "./...", "all"].contains(&word)
            || word.chars().all(|c| c.is_ascii_digit())
    };
    let kept = words.filter_map(|word| match word.split_once('=') {
        Some((flag, _)) if EXCLUDERS.contains(&flag) => Some(word.trim_start_matches('-')),
        None if PARTS.contains(&word) || EXCLUDERS.contains(&word) => {
            Some(word.trim_start_matches('-'))
        }
        Some((flag, value)) => SELECTORS.contains(&flag).then_some(value),
        None if word.starts_with('-') => ["--test", "--build"].contains(&word).then_some(word),
        None => Some(word),
    });
    kept.filter(|word| !is_noise(word)).collect()
}

/// Also a task such as `test:unit`.
fn is_goal(program: &str, word: &str) -> bool {
    let is_its_own = |part: &str| match program {
        "mvn" | "mvnw" => ["install", "package"].contains(&part),
        "gradle" | "gradlew" => {
            ["test", "assemble", "compile", "lint"].iter().any(|task| part.starts_with(task))
        }
        _ => false,
    };
    word.split([':', '-']).any(|part| GOALS.contains(&part) || is_its_own(part))
        && !word.contains(['/', '.'])
}

fn is_test_script(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(stem, _)| {
        stem.split(['_', '-', '.']).any(|part| ["test", "tests", "build"].contains(&part))
    })
}

#[cfg(test)]
mod tests {
    use super::Check;

    fn covers(passed: &str, failed: &str) -> bool {
        let failed = Check::all_in(failed, "/srv").pop().expect(failed).topic();
        Check::all_in(passed, "/srv").iter().any(|check| check.covers(&failed))
    }

    #[test]
    fn other_commands_are_no_checks() {
        for line in [
            "grep -r pytest .",
            "git commit -m 'fix; cargo test passes'",
            "cat > run.sh <<EOF\ncargo test\nEOF",
            "npm ci",
            "pip install pytest",
            "yarn add --dev jest",
            "docker compose exec web pip install pytest",
            "uv run --with pytest script.py",
            "docker pull node",
            "test -f build",
        ] {
            assert_eq!(Check::all_in(line, "/srv"), [], "{line}");
        }
    }

    #[test]
    fn a_pass_covers_the_same_run_and_narrower_ones() {
        for (passed, failed) in [
            ("cd /srv && RUST_LOG=off cargo test -q 2>&1", "cargo test relay"),
            ("uv run pytest tests/", "python -m pytest -x tests/test_relay.py::test_retry"),
            ("npm test", "npm run test -- relay"),
            ("go test ./...", "go build ./cmd/relay"),
            ("go test ./relay/...", "timeout 60 go test ./relay -run TestRetry"),
            ("make test", "pytest -k retry"),
            ("npm.cmd test", "pnpm vitest run src/relay.test.ts"),
            ("npx tsc", "pnpm exec tsc --noEmit"),
            ("python3.12 -m pytest", "docker compose exec web pytest -q"),
            (r".\.venv\Scripts\python.exe -m pytest", "uv run --extra dev pytest"),
            ("python - <<'EOF'\nmend()\nEOF\npytest -q", "coverage run -m pytest"),
            ("./gradlew testDebugUnitTest", "./gradlew testDebugUnitTest --info"),
            ("mvn clean install", "mvn -q clean install"),
        ] {
            assert!(covers(passed, failed), "{passed} after {failed}");
        }
    }

    #[test]
    fn a_pass_of_something_else_covers_nothing() {
        for (passed, failed) in [
            ("python3 -m unittest test_writer", "python3 -m unittest test_relay"),
            ("pytest tests/test_relay.py", "pytest"),
            ("pytest test_relay", "pytest test_relay_retry"),
            ("cargo build", "cargo test"),
            ("npm test", "pytest"),
        ] {
            assert!(!covers(passed, failed), "{passed} after {failed}");
        }
    }
}
