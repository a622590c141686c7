//! What an append keeps, and what it refuses.

use std::ops::ControlFlow;

use noloss_ledger::{
    Body, By, Draft, Error, Hash, ItemKind, Ledger, MAX_EVENT_BYTES, Opened, Order, ToolText,
    by_suffix,
};
use serde_json::{Value, json};

use crate::database::Database;
use crate::support::*;

fn append_json(ledger: &Ledger, batch: &[Value]) -> Result<(), Error> {
    let mut writer = ledger.write("main")?;
    for input in batch {
        writer.append_input(serde_json::from_value(input.clone()).unwrap())?;
    }
    writer.commit().map(drop)
}

#[test]
fn each_hash_covers_the_one_before_and_the_line() {
    let database = Database::new();
    for text in ["one", "two", "three"] {
        append(&database.open(), "main", said(text));
    }
    let ledger = database.open();
    let mut previous = [0; 32];
    for (seq, line) in (1..).zip(lines(&ledger, "main")) {
        let (content, _) = line.rsplit_once(",\"hash\":").unwrap();
        let hash = blake3::hash(&[&previous, content.as_bytes()].concat());
        let event: Value = serde_json::from_str(&line).unwrap();
        assert_eq!((&event["seq"], &event["hash"]), (&json!(seq), &json!(hash.to_string())));
        previous = hash.into();
    }
    assert_eq!(ledger.thread("main").unwrap().head.seq, 3);
}

#[test]
fn any_text_comes_back_as_it_went_in() {
    let database = Database::new();
    let ledger = database.open();
    let odd =
        ["a\0b", "\\u0000", "'; DROP TABLE events; --", "?1 $1 %", "a\r\n\u{2028}", "👩‍🔬 שלום"];
    for text in odd {
        append(&ledger, "main", work(text));
    }
    assert_eq!(texts(&ledger, "main"), odd);
    let items = ledger.open_items(&ledger.thread("main").unwrap()).unwrap();
    assert_eq!(items.iter().map(|item| &item.text).collect::<Vec<_>>(), odd);
    assert_sound(&ledger);
}

#[test]
fn a_batch_is_kept_whole_or_not_at_all() {
    let database = Database::new();
    let ledger = database.open();
    let opened = json!({"kind": "opened", "item": "work", "text": "Ship", "key": "a"});
    let closed = json!({"kind": "closed", "closes": "key:a"});
    let error = refusal(append_json(&ledger, &[opened.clone(), closed.clone(), closed.clone()]));
    assert_eq!(error.code(), "not_open");
    assert_eq!(ledger.threads().unwrap(), []);

    append_json(&ledger, &[opened, closed]).unwrap();
    assert_eq!(lines(&ledger, "main").len(), 2);
    assert_eq!(ledger.open_items(&ledger.thread("main").unwrap()).unwrap(), []);
}

#[test]
fn an_inner_write_can_be_undone_without_the_outer() {
    let database = Database::new();
    let ledger = database.open();
    let mut outer = ledger.write("main").unwrap();
    outer.append(said("kept")).unwrap();
    ledger.write("undone").unwrap().append(said("undone")).unwrap();
    append(&ledger, "inner", said("kept too"));
    assert_eq!(database.open().threads().unwrap(), []);
    outer.commit().unwrap();

    let names: Vec<_> = ledger.threads().unwrap().into_iter().map(|thread| thread.name).collect();
    assert_eq!(names, ["main", "inner"]);
    assert_sound(&ledger);
}

#[test]
fn a_key_writes_once_and_only_its_own_content() {
    let database = Database::new();
    let ledger = database.open();
    for draft in [said("short").keyed("a"), output(long("line")).keyed("b")] {
        assert_eq!(append(&ledger, "main", draft.clone()), append(&ledger, "main", draft));
    }
    assert_eq!(refusal(try_append(&ledger, "main", said("other").keyed("a"))).code(), "key_reused");
    assert_eq!(lines(&ledger, "main").len(), 2);
    append(&ledger, "another", said("other").keyed("a"));
}

