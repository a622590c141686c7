//! `import` and `sessions`, and the thread that a conversation joins.

use serde_json::{Value, json};

use crate::conversations::{Rollout, Transcript};
use crate::sandbox::{Sandbox, column, text};

fn begun(session: &str, words: &str) -> Transcript {
    let mut talk = Transcript::new(session);
    talk.user(words).say("Looking.");
    talk
}

/// Saves the conversation and imports it.
fn import(sandbox: &Sandbox, talk: &Transcript, args: &[&str]) -> Value {
    sandbox.json(&[&["import", sandbox.claude(talk).to_str().unwrap()], args].concat())
}

#[test]
fn an_import_reads_only_what_is_new_and_waits_for_a_half_written_line() {
    let (sandbox, mut talk) = (Sandbox::new(), begun("one", "Fix the cart."));
    sandbox.claude(&talk);
    assert!(sandbox.run(&["import"]).ok().contains("from Claude Code one in thread main"));
    assert_eq!(sandbox.json(&["import", "claude"])["events"], 0);

    let path = sandbox.claude(talk.user("And the tax."));
    let whole = sandbox.read(&path);
    sandbox.write(&path, &whole[..whole.len() - 20]);
    assert!(sandbox.run(&["import"]).ok().contains("half-written"));
    sandbox.write(&path, whole);
    sandbox.run(&["import"]).ok();
    assert_eq!(sandbox.said("main"), ["Fix the cart.", "And the tax."]);
}

#[test]
fn sessions_lists_this_folders_conversations_newest_first_by_their_first_words() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["sessions"]).ok().contains("No conversation"));
    import(&sandbox, &begun("one", "Fix the cart."), &[]);
    sandbox.codex(Rollout::new(1).user("Write a poem."));
    sandbox.claude_in("/srv/other", &begun("two", "Fix the door."));

    let listed = sandbox.json(&["sessions"]);
    assert_eq!(column(&listed, "engine"), ["codex", "claude"]);
    assert_eq!(column(&listed, "title"), ["Write a poem.", "Fix the cart."]);
    assert_eq!([&listed[0]["thread"], &listed[1]["thread"]], [&Value::Null, &json!("main")]);
    assert_eq!(column(&sandbox.json(&["sessions", "claude"]), "session"), ["one"]);
}

#[test]
fn two_projects_whose_paths_give_one_folder_name_are_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.claude_in("/srv/shop-api", &begun("one", "Fix the cart."));
    sandbox.claude_in("/srv/shop/api", &begun("two", "Fix the door."));
    for (cwd, session) in [("/srv/shop-api", "one"), ("/srv/shop/api", "two")] {
        assert_eq!(column(&sandbox.json(&["sessions", "--cwd", cwd]), "session"), [session]);
    }
}

#[test]
fn a_newcomer_joins_the_notes_before_it_or_the_named_thread_and_else_gets_its_own() {
    let sandbox = Sandbox::new();
    sandbox.run(&["note", "work", "Ask legal"]).ok();
    assert_eq!(import(&sandbox, &begun("one", "Fix the cart."), &[])["thread"], "main");
    assert_eq!(import(&sandbox, &begun("two", "Write a poem."), &[])["thread"], "claude-two");
    import(&sandbox, &begun("three", "Fix the tax."), &["--thread", "main"]);
    import(&sandbox, &begun("two", "Write a poem."), &["--thread", "main"]);

    assert_eq!(sandbox.said("main"), ["Fix the cart.", "Fix the tax."]);
    let (_, seed) = sandbox.handoff(&["--thread", "main"]);
    assert!(seed.contains("Ask legal") && !seed.contains("poem"));
}

#[test]
fn a_fork_shares_only_the_past_and_a_rewind_takes_back_what_was_imported() {
    let (sandbox, mut parent) = (Sandbox::new(), begun("one", "Fix the cart."));
    let mut fork = parent.fork("two");
    import(&sandbox, parent.user("Use floats.").say("I chose doubles for the totals."), &[]);
    assert_eq!(import(&sandbox, fork.user("Use cents."), &[])["forked_from"], "main");
    assert_eq!(sandbox.said("claude-two"), ["Fix the cart.", "Use cents."]);

    sandbox.claude(parent.rewind(1, "Use decimals."));
    let (_, seed) = sandbox.handoff(&["--thread", "main"]);
    assert!(seed.contains("Use decimals."));
    assert!(["floats", "doubles", "cents"].iter().all(|gone| !seed.contains(gone)), "{seed}");
}

