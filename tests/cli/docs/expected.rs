//! Whether a command printed what a page shows.
//!
//! Ids, digests, times, sizes, absolute paths, spacing and blank lines may differ. A line `...`
//! stands for any lines, and `...` within a line for any text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const ID: &str = r"\b[0-9A-HJKMNP-TV-Z]{26}\b";

/// The end of an id, as listings show it. A page's examples have both letters and digits.
const SHORT_ID: &str = r"\b[0-9A-HJKMNP-TV-Z]{6}\b";

/// What may differ between a page and a run.
const VARIABLE: [&str; 7] = [
    ID,
    SHORT_ID,
    r"\b[0-9a-f]{32,}\b",
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?",
    r"\b\d[\d,.]* (?:bytes?|[KMG]B)\b",
    r#"bytes": ?\d+"#,
    r#"(?:^|[ "'`(=])~?/[^\s"'`,;)]+"#,
];

static VARIES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"({})|\.\.\.", VARIABLE.join(")|("))).unwrap());

/// The id that this run minted, for each that the page has shown.
#[derive(Default)]
pub(super) struct Ids(BTreeMap<String, String>);

impl Ids {
    /// The command with this run's id for each of the page's ids, or the ends of them.
    pub(super) fn substituted(&self, command: &str) -> String {
        let minted = |word: &Captures<'_>| {
            let known = self.0.iter().find(|(shown, _)| shown.ends_with(&word[0]));
            known.map_or(&word[0], |(_, minted)| minted).to_owned()
        };
        Regex::new(r"\b[0-9A-Z]{4,26}\b").unwrap().replace_all(command, minted).into_owned()
    }
}

pub(super) fn matches(shown: &[String], printed: &str, ids: &mut Ids) -> bool {
    let (mut pattern, mut shown_ids) = (String::from(r"(?m)\A"), Vec::new());
    for line in squeezed(&shown.join("\n")) {
        match line.as_str() {
            "..." => pattern += r"(?:.*\n)*?",
            _ => pattern += &(line_pattern(&line, &mut shown_ids) + r"\n"),
        }
    }
    let printed: String = squeezed(printed).map(|line| line + "\n").collect();
    let Some(found) = Regex::new(&(pattern + r"\z")).unwrap().captures(&printed) else {
        return false;
    };
    let minted = found.iter().skip(1).flatten().map(|id| id.as_str().to_owned());
    ids.0.extend(shown_ids.into_iter().zip(minted));
    true
}

fn squeezed(text: &str) -> impl Iterator<Item = String> {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty())
}

fn line_pattern(line: &str, ids: &mut Vec<String>) -> String {
    let (mut pattern, mut done) = (String::new(), 0);
    for part in VARIES.captures_iter(line) {
        let whole = part.get(0).unwrap();
        pattern += &regex::escape(&line[done..whole.start()]);
        done = whole.end();
        match VARIABLE.into_iter().zip(part.iter().skip(1)).find(|(_, text)| text.is_some()) {
            Some((SHORT_ID, _)) if !is_mixed(whole.as_str()) => pattern += whole.as_str(),
            Some((id @ (ID | SHORT_ID), _)) => {
                ids.push(whole.as_str().to_owned());
                pattern += &format!("({id})");
            }
            Some((variable, _)) => pattern += variable,
            None => pattern += ".*",
        }
    }
    pattern + &regex::escape(&line[done..])
}

fn is_mixed(word: &str) -> bool {
    word.contains(char::is_numeric) && word.contains(char::is_alphabetic)
}

#[test]
fn only_what_varies_from_run_to_run_may_differ() {
    for (shown, printed, same) in [
        ("Seed   /home/ada/seed.md (4.1 KB)", "Seed /tmp/x/seed.md (812 bytes)\n", true),
        ("since 2026-01-02 03:04", "since 2027-05-06 07:08", true),
        ("one\n...\nfour ... six", "one\ntwo\nthree\n\nfour five six", true),
        ("", "", true),
        ("", "error: no", false),
        ("Q69G5F work", "123456 work", true),
        ("THREAD 100000", "EVENTS 200000", false),
        ("2 items", "3 items", false),
        ("one", "one\ntwo", false),
        ("one ...", "one two\nthree", false),
        ("one\n...\nthree", "one\ntwo", false),
        ("bundle/seed.md", "bundle/brief.json", false),
    ] {
        let shown: Vec<_> = shown.lines().map(str::to_owned).collect();
        assert_eq!(matches(&shown, printed, &mut Ids::default()), same, "{shown:?}");
    }
}
