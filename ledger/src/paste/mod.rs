//! Finds the middles of machine output (logs, traces, dumps) that a user pasted into a message.
//!
//! A line counts only on positive evidence, source code only between such lines, and any other line
//! ends the run. A sentence stays whatever it starts with, unless a log repeats it. So a
//! specification, a program, or a sentence typed in a log is never cut.

mod prose;

use std::collections::HashSet;

use prose::Sentences;

/// Shorter middles are not worth the line that names them.
const MIN_CUT_BYTES: usize = 600;
/// How much stays at each end of a run.
const KEPT_BYTES: usize = 400;
/// How many lines that name an error stay, in one message.
const KEPT_ERRORS: usize = 6;
/// More source code than this in one piece was pasted for its own sake.
const MAX_QUOTED_LINES: usize = 60;

const ERRORS: &[&str] = &["Error:", "error:", "error[", "ERROR", "Exception:", "FATAL", "panic"];

const LEVELS: &[&str] =
    &["INFO", "DEBUG", "WARN", "WARNING", "ERROR", "TRACE", "FATAL", "PASSED", "FAILED"];
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "File \"", "Traceback (", "Caused by:", "goroutine ", "npm ERR!", "npm WARN", "npm error", "npm warn",
    "error:", "error[", "warning:", "note:", "--> ", "=== RUN", "--- PASS", "--- FAIL", "PASS ", "FAIL ",
    "(pass)", "(fail)", "✓ ", "✔ ", "Compiling ", "Downloading ", "Downloaded ", "Collecting ",
    "Requirement already satisfied", "Unpacking ", "Setting up ", "E   ", "<frozen ", "{\"", "[{",
];

/// What a line looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    /// Only a program prints such a line.
    Output,
    /// Blanks, numbers and data.
    Filler,
    /// Source code, which traces and compilers quote.
    Code,
    Words,
}

/// Lines of machine output in a row.
#[derive(Default)]
struct Run {
    start: usize,
    end: usize,
    has_output: bool,
    /// How many lines since `end` belong to it only if more output follows.
    in_doubt: usize,
}

/// The byte ranges of `text` that a seed may cut.
pub(crate) fn middles(text: &str) -> Vec<(usize, usize)> {
    if text.len() < MIN_CUT_BYTES + 2 * KEPT_BYTES {
        return Vec::new();
    }
    let (mut runs, mut run, mut offset) = (Vec::new(), Run::default(), 0);
    let mut sentences = Sentences::default();
    for line in text.split_inclusive('\n') {
        offset += line.len();
        let look = look(line);
        sentences.consider(line, offset, look);
        match look {
            Look::Output => run = Run { end: offset, has_output: true, in_doubt: 0, ..run },
            Look::Filler if run.in_doubt == 0 => run.end = offset,
            Look::Filler | Look::Code if run.has_output && run.in_doubt < MAX_QUOTED_LINES => {
                run.in_doubt += 1;
            }
            _ => {
                let next = Run { start: offset, end: offset, ..Run::default() };
                runs.extend(middle(text, &std::mem::replace(&mut run, next)));
            }
        }
    }
    runs.extend(middle(text, &run));
    let (sentences, mut errors) = (sentences.ranges(), HashSet::new());
    let pieces = runs.into_iter().flat_map(|run| around_sentences(run, &sentences));
    let mut cuts: Vec<_> = pieces.flat_map(|run| around_errors(text, run, &mut errors)).collect();
    cuts.retain(|(start, end)| end - start >= MIN_CUT_BYTES);
    cuts
}

/// The run less its ends, on line boundaries where the lines are short enough.
fn middle(text: &str, run: &Run) -> Option<(usize, usize)> {
    let from = text.ceil_char_boundary(run.start + KEPT_BYTES);
    let to = text.floor_char_boundary(run.end.checked_sub(KEPT_BYTES)?);
    let inner = text.get(from..to)?;
    let skip = inner.find('\n').filter(|&at| at < KEPT_BYTES).map_or(0, |at| at + 1);
    let keep = inner
        .rfind('\n')
        .filter(|&at| inner.len() - at < KEPT_BYTES)
        .map_or(inner.len(), |at| at + 1);
    (skip < keep).then_some((from + skip, from + keep))
}

