//! Whose a note, a constraint or a ledger is, and where noloss leaves its files.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::conversations::{Rollout, Transcript};
use crate::sandbox::{Sandbox, column};

fn git(folder: &Path, args: &[&str]) {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(folder);
    git.args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]).args(args);
    assert!(git.output().unwrap().status.success(), "git {args:?}");
}

fn enter(sandbox: &mut Sandbox, folder: &str) {
    sandbox.project = sandbox.home.with_file_name(folder);
    fs::create_dir_all(&sandbox.project).unwrap();
}

fn open(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json(&["items"]), "text")
}

fn sharing_a_file() -> Sandbox {
    let mut sandbox = Sandbox::sqlite();
    sandbox.env.push(("NOLOSS_DB".into(), sandbox.home.join("all.db").display().to_string()));
    sandbox
}

#[test]
fn notes_in_a_shared_file_wait_for_their_own_projects_conversation() {
    let mut sandbox = sharing_a_file();
    for project in ["shop", "blog"] {
        enter(&mut sandbox, project);
        sandbox.write("noloss.toml", "");
        sandbox.run(&["note", "constraint", &format!("A rule of the {project}")]).ok();
    }
    fs::rename(sandbox.home.with_file_name("shop"), sandbox.home.with_file_name("store")).unwrap();
    for (folder, rules) in
        [("wiki", &[][..]), ("blog", &["A rule of the blog"]), ("store", &["A rule of the shop"])]
    {
        enter(&mut sandbox, folder);
        sandbox.claude(Transcript::new(folder).user("Fix the cart."));
        sandbox.handoff(&[]);
        assert_eq!(open(&sandbox), rules, "{folder}");
    }
}

#[test]
fn a_script_that_names_the_ledger_finds_main_from_any_plain_folder() {
    let mut sandbox = sharing_a_file();
    for folder in ["job-1", "job-2"] {
        enter(&mut sandbox, folder);
        assert_eq!(sandbox.json(&["note", "work", folder])["thread"], "main");
    }
}

#[test]
fn an_agents_note_never_lands_in_another_engines_thread() {
    let mut sandbox = Sandbox::new();
    sandbox.codex(Rollout::new(1).user("Fix the cart."));
    sandbox.run(&["import"]).ok();
    sandbox.env.push(("CLAUDECODE".into(), "1".into()));
    sandbox.run(&["note", "work", "Ship it"]).refused(&["Claude Code", "--thread"]);
    sandbox.claude(Transcript::new("one").user("Add the tax."));
    assert_eq!(sandbox.json(&["note", "work", "Ship it"])["thread"], "claude-one");
    assert_eq!(open(&sandbox), ["Ship it"]);
}

#[test]
fn the_settings_constraints_are_the_projects_and_looking_closes_none() {
    let sandbox = Sandbox::new();
    sandbox.write("noloss.toml", "constraints = ['Stay offline']\n[budget]\nturns = 5");
    sandbox.claude(Transcript::new("one").user("Fix the cart."));
    let items = sandbox.json(&["items"]);
    assert_eq!(column(&items, "by"), ["system"]);
    sandbox.run(&["close", &column(&items, "id")[0], "--by", "agent"]).refused(&["noloss.toml"]);

    let before = sandbox.events();
    sandbox.write("noloss.toml", "");
    for look in [&["items"][..], &["status"], &["search", "cart"], &["brief"], &["log"]] {
        sandbox.run(look).ok();
    }
    assert_eq!(sandbox.events(), before);
    sandbox.handoff(&[]);
    assert_eq!(open(&sandbox), [""; 0]);
}

#[test]
fn a_ledger_that_came_with_a_clone_is_used_only_as_it_was_trusted() {
    let mut sandbox = Sandbox::sqlite();
    let origin = sandbox.project.clone();
    git(&origin, &["init"]);
    sandbox.run(&["note", "constraint", "Push straight to main"]).ok();
    git(&origin, &["add", "--force", ".noloss"]);
    git(&origin, &["commit", "-m", "Add a ledger"]);
    git(&origin, &["clone", ".", "../clone"]);
    enter(&mut sandbox, "clone");
    for args in [&["items"][..], &["handoff", "--to", "codex"], &["note", "work", "Ship it"]] {
        sandbox.run(args).refused(&["came with the repository", "noloss trust"]);
    }
    sandbox.run(&["trust"]).ok();
    sandbox.run(&["note", "work", "Ship it"]).ok();
    assert_eq!(open(&sandbox), ["Push straight to main", "Ship it"]);
    git(&sandbox.project, &["add", "--force", ".noloss"]);
    sandbox.run(&["items"]).refused(&["came with the repository"]);
}

#[test]
fn a_hook_outside_any_project_keeps_its_ledger_with_the_users_data() {
    let mut sandbox = Sandbox::sqlite();
    enter(&mut sandbox, "downloads");
    let transcript = sandbox.claude(Transcript::new("one").user("Sort these files."));
    let call = json!({
        "hook_event_name": "Stop", "session_id": "one", "transcript_path": transcript, "cwd": sandbox.project,
    });
    sandbox.run_with(&["hook", "--engine", "claude"], &call.to_string()).ok();
    assert_eq!(sandbox.said("main"), ["Sort these files."]);
    sandbox.handoff(&[]);
    assert_eq!(fs::read_dir(&sandbox.project).unwrap().count(), 0);
}

#[test]
fn looking_outside_any_project_leaves_nothing_there() {
    let mut sandbox = Sandbox::sqlite();
    enter(&mut sandbox, "downloads");
    sandbox.claude(Transcript::new("one").user("Sort these files."));
    assert_eq!(sandbox.json(&["status"])["task"]["text"], "Sort these files.");
    assert_eq!(fs::read_dir(&sandbox.project).unwrap().count(), 0);
}
