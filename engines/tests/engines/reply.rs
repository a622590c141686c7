//! Finding the JSON in what a model said.

use noloss_engines::Reply;

#[test]
fn json_is_found_among_prose() {
    let json = r#"{"a":["}","```",{"b":"é"}]}"#;
    for around in [
        "JSON",
        "\u{feff}JSON\r\n",
        "```json\nJSON\n```",
        "See [1] and {this}, or {“that”}:\n\nJSON\nDone {",
        "Given {\"an example\":\"that is longer than the answer\"}:\n```\nJSON\n```",
        "<think>{\"a first thought\":\"that is longer than the answer\"}</think>JSON",
    ] {
        assert_eq!(Reply::new(around.replace("JSON", json)).json(), Some(json), "{around}");
    }
}

#[test]
fn a_fragment_is_never_the_answer() {
    for text in [
        "",
        "Sure, here is a summary.",
        r#"{"items":[{"id":"A"},{"id":"#,
        r#"{"items":[{"id":"A"},],"next":{"id":"B"}}"#,
        r#"{items:[{"id":"A"}]}"#,
        r#"{"a":1,, "b":{"a longer inner object":true}}"#,
        r#"<think>{"met":true}"#,
        &"{\"a\":".repeat(200_000),
    ] {
        assert_eq!(Reply::new(text).json(), None, "{text:.60}");
    }
}
