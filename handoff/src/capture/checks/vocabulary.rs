//! The programs that test, build or lint, and what their options do to a run.

use crate::capture::shell::rough_words;

/// Programs that run the command that follows them.
#[rustfmt::skip]
pub(super) const WRAPPERS: &[&str] = &[
    "time", "timeout", "sudo", "env", "nice", "exec", "xvfb-run", "npx", "bunx", "uvx", "uv", "poetry",
    "pipenv", "pdm", "bundle", "run", "python", "python3", "py", "php", "bash", "sh", "zsh",
];
/// Programs that take options and names of their own, and then may run another.
#[rustfmt::skip]
pub(super) const LAUNCHERS: &[&str] = &[
    "docker", "docker-compose", "podman", "kubectl", "conda", "mamba", "micromamba", "pixi", "hatch",
    "coverage", "uv", "npm", "pnpm", "yarn", "bun", "doppler", "op", "infisical", "direnv", "devbox",
];
/// Launchers that run it on what is in effect another machine.
pub(super) const CONTAINERS: &[&str] = &["docker", "docker-compose", "podman", "kubectl"];
pub(super) const NODE_MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun"];
/// What their scripts usually run.
pub(super) const NODE_TOOLS: &[&str] =
    &["jest", "vitest", "mocha", "tsc", "vue-tsc", "eslint", "biome", "playwright", "vite", "next"];
/// Programs that are a check whatever follows them, each with the goal that it serves.
#[rustfmt::skip]
const CHECKERS: &[(&str, &[&str])] = &[
    ("test", &["pytest", "unittest", "tox", "nox", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "gotestsum", "bats"]),
    ("typecheck", &["mypy", "pyright", "tsc", "vue-tsc", "svelte-check"]),
    ("lint", &["flake8", "pylint", "eslint", "rubocop", "phpstan", "golangci-lint", "shellcheck"]),
    ("build", &["ninja", "xcodebuild", "msbuild", "rustc", "javac"]),
];
/// Programs that run a project's own tasks, which may run any of the others.
pub(super) const TASK_RUNNERS: &[&str] = &["make", "just", "mise", "task", "rake", "turbo", "nx"];
/// Programs that take several goals at once, as in `make lint test`.
pub(super) const MANY_GOALS: &[&str] =
    &["make", "rake", "turbo", "mvn", "mvnw", "gradle", "gradlew"];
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

/// Whether the line is worth parsing for checks.
pub(super) fn may_hold_a_check(line: &str) -> bool {
    rough_words(line).any(|word| {
        GOALS.contains(&word) || MANY_GOALS.contains(&word) || checker_goal(word).is_some()
    })
}

/// What the program does, if it is a check whatever follows it.
pub(super) fn checker_goal(program: &str) -> Option<&'static str> {
    let known = CHECKERS.iter().find(|(_, programs)| programs.contains(&program));
    known.map(|&(goal, _)| goal).or_else(|| {
        // A script such as `run_tests.sh`.
        program.rsplit_once('.')?.0.split(['_', '-', '.']).find_map(|part| match part {
            "test" | "tests" => Some("test"),
            "build" => Some("build"),
            _ => None,
        })
    })
}

pub(super) fn has_goals(program: &str) -> bool {
    TASK_RUNNERS.contains(&program) || TOOLCHAINS.contains(&program)
}

/// Also a task such as `test:unit`.
pub(super) fn is_goal(program: &str, word: &str) -> bool {
    let is_its_own = |part: &str| match program {
        "mvn" | "mvnw" => ["install", "package"].contains(&part),
        "gradle" | "gradlew" => {
            ["test", "assemble", "compile", "lint"].iter().any(|task| part.starts_with(task))
        }
        _ => false,
    };
    word.split([':', '-']).any(|part| GOALS.contains(&part) || is_its_own(part))
        && !word.contains(['/', '.'])
        && (program, word) != ("npm", "ci")
}

/// What an option does to a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// Nothing is checked, as with `--version`.
    Idles,
    /// The tests are built and not run.
    OnlyCompiles,
    /// Its value is the folder to run in.
    Moves,
    /// Its value picks a package, which a run without it may not reach.
    PicksPackage,
    /// Its value picks some of what would have run.
    Selects,
    /// The same without a value, as with `--lib`.
    SelectsPart,
    /// Its value is left out.
    Excludes,
    /// More is run.
    Widens,
    /// It changes only how the run is shown or scheduled.
    Neutral,
    /// The same with a value.
    NeutralValue,
    /// It may change anything.
    Unknown,
}

