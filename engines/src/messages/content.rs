//! A message's content: a string, or a list of typed blocks.

use serde_json::Value;

use super::message::{Part, Speaker, string};

/// Every block as a part. One of an unknown type is kept whole.
pub(super) fn parts(speaker: Speaker, content: &Value) -> Vec<Part> {
    let mut parts = Vec::new();
    for part in blocks(content).iter().map(|block| part(speaker, block)) {
        match (parts.last_mut(), part) {
            (_, Part::Words(text) | Part::Reply(text)) if text.trim().is_empty() => {}
            (Some(Part::Words(text)), Part::Words(more))
            | (Some(Part::Reply(text)), Part::Reply(more)) => {
                text.extend(["\n", &more]);
            }
            (_, part) => parts.push(part),
        }
    }
    parts
}

/// The text blocks alone.
pub(super) fn text_of(content: &Value) -> String {
    Vec::from_iter(blocks(content).iter().filter_map(text)).join("\n")
}

/// A tool's input or output: its text, and any other block as JSON. An image is only named.
pub(super) fn display(value: &Value) -> String {
    let shown = |block: &Value| match text(block) {
        Some(text) => text.to_owned(),
        None if is_image(string(block, &["type"])) => "[an image]".to_owned(),
        None => block.to_string(),
    };
    Vec::from_iter(blocks(value).iter().map(shown)).join("\n")
}

fn blocks(content: &Value) -> &[Value] {
    match content {
        Value::Null => &[],
        Value::Array(blocks) => blocks,
        lone => std::slice::from_ref(lone),
    }
}

fn text(block: &Value) -> Option<&str> {
    match string(block, &["type"]) {
        "text" | "input_text" | "output_text" | "" => block.as_str().or(block["text"].as_str()),
        "refusal" => block["refusal"].as_str(),
        _ => None,
    }
}

fn is_image(kind: &str) -> bool {
    matches!(kind, "image" | "image_url" | "input_image" | "computer_screenshot")
}

fn part(speaker: Speaker, block: &Value) -> Part {
    if let Some(text) = text(block) {
        return Part::text(speaker, text.to_owned());
    }
    let (kind, size) = (string(block, &["type"]), || block.to_string().len() as u64);
    match kind {
        _ if is_image(kind) => Part::Media { media_type: "image/*", bytes: size() },
        "audio" | "input_audio" => Part::Media { media_type: "audio/*", bytes: size() },
        "thinking" | "redacted_thinking" | "reasoning" => Part::Reasoning(size()),
        "compaction" => Part::Summary(text_of(&block["content"])),
        "document" | "file" | "input_file" | "text-plain" => document(block),
        "tool_call" | "function_call" => Part::call(block),
        _ if kind.ends_with("tool_use") => Part::call(block),
        _ if kind.ends_with("tool_result") => Part::result(block),
        _ => Part::unknown(kind, block),
    }
}

fn document(block: &Value) -> Part {
    let source = &block["source"];
    let text = match string(source, &["type"]) {
        "text" => text_of(&source["data"]),
        "content" => text_of(&source["content"]),
        _ => text_of(&block["text"]),
    };
    let name = || string(block.get("file").unwrap_or(block), &["filename", "title", "file_id"]);
    if text.is_empty() { Part::File(name().to_owned()) } else { Part::Attached(text) }
}
