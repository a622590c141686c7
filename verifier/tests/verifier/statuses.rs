//! The gate never says that a rule holds which it couldn't check.

use noloss_ledger::Mode;
use noloss_verifier::RuleStatus::{self, Failed, NotApplicable, NotChecked, Passed};
use noloss_verifier::{Brief, Rule, Seed, Verifier};
use serde_json::Value;

use crate::seeds::entry;
use crate::thread::Thread;

/// How R1, R2, R6, R8, R9 and R10 fare.
fn statuses(export: &str, brief: &Value, seed: Option<(&str, Mode)>) -> [RuleStatus; 6] {
    let brief: Brief = brief.to_string().parse().unwrap();
    let mut verifier = Verifier::new(&brief, seed.map(|(text, mode)| Seed::new(text, mode, &[])));
    verifier.bytes(export.as_bytes());
    let rules = verifier.finish().rules;
    [Rule::R1, Rule::R2, Rule::R6, Rule::R8, Rule::R9, Rule::R10].map(|rule| rules[&rule])
}

#[test]
fn each_rule_is_reported_as_it_fared() {
    let mut thread = Thread::default();
    let (said, work) = (thread.say("user", "Stay offline"), thread.open("work", "Add retries"));
    let seed = entry("User", &said, &["Stay offline"]) + &entry("Work", &work, &["Add retries"]);
    let (export, floor) = (thread.export(), thread.floor());

    let whole = statuses(&export, &floor, Some((&seed, Mode::Strict)));
    assert_eq!(whole, [Passed, NotApplicable, Passed, Passed, Passed, Passed]);
    let no_seed = statuses(&export, &thread.brief([]), None);
    assert_eq!(no_seed, [Failed, NotApplicable, Passed, Passed, NotChecked, Passed]);
    let waived = statuses(&export, &thread.brief([]), Some((&seed, Mode::FullTranscript)));
    assert_eq!(waived, [NotApplicable, NotApplicable, Passed, Passed, NotApplicable, Passed]);
    let damaged =
        statuses(&export.replace("offline", "online"), &floor, Some((&seed, Mode::Strict)));
    assert_eq!(damaged, [NotChecked, NotChecked, Failed, NotChecked, NotChecked, Passed]);
}
