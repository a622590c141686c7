//! A bundle beside its ledger, one that stands alone, and a handoff from the ledger with neither.

use std::fs;
use std::path::Path;

use noloss_engines::Registry;
use noloss_handoff::{
    Bundle, Bundles, Error, Handoff, Options, Trigger, export_bundle, floor_brief, hand_off,
    verify_handoff,
};
use noloss_ledger::{By, Draft, Eraser, Ledger, Unwanted};
use noloss_verifier::Brief;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

/// Checks a handoff in all three ways: beside its ledger, from the ledger alone, and exported.
#[track_caller]
pub(crate) fn assert_verifies(ledger: &Ledger, handoff: &Handoff) {
    let beside = Bundle::open(handoff.bundle.as_ref().unwrap()).unwrap();
    assert_eq!(beside.verify(Some(ledger)).unwrap().violations, []);
    assert_eq!(verify_handoff(ledger, handoff.id).unwrap().violations, []);
    let out = TempDir::new().unwrap();
    assert_eq!(export(ledger, handoff, out.path()).verify(None).unwrap().violations, []);
}

fn export(ledger: &Ledger, handoff: &Handoff, out: &Path) -> Bundle {
    Bundle::open(&export_bundle(ledger, &Registry::builtin(), handoff.id, out).unwrap()).unwrap()
}

fn say(ledger: &Ledger, by: By, text: &str) {
    let mut writer = ledger.write("main").unwrap();
    writer.append(Draft::message(by, text)).unwrap();
    writer.commit().unwrap();
}

fn handed_off(text: &str) -> (TempDir, Ledger, Handoff) {
    let folder = TempDir::new().unwrap();
    let ledger = Ledger::open(folder.path().join("ledger.db")).unwrap();
    say(&ledger, By::User, text);
    let handoff = hand_off(&ledger, &Options::new("main", "codex", folder.path())).unwrap();
    (folder, ledger, handoff)
}

#[test]
fn beside_its_ledger_a_bundle_has_no_range_and_never_passes_without_it() {
    let (_folder, ledger, handoff) = handed_off("Stay offline.");
    let folder = handoff.bundle.as_ref().unwrap();
    assert!(!folder.join("ledger.jsonl").exists());
    say(&ledger, By::User, "The thread has grown since.");
    assert_verifies(&ledger, &handoff);

    let (_folder, unrelated, _) = handed_off("Another project.");
    for ledger in [None, Some(&unrelated)] {
        let refusal = Bundle::open(folder).unwrap().verify(ledger);
        assert!(matches!(refusal, Err(Error::RangeInLedger { .. })), "{refusal:?}");
    }
}

#[test]
fn the_gates_digest_is_the_exports_however_long_its_lines_are() {
    let (folder, ledger, _) = handed_off(&"A line that is longer than a block. ".repeat(4000));
    (0..40).for_each(|n| say(&ledger, By::Agent, &"Long enough to fill blocks. ".repeat(n * 20)));
    let handoff = hand_off(&ledger, &Options::new("main", "codex", folder.path())).unwrap();
    let out = folder.path().join("out");
    assert!(export(&ledger, &handoff, &out).verify(None).unwrap().ok);

    let digest = Sha256::digest(fs::read(out.join("ledger.jsonl")).unwrap());
    let digest: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    let brief = fs::read_to_string(handoff.bundle.unwrap().join("brief.json")).unwrap();
    for brief in [brief.parse::<Brief>().unwrap(), floor_brief(&ledger, "main").unwrap()] {
        assert_eq!(
            brief.range.map(|range| (range.count, range.sha256)),
            Some((41, digest.clone()))
        );
    }
}

#[test]
fn a_handoff_verifies_in_a_ledger_that_its_thread_was_copied_to() {
    let (_folder, ledger, handoff) = handed_off("Stay offline.");
    let other = Ledger::in_memory().unwrap();
    for name in ["theirs", "again"] {
        ledger.copy_to("main", &other, name).unwrap();
        let copied = Handoff::load(&other, handoff.id).unwrap();
        assert_eq!(copied.attempts.len(), 1);
        assert_verifies(&other, &copied);
    }
}

#[test]
fn an_erasure_reaches_an_exported_bundle_and_the_handoff_still_verifies() {
    let (folder, ledger, handoff) = handed_off("The door code is plum-harbour-42.");
    let out = TempDir::new().unwrap();
    export(&ledger, &handoff, out.path());
    let unwanted = Unwanted::new("plum-harbour-42").unwrap();
    ledger.erase_text(&unwanted, Eraser { by: By::User, who: "ada", reason: None }).unwrap();

    let bundles = Bundles::find(&ledger, folder.path()).unwrap().own;
    assert_eq!(bundles.len(), 2);
    assert!(bundles.iter().all(|bundle| bundle.rewrite(&ledger, &unwanted).unwrap()));
    assert!(Bundle::open(out.path()).unwrap().verify(None).unwrap().ok);
    assert_verifies(&ledger, &handoff);
}

#[test]
fn a_copy_of_a_ledger_owns_the_originals_bundles_only_once_that_is_gone() {
    let (folder, ledger, _) = handed_off("Stay offline.");
    let copy = Ledger::open(folder.path().join("copy.db")).unwrap();
    ledger.copy_to("main", &copy, "main").unwrap();
    drop(ledger);
    let counts = || Bundles::find(&copy, folder.path()).map(|it| (it.own.len(), it.foreign.len()));
    assert_eq!(counts().unwrap(), (0, 1));
    fs::remove_file(folder.path().join("ledger.db")).unwrap();
    assert_eq!(counts().unwrap(), (1, 0));
}

#[test]
fn old_compactions_lose_their_bundles_and_other_handoffs_keep_theirs() {
    let (folder, ledger, requested) = handed_off("Stay offline.");
    let mut options = Options::new("main", "claude", folder.path());
    options.trigger = Trigger::Compaction;
    let compactions = Vec::from_iter((0..28).map(|_| hand_off(&ledger, &options).unwrap()));
    let is_kept = |handoff: &Handoff| handoff.bundle.as_ref().unwrap().exists();
    assert!(compactions.iter().map(is_kept).eq((0..28).map(|number| number >= 3)));
    assert!(is_kept(&requested) && verify_handoff(&ledger, compactions[0].id).unwrap().ok);
}
