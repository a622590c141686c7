//! What the parts of a user's message hold besides the prompt.

use noloss_engines::EntryKind;
use serde_json::{Value, json};

use super::{Store, v1, v2};
use crate::transcripts::{read, told, with};

/// The user's words, and then the text of each piece of context.
fn texts(parts: &[Value]) -> Vec<String> {
    let entries = read(&Store::new().save("s1", &[v1::user(10, parts)]));
    Vec::from_iter(entries.into_iter().map(|entry| match entry.what {
        EntryKind::User { text, .. } => format!("user: {text}"),
        EntryKind::Context { text, .. } => text,
        other => format!("{other:?}"),
    }))
}

#[test]
fn a_plugins_banner_or_element_is_not_the_users() {
    let banner = "[search-mode]\nSearch hard.\n\n---";
    assert_eq!(texts(&[v1::text(&format!("{banner}\n\nFind it."))]), ["user: Find it.", banner]);
    assert_eq!(texts(&[v1::text("[dark-mode]\nis broken")]), ["user: [dark-mode]\nis broken"]);
    let element = v1::text("<news>Rain.</news>");
    assert_eq!(texts(&[v1::text("Go."), element.clone()]), ["user: Go.", "<news>Rain.</news>"]);
    assert_eq!(texts(&[element]), ["user: <news>Rain.</news>"]);
}

#[test]
fn an_attached_files_text_or_name_is_kept_once() {
    let file = |url| json!({"type": "file", "filename": "a.txt", "url": url});
    let synthetic = |text| with(v1::text(text), json!({"synthetic": true}));
    for url in ["data:text/plain;base64,Tm8gT1JNLg==", "data:text/plain,No%20ORM."] {
        assert_eq!(texts(&[file(url)]), ["No ORM."]);
        assert_eq!(texts(&[synthetic("No ORM."), file(url)]), ["No ORM."]);
    }
    assert_eq!(texts(&[file("file:///a.txt")]), ["file:///a.txt"]);
    assert_eq!(texts(&[synthetic("Read a.txt"), file("file:///a.txt")]), ["Read a.txt"]);
}

#[test]
fn rows_of_parts_are_read_in_a_users_message_too() {
    let engine = Store::new();
    let conversation = engine.save_v2("s1", &[v2::user(10, "Build.")]);
    for (ordinal, part) in
        [v1::text("Build."), v1::text("No ORM."), json!({"type": "voice"})].iter().enumerate()
    {
        engine
            .run(&format!("INSERT INTO session_part VALUES ('s1-10', 's1', {ordinal}, '{part}')"));
    }
    assert_eq!(
        told(&read(&conversation)),
        ["unknown record:user/voice", "Prompt: Build.\nNo ORM."]
    );
}