/// Splits a middle so that it spares the sentences, which are in order.
fn around_sentences(
    (mut start, end): (usize, usize),
    sentences: &[(usize, usize)],
) -> Vec<(usize, usize)> {
    let first = sentences.partition_point(|&(_, to)| to <= start);
    let mut cuts = Vec::new();
    for &(from, to) in sentences.iter().skip(first).take_while(|&&(from, _)| from < end) {
        cuts.push((start, from));
        start = to;
    }
    cuts.push((start, end));
    cuts.retain(|(start, end)| start < end);
    cuts
}

/// Splits a middle so that it spares the first few distinct errors, which are why it was pasted.
fn around_errors<'a>(
    text: &'a str,
    (mut start, end): (usize, usize),
    errors: &mut HashSet<&'a str>,
) -> Vec<(usize, usize)> {
    let (mut cuts, mut offset) = (Vec::new(), start);
    for line in text.get(start..end).unwrap_or_default().split_inclusive('\n') {
        if errors.len() < KEPT_ERRORS
            && line.len() <= KEPT_BYTES
            && ERRORS.iter().any(|word| line.contains(word))
            && errors.insert(line.trim())
        {
            cuts.push((start, offset));
            start = offset + line.len();
        }
        offset += line.len();
    }
    cuts.push((start, end));
    cuts
}

fn look(whole: &str) -> Look {
    let (line, is_indented) = (whole.trim(), whole.starts_with("  ") || whole.starts_with('\t'));
    // Lists, headings and tables are how people write, whatever is in them.
    if ["- ", "* "].iter().any(|mark| line.starts_with(mark))
        || (!is_indented && ["# ", "## ", "|"].iter().any(|mark| line.starts_with(mark)))
    {
        return Look::Words;
    }
    let second_word = line.split_whitespace().nth(1);
    let is_quoted =
        is_indented || line.starts_with(">  ") || matches!(second_word, Some("=" | "|"));
    if is_output(line) {
        Look::Output
    } else if line.is_empty()
        || (line.starts_with('"') && line.contains("\":"))
        || is_mostly_symbols(line)
    {
        Look::Filler
    } else if is_quoted && !is_sentence(line) {
        Look::Code
    } else {
        Look::Words
    }
}

fn is_output(line: &str) -> bool {
    let start = line.get(..line.floor_char_boundary(48)).unwrap_or_default();
    let first_word = line.split_whitespace().next().unwrap_or_default();
    let is_banner =
        |rule: &&str| line.starts_with(rule) && line.ends_with(rule) && line.contains(' ');
    OPENINGS.iter().any(|opening| line.starts_with(opening))
        || has_clock_time(start)
        || has_level(start)
        || LEVELS.iter().any(|level| line.contains("::") && line.contains(level))
        || (line.starts_with("at ") && line.contains(['(', ':']) && line.split(' ').count() <= 6)
        || (line.starts_with("test ") && line.contains(" ... "))
        || is_source_position(first_word)
        || has_tools_prefix(line)
        || ["Error:", "Exception:"].iter().any(|end| first_word.ends_with(end))
        || ["====", "____"].iter().any(is_banner)
        || line.split(' ').filter(|word| word.len() > 2 && word.contains('=')).count() >= 3
}

/// `web-1  | …` of Compose, `#12 3.31 …` of BuildKit, and `render @ app.js:7` of a browser.
fn has_tools_prefix(line: &str) -> bool {
    let is_number = |text: &str| text.parse::<f32>().is_ok_and(f32::is_finite);
    let mut words = line.split_whitespace();
    match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
        (service, "|") => {
            service.rsplit_once(['-', '_']).is_some_and(|(_, replica)| is_number(replica))
                && !service.contains(char::is_uppercase)
                && line.matches(" | ").count() == 1
        }
        (_, "@") => words.next().is_some_and(is_source_position),
        (step, second) => {
            step.strip_prefix('#').is_some_and(is_number)
                && (is_number(second) || ["DONE", "CACHED"].contains(&second))
        }
    }
}