#[test]
fn a_moved_head_is_refused() {
    let database = Database::new();
    let ledger = database.open();
    append(&ledger, "main", said("one"));
    let writer = ledger.write("main").unwrap();
    assert!(matches!(writer.expect_seq(0), Err(Error::HeadMoved { expected: 0, found: 1, .. })));
    writer.expect_seq(1).unwrap();
}

#[test]
fn only_the_user_ends_what_the_user_began() {
    let database = Database::new();
    let ledger = database.open();
    let rule = Opened::new(ItemKind::Constraint, "Work offline");
    let item = append(&ledger, "main", Draft::open(By::User, rule.clone()));
    let message = append(&ledger, "main", said("Be brief"));
    let mut replacement = rule;
    replacement.supersedes = Some(item);
    for by in [By::Agent, By::Tool, By::System] {
        let retire = Draft::new(by, Body::Retired { retires: message });
        for draft in [Draft::close(by, item, None), Draft::open(by, replacement.clone()), retire] {
            assert_eq!(refusal(try_append(&ledger, "main", draft)).code(), "users_own");
        }
    }
    append(&ledger, "main", Draft::open(By::User, replacement));
}

#[test]
fn input_that_makes_no_sense_is_refused_by_name() {
    let database = Database::new();
    let ledger = database.open();
    let item = append(&ledger, "main", work("Ship"));
    for (input, named) in [
        (json!({"kind": "opened", "item": "work", "text": " \n"}), "blank"),
        (json!({"kind": "opened", "text": "Ship"}), "`item`"),
        (json!({"kind": "message", "text": "Hi", "turns": 1}), "`turns`"),
        (json!({"kind": "closed", "closes": "key:none"}), "key:none"),
        (json!({"kind": "closed", "closes": "%"}), "`%`"),
        (json!({"kind": "closed", "closes": ""}), "no item"),
        (json!({"kind": "reopened", "reopens": item}), "already open"),
        (json!({"kind": "retired", "retires": item}), "not a message"),
        (json!({"kind": "message", "text": "Hi", "key": "k".repeat(1001)}), "key"),
    ] {
        let message = refusal(append_json(&ledger, &[input])).to_string();
        assert!(message.contains(named), "{message}");
    }
    assert!(matches!(ledger.write("a b"), Err(Error::ThreadName(_))));
    assert_eq!(lines(&ledger, "main").len(), 1);
}

#[test]
fn an_event_past_the_limit_is_refused() {
    let database = Database::new();
    let ledger = database.open();
    let error = refusal(try_append(&ledger, "main", said("x".repeat(MAX_EVENT_BYTES + 1))));
    assert_eq!(error.code(), "too_large");
}

#[test]
fn an_id_may_be_shortened_while_it_stays_unique() {
    let database = Database::new();
    let ledger = database.open();
    let ids: Vec<_> = (0..33).map(|n| append(&ledger, "main", work(format!("{n}")))).collect();
    let thread = ledger.thread("main").unwrap();
    let end = |id: &noloss_ledger::Id, length: usize| id.to_string().split_off(26 - length);
    let short = end(&ids[0], 10).to_lowercase();
    assert_eq!(ledger.resolve_item(&thread, &short).unwrap(), ids[0]);
    assert_eq!(ledger.resolve_event(&thread, &short).unwrap(), ids[0]);

    // Among 33 ids, two end in the same one of 32 characters.
    let shared = ids.iter().map(|id| end(id, 1)).find(|end| by_suffix(ids.clone(), end).is_err());
    assert_eq!(refusal(ledger.resolve_item(&thread, &shared.unwrap())).code(), "ambiguous_id");
}