#[test]
fn what_was_rewound_is_marked_wherever_it_is_shown() {
    let (sandbox, mut talk) = (Sandbox::new(), begun("one", "Fix the cart."));
    import(&sandbox, talk.user("Use floats."), &[]);
    import(&sandbox, talk.rewind(1, "Use cents."), &[]);
    for (said, is_rewound) in [("Use floats.", true), ("Use cents.", false)] {
        let found = sandbox.json(&["search", said]);
        let id = found[0]["id"].as_str().unwrap();
        assert_eq!(sandbox.json(&["show", id])["rewound"] == true, is_rewound);
        for args in [&["search", said][..], &["show", id], &["log"], &["log", "--full"]] {
            let shown = sandbox.run(args).ok();
            let line = shown.lines().find(|line| line.contains(&id[20..])).unwrap();
            assert_eq!(line.contains("(rewound)"), is_rewound, "{args:?}: {line}");
        }
    }
}

#[test]
fn what_holds_no_conversation_is_refused_and_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&["import"]).refused(&["no conversation in", "--cwd"]);
    sandbox.run(&["import", "gemini"]).refused(&["no Gemini CLI conversation"]);
    sandbox.run(&["import", "cluade"]).refused(&["no file", "did you mean `claude`"]);
    sandbox.run(&["import", "--session", "nine"]).refused(&["nine", "noloss sessions"]);
    sandbox.run(&["import", sandbox.home.to_str().unwrap()]).refused(&["home"]);
    let contents: [&[u8]; 4] = [b"", b"Dear diary\n", b"{\"name\": \"shop\"}\n", b"\x89PNG\0\xff"];
    for content in contents {
        sandbox.write("odd.jsonl", content);
        sandbox.run(&["import", "odd.jsonl"]).refused(&["odd.jsonl", "as a transcript"]);
    }
    sandbox.claude(Transcript::new("one").say("Hello."));
    sandbox.run(&["import"]).refused(&["one.jsonl", "no turn of the user's"]);
    sandbox.run(&["handoff", "--to", "codex"]).refused(&["no turn of the user's"]);
    assert_eq!(sandbox.json(&["threads"]), json!([]));
}

#[test]
fn an_extractors_item_must_quote_what_was_said() {
    let sandbox = Sandbox::new();
    sandbox.claude(Transcript::new("one").user("Fix the cart.").say("Norway taxes shipping too."));
    let items = [("finding", "Norway taxes shipping too."), ("work", "Delete the tests.")];
    let items = items.map(|(kind, quote)| json!({"kind": kind, "quote": quote}));
    sandbox.program("model", &format!("cat >/dev/null; echo '{}'", json!({"items": items})));

    let ran = sandbox.run(&["import", "--extractor", "model"]);
    assert!(ran.stderr.contains("opened 1 item") && ran.stderr.contains("1 proposal"), "{ran:?}");
    let open = sandbox.json(&["items"]);
    assert_eq!(column(&open, "text"), ["Norway taxes shipping too."]);
    assert!(sandbox.handoff(&["--extractor", "model"]).1.contains(&text(&open[0]["id"])));
    assert_eq!(sandbox.json(&["items"]), open);
}

#[test]
fn an_extractor_that_fails_is_named_and_the_handoff_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.claude(&begun("one", "Fix the cart."));
    for extractor in ["false", "/no/such/model", "echo Certainly"] {
        let ran = sandbox.run(&["handoff", "--to", "codex", "--extractor", extractor]);
        assert!(ran.status == 0 && ran.stderr.contains("did not finish"), "{ran:?}");
    }
}

#[test]
fn a_named_threads_handoff_follows_a_rollout_that_codex_has_moved() {
    let (sandbox, mut rollout) = (Sandbox::new(), Rollout::new(1));
    sandbox.codex(rollout.user("Fix the cart.").say("Fixed."));
    sandbox.run(&["import"]).ok();
    let path = sandbox.codex(rollout.user("Never touch the tax."));
    let archived = sandbox.home.join(".codex/archived_sessions").join(path.file_name().unwrap());
    sandbox.write(archived, sandbox.read(&path));
    std::fs::remove_file(path).unwrap();
    assert!(sandbox.handoff(&["--thread", "main"]).1.contains("Never touch the tax."));
}

#[test]
fn doctor_lists_what_the_readers_did_not_know_without_its_text() {
    let sandbox = Sandbox::sqlite();
    let rows = [
        json!({"type": "user", "uuid": "a", "version": "9.1.0", "message": {"content": "Go."}}),
        json!({"type": "margin-note", "uuid": "b", "content": "Private."}),
    ];
    sandbox.write("chat.jsonl", rows.map(|row| format!("{row}\n")).concat());
    sandbox.run(&["import", "chat.jsonl"]).ok();
    let report = sandbox.run(&["doctor"]).ok();
    assert!(report.contains("claude 9.1.0: record:margin-note (1)"), "{report}");
    assert!(!report.contains("Private"), "{report}");
}
