//! Rows that change behind the place where the last import stopped.

use serde_json::json;

use super::{Importer, Store, v1, v2};

#[test]
fn a_message_is_read_though_the_clock_was_set_back_or_it_was_edited() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let conversation =
        engine.save_v2("s1", &[v2::user(10, "Use XML."), v2::reply(20, &[], json!({}))]);
    importer.news(&conversation);
    engine.save_v2("s1", &[v2::user(10, "Use CSV.")]);
    assert_eq!(importer.news(&conversation), ["Prompt: Use CSV."]);
    engine.save_v2("s1", &[v2::user(15, "Hurry.")]);
    assert_eq!(importer.news(&conversation), ["Prompt: Hurry."]);
}

#[test]
fn the_same_holds_in_version_1() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let user = |created, text| v1::user(created, &[v1::text(text)]);
    let conversation = engine.save("s1", &[user(10, "Use XML."), v1::reply(20, json!({}), &[])]);
    importer.news(&conversation);
    engine.save("s1", &[user(10, "Use CSV.")]);
    assert_eq!(importer.news(&conversation), ["Prompt: Use CSV."]);
    engine.save("s1", &[user(15, "Hurry.")]);
    assert_eq!(importer.news(&conversation), ["Prompt: Hurry."]);
}
