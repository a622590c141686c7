//! Finds the middles of machine output (logs, traces, dumps) that a user pasted into a message.
//!
//! A line counts only on positive evidence, and any other line ends the run. So a specification,
//! source code, or a sentence typed in the middle of a log is never part of what may be cut.

/// Shorter middles are not worth the line that names them.
const MIN_CUT_BYTES: usize = 600;
/// How much stays at each end of a run.
const KEPT_BYTES: usize = 400;

const LEVELS: &[&str] =
    &["INFO", "DEBUG", "WARN", "WARNING", "ERROR", "TRACE", "FATAL", "PASSED", "FAILED"];
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "File \"", "Traceback (", "Caused by:", "goroutine ", "npm ERR!", "npm WARN", "npm error", "npm warn",
    "error:", "error[", "warning:", "note:", "--> ", "=== RUN", "--- PASS", "--- FAIL", "PASS ", "FAIL ",
    "(pass)", "(fail)", "✓ ", "✔ ", "Compiling ", "Downloading ", "Downloaded ", "Collecting ",
    "Requirement already satisfied", "Unpacking ", "Setting up ", "E   ", "{\"", "[{",
];

/// The byte ranges of `text` that a seed may cut.
pub(crate) fn middles(text: &str) -> Vec<(usize, usize)> {
    let mut middles = Vec::new();
    if text.len() < MIN_CUT_BYTES + 2 * KEPT_BYTES {
        return middles;
    }
    let (mut run_start, mut offset, mut after_frame) = (0, 0, false);
    for line in text.split_inclusive('\n') {
        // Python prints the source line under each frame.
        let is_source = after_frame && line.starts_with("    ");
        if !(is_source || is_machine_line(line.trim())) {
            middles.extend(middle(text, run_start, offset));
            run_start = offset + line.len();
        }
        after_frame = line.trim_start().starts_with("File \"");
        offset += line.len();
    }
    middles.extend(middle(text, run_start, offset));
    middles
}

/// The run less its ends, on line boundaries where the lines are short enough.
fn middle(text: &str, start: usize, end: usize) -> Option<(usize, usize)> {
    let from = text.ceil_char_boundary(start + KEPT_BYTES);
    let to = text.floor_char_boundary(end.checked_sub(KEPT_BYTES)?);
    let inner = text.get(from..to)?;
    let skip = inner.find('\n').filter(|&at| at < KEPT_BYTES).map_or(0, |at| at + 1);
    let keep = inner
        .rfind('\n')
        .filter(|&at| inner.len() - at < KEPT_BYTES)
        .map_or(inner.len(), |at| at + 1);
    (keep.saturating_sub(skip) >= MIN_CUT_BYTES).then_some((from + skip, from + keep))
}

fn is_machine_line(line: &str) -> bool {
    // Lists, headings and tables are how people write, whatever is in them.
    if ["- ", "* ", "# ", "## ", "|"].iter().any(|mark| line.starts_with(mark)) {
        return false;
    }
    let start = line.get(..line.floor_char_boundary(48)).unwrap_or_default();
    let first_word = line.split_whitespace().next().unwrap_or_default();
    line.is_empty()
        || OPENINGS.iter().any(|opening| line.starts_with(opening))
        || has_clock_time(start)
        || has_level(start)
        || LEVELS.iter().any(|level| line.contains("::") && line.contains(level))
        || (line.starts_with("at ") && line.contains(['(', ':']) && line.split(' ').count() <= 6)
        || (line.starts_with("test ") && line.contains(" ... "))
        || (line.starts_with('"') && line.contains("\":"))
        || is_source_position(first_word)
        || is_mostly_symbols(line)
        || line.split(' ').filter(|word| word.len() > 2 && word.contains('=')).count() >= 3
}

fn has_clock_time(text: &str) -> bool {
    text.as_bytes().windows(8).any(|time| {
        time.iter()
            .enumerate()
            .all(|(n, byte)| if n % 3 == 2 { *byte == b':' } else { byte.is_ascii_digit() })
    })
}

/// A log level with no ordinary word before it.
fn has_level(text: &str) -> bool {
    let mut words =
        text.split(|c: char| !c.is_alphabetic()).filter(|word| word.chars().count() > 1);
    words.next().is_some_and(|word| LEVELS.contains(&word))
}

/// Such as `src/main.rs:12:5:`.
fn is_source_position(word: &str) -> bool {
    word.split_once(':').is_some_and(|(path, rest)| {
        path.contains(['.', '/']) && rest.starts_with(|c: char| c.is_ascii_digit())
    })
}

/// Numbers, hex, base64 and rules of dashes.
fn is_mostly_symbols(line: &str) -> bool {
    let words = line.split_whitespace();
    let is_word = |word: &&str| {
        let letters = word.chars().filter(|c| c.is_alphabetic()).count();
        let is_hex = word.chars().all(|c| c.is_ascii_hexdigit()) && word.len().is_multiple_of(2);
        !word.is_ascii() && letters > 0 || (letters * 2 > word.len() && word.len() < 60 && !is_hex)
    };
    words.clone().filter(is_word).count() * 5 < words.count()
}

#[cfg(test)]
mod tests {
    use crate::Message;

    fn kept(text: &str) -> String {
        let message = Message { pasted: super::middles(text), ..Message::new(text) };
        message.around_pastes().concat()
    }

    fn lines(line: impl Fn(u32) -> String) -> String {
        (0..200).map(|n| line(n) + "\n").collect()
    }

    #[test]
    fn machine_output_loses_its_middle_and_keeps_the_words_around_and_inside_it() {
        for output in [
            lines(|n| format!("2026-03-01T10:00:{:02}Z worker {n} took the job", n % 60)),
            lines(|n| format!("[INFO] request {n} was served")),
            lines(|n| format!("    at handle{n} (/srv/app/router.js:{n}:7)")),
            lines(|n| format!("  File \"app.py\", line {n}, in run\n    return step(job)")),
            lines(|n| format!("{n:08x}  4f 6b 20 ab cd ef 00 01  |Ok ......|")),
            format!("{{\"rows\":[{}]}}\n", "{\"name\":\"x\"},".repeat(900)),
        ] {
            let kept =
                kept(&format!("Look at this:\n{output}never restart it\n{output}ログは消さないで"));
            assert!(kept.len() < 2500, "{} bytes stay of {output:.60}", kept.len());
            assert!(
                ["Look at this:", "never restart it", "ログは消さないで"]
                    .iter()
                    .all(|words| kept.contains(words))
            );
        }
    }

    #[test]
    fn a_specification_is_never_cut() {
        for text in [
            lines(|n| format!("{n}. The relay must retry job {n} at most five times.")),
            lines(|n| format!("Requirement {n}: log an ERROR when the queue is full.")),
            lines(|n| format!("| {n} | 10:00:00 | 404 |")),
            lines(|n| format!("要件{n}：リレーはオフラインでも動作すること。")),
        ] {
            assert_eq!(kept(&text), text);
        }
    }
}
