//! Reads the verdict out of what a test suite, a build or a linter printed.

#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "--- FAIL", "test result: FAILED", "error[E", "error: could not compile", "error: test failed",
    "error: test run failed", "npm ERR!", "make: ***", "BUILD FAILED", "Build FAILED",
    "[INFO] BUILD FAILURE", "Failed!", "[ERROR] Tests run:",
];
const VERDICTS: &[&str] = &["FAIL", "FAILED", "FAILURES!"];
const SUCCESSES: &[&str] = &["ok ", "ok\t", "PASS", "OK", "BUILD SUCCESS", "[INFO] BUILD SUCCESS"];
const COUNTED: &[&str] = &["fail", "failed", "failing", "failure", "failures", "error", "errors"];

/// Only a runner's own forms count, since a test that passes may well log an error.
pub(super) fn reports_failure(output: &str) -> bool {
    output.lines().map(str::trim).any(|line| {
        OPENINGS.iter().any(|opening| line.starts_with(opening))
            || line.split([' ', '\t', ':']).next().is_some_and(|word| VERDICTS.contains(&word))
            || line.contains(": error TS")
            || line.split([',', ';', ':', '|', '=', '(', ')']).any(counts_failures)
    })
}

/// As in "21 passed", with no failure beside it.
pub(super) fn reports_success(output: &str) -> bool {
    let counts_passes = |line: &str| {
        let words = line.split([' ', ',', ';']);
        words.clone().zip(words.skip(1)).any(|(count, what)| {
            ["pass", "passed", "passing"].contains(&what) && count.parse::<u32>().is_ok()
        })
    };
    let says_so = |line: &str| SUCCESSES.iter().any(|opening| line.starts_with(opening));
    output.lines().any(|line| counts_passes(line) || says_so(line)) && !reports_failure(output)
}

/// The lines that speak of a failure in any words, or print an exit status other than 0.
pub(super) fn faults(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter(|line| {
        let line = line.trim_end().to_lowercase();
        ["fail", "error", "panic", "✗", "✕"].iter().any(|word| line.contains(word))
            || (line.contains("exit") && line.ends_with(|c| ('1'..='9').contains(&c)))
    })
}

/// As in "2 failed in 0.3s", "Found 1 error." or "# fail 2".
fn counts_failures(clause: &str) -> bool {
    let mut words = clause.trim_end_matches('.').split_whitespace().peekable();
    words.next_if(|word| ["Tests", "Found"].contains(word));
    match [words.next(), words.next(), words.next()] {
        [Some(count), Some(what), None | Some("in")]
        | [Some("#" | "ℹ"), Some(what), Some(count)] => {
            COUNTED.contains(&what) && count.parse::<u32>().is_ok_and(|count| count > 0)
        }
        _ => false,
    }
}
