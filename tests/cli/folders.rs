//! Which project and thread a folder belongs to.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use crate::conversations::Transcript;
use crate::sandbox::{Sandbox, column};

#[test]
fn a_ledger_or_checkout_in_the_home_folder_is_not_that_of_the_folders_below_it() {
    let mut sandbox = Sandbox::sqlite();
    sandbox.project = sandbox.home.clone();
    sandbox.write(".git/HEAD", "");
    sandbox.run(&["note", "work", "Tidy the desktop"]).ok();
    sandbox.project = sandbox.write("shop/readme", "").parent().unwrap().to_owned();
    assert_eq!(sandbox.json(&["items"]), json!([]));
    sandbox.project = sandbox.home.clone();
    assert_eq!(column(&sandbox.json(&["items"]), "text"), ["Tidy the desktop"]);
}

#[test]
fn a_worktree_shares_the_ledger_and_keeps_its_settings_to_itself() {
    let mut sandbox = Sandbox::sqlite();
    sandbox.write("noloss.toml", "constraints = ['Stay offline']");
    sandbox.write(".git/worktrees/side/commondir", "../..");
    sandbox.write("../side/.git", "gitdir: ../project/.git/worktrees/side");
    let settings = sandbox.write("../side/noloss.toml", "");
    sandbox.claude(Transcript::new("one").user("Fix the cart."));
    sandbox.run(&["import"]).ok();
    sandbox.project = settings.parent().unwrap().to_owned();
    assert_eq!(column(&sandbox.json(&["items"]), "text"), ["Stay offline"]);
}

#[test]
fn a_project_that_was_renamed_keeps_its_current_thread() {
    let mut sandbox = Sandbox::sqlite();
    for session in ["one", "two"] {
        sandbox.claude(Transcript::new(session).user("Fix the cart."));
        sandbox.run(&["import", "--session", session]).ok();
    }
    let renamed = sandbox.project.with_file_name("renamed");
    fs::rename(std::mem::replace(&mut sandbox.project, renamed.clone()), renamed).unwrap();
    assert_eq!(sandbox.handoff(&[]).0["thread"], "claude-two");
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_whose_name_is_not_text_is_refused_as_such() {
    let mut sandbox = Sandbox::new();
    let odd = sandbox.project.join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&odd).unwrap();
    sandbox.home = odd.clone();
    sandbox.claude(Transcript::new("one").user("Fix the cart."));
    sandbox.run(&["import"]).refused(&["not UTF-8"]);
    sandbox.project = odd;
    sandbox.run(&["note", "work", "Ship it"]).refused(&["not UTF-8"]);
}