#[test]
fn long_output_is_kept_whole_and_once() {
    let database = Database::new();
    let ledger = database.open();
    let text = format!("first\n{}last", long("middle"));
    append(&ledger, "main", output(&text));
    append(&ledger, "main", output(&text));

    let event = events(&ledger, "main").remove(0);
    let (head, tail) = event.body.ends().unwrap();
    assert!(text.starts_with(head) && text.ends_with(tail) && head.len() + tail.len() <= 1024);
    assert_eq!(texts(&ledger, "main"), [text.as_str(); 2]);
    assert_eq!(database.texts("SELECT digest FROM blobs"), [Hash::of(text.as_bytes()).to_string()]);
}

#[test]
fn secrets_reach_no_table() {
    let database = Database::new();
    let ledger = database.open();
    let token = ["ghp_", "q7Zk2LmP9xWv4Rt8Yb3Nc6Hd1Fg5Js0AeUiO"].concat();
    let item = Opened::new(ItemKind::Work, &token).because(&token).about(&token);
    let id = append(&ledger, "main", Draft::open(By::Agent, item).keyed(&token));
    append(&ledger, "main", Draft::close(By::Agent, id, Some(token.clone())));
    append(&ledger, "main", output(long(&token)));

    let rows = database.texts("SELECT line FROM events UNION ALL SELECT item FROM items");
    assert!(!rows.iter().chain(&texts(&ledger, "main")).any(|text| text.contains(&token)));
    let thread = ledger.thread("main").unwrap();
    assert_eq!(ledger.resolve_item(&thread, &format!("key:{token}")).unwrap(), id);

    let ledger = ledger.allowing(vec![token.clone()]);
    append(&ledger, "allowed", said(&token));
    assert_eq!(texts(&ledger, "allowed"), [token]);
}

#[test]
fn a_long_thread_is_read_either_way_up_to_its_head() {
    let database = Database::new();
    let ledger = database.open();
    let mut writer = ledger.write("main").unwrap();
    for n in 0..1500 {
        writer.append(said(format!("{n}"))).unwrap();
    }
    let thread = writer.commit().unwrap();
    append(&ledger, "main", said("later"));

    let seqs = |order, most: usize| {
        let mut seqs = Vec::new();
        let each = |event: noloss_ledger::Event| {
            seqs.push(event.seq);
            if seqs.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        ledger.events(&thread, order, each).unwrap();
        seqs
    };
    assert_eq!(seqs(Order::After(7), usize::MAX), Vec::from_iter(8..=1500));
    assert_eq!(seqs(Order::NewestFirst, usize::MAX), Vec::from_iter((1..=1500).rev()));
    assert_eq!(seqs(Order::NewestFirst, 256), Vec::from_iter((1245..=1500).rev()));
}

#[test]
fn a_prepared_text_is_stored_as_any_other_even_if_its_first_copy_was_skipped() {
    let secret = format!("ghp_{}", "Zq7xK2mV9bL4nR8tW3yC6dF1gH5jP0sA2eUo");
    let texts = [format!("short {secret}"), format!("{} {secret}", long("output")), long("again")];
    let stored = |is_prepared: bool| {
        let ledger = Ledger::in_memory().unwrap();
        let (mut writer, mut preparer) = (ledger.write("main").unwrap(), ledger.preparer());
        preparer.prepare(&mut long("again"));
        for mut text in texts.iter().chain(&texts).cloned() {
            let prepared = is_prepared.then(|| preparer.prepare(&mut text));
            let mut draft = Draft::new(By::Tool, Body::Result(ToolText::new("sh", text, None)));
            draft.prepared = prepared;
            writer.append(draft).unwrap();
        }
        writer.commit().unwrap();
        assert_sound(&ledger);
        let bodies = Vec::from_iter(events(&ledger, "main").into_iter().map(|event| event.body));
        (bodies, ledger.secrets_redacted())
    };
    assert_eq!(stored(true), stored(false));
    assert_eq!(stored(true).1, 4);
}