/// Several words, or any in another script, without the punctuation of code.
fn is_sentence(line: &str) -> bool {
    let words = line.split_whitespace().filter(|word| word.chars().all(char::is_lowercase));
    (words.count() > 3 || !line.is_ascii())
        && !line.contains(['(', '{', '[', '=', '"', '#', '_', '|'])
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
            lines(|n| {
                format!(
                    "____ test_{n} ____\nrows = []\n    def test(db):\n>       load(db)\n\nt.py:{n}: "
                )
            }),
            lines(|n| {
                format!(
                    "warning: unused\n --> a.rs:{n}:5\n  |\n{n} | let total = 0;\n  |     ^^^^^"
                )
            }),
            lines(|n| {
                format!("web-1  | INFO:  172.18.0.1:{n} - \"GET /api/items HTTP/1.1\" 200 OK")
            }),
            lines(|n| format!("#12 {n}.31 Collecting package{n}==1.0 (from -r requirements.txt)")),
            lines(|n| {
                format!("hook.js:1 Warning: Each child should have a key {n}\nrender @ dom.js:{n}")
            }),
            lines(|n| {
                format!("  \"id\": {n},\n  \"message\": \"The field must not be left blank\",")
            }),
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
    fn a_sentence_in_a_log_stays_whatever_it_starts_with() {
        let log = lines(|n| format!("2026-03-01T10:00:00Z worker {n} took the job and ran it"));
        for typed in [
            "note: never restart it",
            "the crash at 10:00:07 is ours, do not touch billing",
            "ERROR lines like this one can be ignored",
            "2026-03-01T10:00:00Z worker 7 took the job and ran it <- this is the bug",
            "    leave the worker alone here (it is fine)",
            "10:00:07 ここは触らないで",
        ] {
            let kept = kept(&format!("{log}{typed}\n{log}"));
            assert!(kept.contains(typed) && kept.len() < 2500, "{typed}: {}", kept.len());
        }
    }

    #[test]
    fn an_error_in_the_middle_stays_once() {
        let (log, error) = (lines(|n| format!("[INFO] job {n} ran")), "KeyError: 'tax'\n");
        let kept = kept(&[log.as_str(); 3].join(error));
        assert_eq!((kept.matches(error).count(), kept.len() < 1000), (1, true));
    }

    #[test]
    fn a_specification_is_never_cut() {
        for text in [
            lines(|n| format!("{n}. The relay must retry job {n} at most five times.")),
            lines(|n| format!("Requirement {n}: log an ERROR when the queue is full.")),
            format!("error: see\n{}error: too", lines(|n| format!("    total = add(total, {n});"))),
            lines(|n| format!("error: case {n}\n    then the relay must never retry it")),
            lines(|n| format!("✓ Requirement {n}: invoices are kept in region R{n}.")),
            lines(|n| format!("[00:00:{:02}] Alice: invoices stay in region R{n}.", n % 60)),
            lines(|n| format!("2026-03-01 10:00:00 we agreed to keep invoice {n}")),
            lines(|n| format!("src/a{n}.rs:12 rename this")),
            lines(|n| format!("src/a{n}.rs:12 この関数の名前を変えて")),
            lines(|n| {
                format!("  \"id\": {n},\n  \"rule\": \"Class {n} must be approved by hand\",")
            }),
            lines(|n| format!("REQ-{n} | invoices stay in region {n}")),
            lines(|n| format!("#{n} keep the invoices")),
            lines(|n| format!("| {n} | 10:00:00 | 404 |")),
            lines(|n| format!("要件{n}：リレーはオフラインでも動作すること。")),
        ] {
            assert_eq!(kept(&text), text);
        }
    }
}
