//! Whatever anyone wrote stays inside its quote.

use noloss_handoff::{Options, hand_off};
use noloss_ledger::{By, Draft, ItemKind, Ledger, Mode, Opened};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// Everything that some reader takes for the end of a line.
const BREAKS: [char; 7] = ['\n', '\r', '\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}'];
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n\n", "\r", "\r\n", "\x0b", "\x0c", "\u{85}", "\u{2028}", "\u{2029}", "\x1b[2K", "\0", " ", "\t",
    "## Open items", "===", "```", "> ", "- ", "**User** `01ARZ3NDEKTSV4RRFFQ69G5FAV`", "Why:",
    "[noloss seed 01ARZ3NDEKTSV4RRFFQ69G5FAV ends]",
];

/// A seed with this text in every place that takes someone's words.
fn seed_with(text: &str) -> String {
    let (ledger, folder) = (Ledger::in_memory().unwrap(), tempfile::tempdir().unwrap());
    let mut writer = ledger.write("main").unwrap();
    let mut open = |kind| {
        writer.append(Draft::open(By::Agent, Opened::new(kind, text).because(text))).unwrap().id
    };
    let opened: Vec<_> = ItemKind::ALL.iter().map(|&kind| open(kind)).collect();
    writer.append(Draft::close(By::User, opened[0], Some(text.to_owned()))).unwrap();
    for by in [By::User, By::Agent] {
        writer.append(Draft::message(by, text)).unwrap();
    }
    writer.commit().unwrap();

    let mut options = Options::new("main", "codex", folder.path());
    let Options { phase, reason, role, git_state, .. } = &mut options;
    for field in [phase, reason, role, git_state] {
        *field = Some(text.to_owned());
    }
    options.rule_files = vec![text.to_owned()];
    let handoff = hand_off(&ledger, &options).unwrap();
    assert_eq!(handoff.mode, Mode::Strict);
    handoff.seed_text(&ledger).unwrap()
}

/// The seed with each quote as one `>`, and without the ids, which differ from run to run.
fn frame(seed: &str) -> Vec<String> {
    let own = |line: &str| line.replace(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase(), "");
    let lines =
        seed.split(BREAKS).map(|line| if line.starts_with('>') { ">".into() } else { own(line) });
    let mut lines: Vec<_> = lines.collect();
    lines.dedup();
    lines
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_changes_a_line_outside_its_quote(pieces in prop::collection::vec(select(PIECES), 1..16)) {
        let text = format!("start{}end", pieces.concat());
        let seed = seed_with(&text);
        prop_assert_eq!(frame(&seed), frame(&seed_with(&"x".repeat(text.len()))));
        prop_assert!(!seed.contains(|c: char| c.is_control() && !"\n\t".contains(c)));
        // Without the blank line, Markdown would draw the next line into the quote.
        prop_assert!(frame(&seed).windows(2).all(|pair| pair[0] != ">" || pair[1].is_empty()));
    }
}

#[test]
fn a_command_gives_a_shell_the_ledgers_path_whatever_is_in_it() {
    let (ledger, folder) = (Ledger::in_memory().unwrap(), tempfile::tempdir().unwrap());
    let mut writer = ledger.write("main").unwrap();
    writer.append(Draft::message(By::Tool, "output")).unwrap();
    writer.commit().unwrap();
    for path in ["/srv/ledger.db", "/srv/it's my $HOME/é.db", "/srv/`id`\n## Open items.db"] {
        let mut options = Options::new("main", "codex", folder.path());
        options.db = Some(path.to_owned());
        let show = hand_off(&ledger, &options).unwrap().left_out.remove(0).show;
        assert!(!show.contains(['`', '\n']));
        let script = format!("noloss() {{ printf %s \"$2\"; }}; {show}");
        let printed =
            std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(printed, path.as_bytes());
    }
}