impl Effect {
    pub(super) fn of(program: &str, flag: &str) -> Self {
        let is_node = NODE_MANAGERS.contains(&program);
        match (program, flag) {
            ("make" | "just" | "ninja" | "go", "-n")
            | ("ctest", "-N")
            | ("pytest" | "mypy" | "rustc", "-V")
            | ("tsc" | "eslint", "-v")
            | ("tox" | "nox", "-l") => Self::Idles,
            (_, "--no-run" | "-DskipTests") | ("go", "-c") => Self::OnlyCompiles,
            ("make" | "go" | "ninja" | "pnpm", "-C") => Self::Moves,
            ("cargo", "-p" | "--package") | ("mvn" | "mvnw", "-pl") => Self::PicksPackage,
            (_, "-w" | "--workspace" | "--filter" | "-F") if is_node => Self::PicksPackage,
            ("cargo", "--workspace") => Self::Widens,
            ("cargo", "--tests") => Self::SelectsPart,
            ("pytest", "-m") | ("ctest", "-R") => Self::Selects,
            ("gradle" | "gradlew", "-x") => Self::Excludes,
            ("make", "-k") => Self::Neutral,
            _ => {
                let listed = OPTIONS.iter().find(|(_, flags)| flags.contains(&flag));
                listed.map_or(Self::Unknown, |&(effect, _)| effect)
            }
        }
    }

    pub(super) fn takes_a_value(self) -> bool {
        use Effect::{Excludes, Moves, NeutralValue, PicksPackage, Selects};
        matches!(self, Moves | PicksPackage | Selects | Excludes | NeutralValue)
    }
}

#[rustfmt::skip]
const OPTIONS: &[(Effect, &[&str])] = &[
    (Effect::Idles, &[
        "--version", "-version", "--help", "-help", "-h", "--collect-only", "--co", "--fixtures",
        "--markers", "--setup-plan", "--setup-only", "--list", "-list", "--listTests", "--list-tests",
        "--show-only", "--dry-run", "--showConfig", "--print-config", "--init", "--clearCache",
    ]),
    (Effect::Moves, &["--prefix", "--cwd", "--dir", "--directory"]),
    (Effect::Selects, &[
        "-k", "-t", "-run", "--filter", "--test", "--tests", "--bin", "--grep", "-Dtest",
        "--testNamePattern", "--testPathPattern",
    ]),
    (Effect::SelectsPart, &["--lib", "--doc", "--bins", "--examples", "--lf", "--last-failed", "-short"]),
    (Effect::Excludes, &["--ignore", "--deselect", "--skip", "-skip", "--exclude", "--testPathIgnorePatterns"]),
    (Effect::Widens, &["--all", "--workspaces", "--recursive", "--all-targets", "-race"]),
    (Effect::Neutral, &[
        "--", "-q", "-qq", "-v", "-vv", "-vvv", "-x", "-s", "-xvs", "-xq", "-ra", "-rA", "-B", "--quiet", "--verbose",
        "--silent", "--color", "--no-color", "--no-header", "--disable-warnings", "--nocapture",
        "--no-fail-fast", "--bail", "--offline", "--locked", "--noEmit", "--pretty", "--run", "--runInBand",
        "--watch", "--watchAll", "--info", "--stacktrace", "--console", "--no-daemon", "--no-cache",
    ]),
    (Effect::NeutralValue, &[
        "-n", "-j", "--jobs", "--tb", "--maxfail", "--durations", "-count", "-timeout", "--timeout",
        "--reporter", "--message-format",
    ]),
];

/// Variables that change only what a run prints or where it keeps its caches.
#[rustfmt::skip]
pub(super) const NEUTRAL_VARIABLES: &[&str] = &[
    "CI", "TERM", "NO_COLOR", "FORCE_COLOR", "RUST_LOG", "RUST_BACKTRACE", "CARGO_TERM_COLOR",
    "CARGO_TARGET_DIR", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "GOCACHE", "UV_CACHE_DIR",
];
