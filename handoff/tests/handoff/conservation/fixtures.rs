//! Each engine's way of writing the records of the conservation property.

use serde_json::{Value, json};

use super::{Channel, File, Fixture};

pub(super) const ALL: &[Fixture] = &[
    Fixture { engine: "messages", record: message, file: File::Lines(system_prompt) },
    Fixture { engine: "claude", record: claude, file: File::Lines(|| json!({"type": "mode"})) },
    Fixture { engine: "codex", record: codex, file: File::Lines(codex_header) },
    Fixture { engine: "gemini", record: gemini, file: File::Lines(gemini_header) },
    Fixture {
        engine: "qwen",
        record: qwen,
        file: File::Lines(|| json!({"type": "system", "subtype": "session_source"})),
    },
    Fixture {
        engine: "opencode",
        record: opencode,
        file: File::Document(|all| export("1.0.0", all)),
    },
    Fixture {
        engine: "opencode",
        record: opencode_2,
        file: File::Document(|all| export("2.0.0", all)),
    },
    Fixture { engine: "kilo", record: opencode, file: File::Document(|all| export("7.0.0", all)) },
    Fixture { engine: "pi", record: pi, file: File::Lines(pi_header) },
    Fixture { engine: "copilot", record: copilot, file: File::Lines(copilot_header) },
    Fixture {
        engine: "cline",
        record: cline,
        file: File::Document(|all| json!({"agent": "lead", "sessionId": "s1", "messages": all})),
    },
    Fixture {
        engine: "cursor",
        record: cursor,
        file: File::Lines(|| json!({"type": "turn_ended"})),
    },
    Fixture {
        engine: "antigravity",
        record: antigravity,
        file: File::Lines(
            || json!({"step_index": 0, "source": "SYSTEM", "type": "CONVERSATION_HISTORY"}),
        ),
    },
];

fn time(place: usize) -> String {
    format!("2026-03-01T10:{place:02}:00Z")
}

fn wrapped(tag: &str, text: &str) -> String {
    format!("<{tag}>\n{text}\n</{tag}>")
}

fn merged(mut record: Value, more: Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

fn system_prompt() -> Value {
    json!({"role": "system", "content": "Be brief."})
}

fn message(channel: &Channel, text: &str, _: usize) -> Value {
    match channel {
        Channel::Typed => json!({"role": "user", "content": text}),
        // A plain history marks nothing under the user's role as someone else's.
        Channel::Wrapper(role) => json!({"role": role, "content": wrapped(role, text)}),
        Channel::Field(name) => json!({"role": "user", name: text}),
        Channel::PartField(name) => {
            json!({"role": "user", "content": [{"type": "text", name: text}]})
        }
        Channel::Origin(role) => json!({"role": role, "content": text}),
        Channel::Part(kind) => json!({"role": "user", "content": [{"type": kind, "note": text}]}),
        Channel::Record(kind) => json!({"type": kind, "note": text}),
    }
}

fn claude(channel: &Channel, text: &str, place: usize) -> Value {
    let user = |content: Value, more| {
        merged(json!({"type": "user", "message": {"role": "user", "content": content}}), more)
    };
    let row = match channel {
        Channel::Typed => user(json!(text), json!({"origin": {"kind": "human"}})),
        Channel::Wrapper(tag) => user(json!(wrapped(tag, text)), json!({"isMeta": true})),
        Channel::Field(name) => json!({"type": "user", "message": {"role": "user", name: text}}),
        Channel::PartField(name) => user(json!([{"type": "text", name: text}]), json!({})),
        Channel::Origin(kind) => user(json!(text), json!({"origin": {"kind": kind}})),
        Channel::Part(kind) => user(json!([{"type": kind, "note": text}]), json!({})),
        Channel::Record(kind) => json!({"type": kind, "content": text}),
    };
    let (uuid, parent) = (format!("row-{place}"), format!("row-{}", place - 1));
    merged(
        row,
        json!({"uuid": uuid, "parentUuid": parent, "sessionId": "s1", "timestamp": time(place)}),
    )
}

fn codex_header() -> Value {
    json!({"timestamp": time(0), "type": "session_meta", "payload": {"id": "s1", "cwd": "/srv"}})
}

fn codex(channel: &Channel, text: &str, place: usize) -> Value {
    let message = |part: Value, kind: &str| {
        let metadata = json!({"content_item_kinds": [kind]});
        let fields = json!({"type": "message", "role": "user", "content": [part]});
        merged(fields, json!({"internal_chat_message_metadata_passthrough": metadata}))
    };
    let input = |text: &str| json!({"type": "input_text", "text": text});
    let payload = match channel {
        Channel::Typed => message(input(text), "user.text"),
        Channel::Wrapper(tag) => message(input(&wrapped(tag, text)), "unknown"),
        Channel::Field(name) => json!({"type": "message", "role": "user", name: text}),
        Channel::PartField(name) => message(json!({"type": "input_text", name: text}), "user.text"),
        Channel::Origin(kind) => message(input(text), kind),
        Channel::Part(kind) => message(json!({"type": kind, "note": text}), "unknown"),
        Channel::Record(kind) => json!({"type": kind, "message": text}),
    };
    json!({"timestamp": time(place), "type": "response_item", "payload": payload})
}

fn gemini_header() -> Value {
    json!({"sessionId": "s1", "projectHash": "abc"})
}

fn gemini(channel: &Channel, text: &str, place: usize) -> Value {
    let shown = json!({"text": "Look."});
    let beside =
        |part| json!({"type": "user", "content": [shown, part], "displayContent": [shown]});
    let message = match channel {
        Channel::Typed => json!({"type": "user", "content": [{"text": text}]}),
        Channel::Wrapper(tag) => beside(json!({"text": wrapped(tag, text)})),
        // Gemini CLI names no origins. What it adds is sent and not shown.
        Channel::Origin(_) => beside(json!({"text": text})),
        Channel::Field(name) => json!({"type": "user", name: text}),
        Channel::PartField(name) => json!({"type": "user", "content": [{"text": "", name: text}]}),
        Channel::Part(kind) => json!({"type": "user", "content": [{kind: {"note": text}}]}),
        Channel::Record(kind) => json!({"type": kind, "content": text}),
    };
    merged(message, json!({"id": format!("m{place}"), "timestamp": time(place)}))
}

fn pi_header() -> Value {
    json!({"type": "session", "version": 3, "id": "s1", "cwd": "/srv"})
}

fn pi(channel: &Channel, text: &str, place: usize) -> Value {
    let message = |role: &str, content| json!({"type": "message", "message": {"role": role, "content": content}});
    let record = match channel {
        Channel::Typed => message("user", json!([{"type": "text", "text": text}])),
        Channel::Wrapper(tag) => json!({"type": "custom_message", "content": wrapped(tag, text)}),
        Channel::Field(name) => json!({"type": "message", "message": {"role": "user", name: text}}),
        Channel::PartField(name) => message("user", json!([{"type": "text", name: text}])),
        Channel::Origin(role) => message(role, json!(text)),
        Channel::Part(kind) => message("user", json!([{"type": kind, "note": text}])),
        Channel::Record(kind) => json!({"type": kind, "note": text}),
    };
    let (id, parent) = (format!("r{place}"), format!("r{}", place - 1));
    merged(record, json!({"id": id, "parentId": parent, "timestamp": time(place)}))
}

fn qwen(channel: &Channel, text: &str, place: usize) -> Value {
    let user = |provenance: &str, parts: Value| json!({"type": "user", "provenance": provenance, "message": {"parts": parts}});
    let record = match channel {
        Channel::Typed => user("real_user", json!([{"text": text}])),
        Channel::Wrapper(tag) => {
            user("real_user", json!([{"text": "Look."}, {"text": wrapped(tag, text)}]))
        }
        Channel::Field(name) => json!({"type": "user", "provenance": "real_user", name: text}),
        Channel::PartField(name) => user("real_user", json!([{"text": "", name: text}])),
        Channel::Origin(provenance) => user(provenance, json!([{"text": text}])),
        Channel::Part(kind) => user("real_user", json!([{kind: {"note": text}}])),
        Channel::Record(kind) => {
            json!({"type": "system", "subtype": kind, "systemPayload": {"note": text}})
        }
    };
    merged(
        record,
        json!({"uuid": format!("r{place}"), "sessionId": "s1", "timestamp": time(place)}),
    )
}

fn copilot_header() -> Value {
    json!({"type": "session.start", "data": {"sessionId": "s1", "context": {"cwd": "/srv"}}})
}

fn copilot(channel: &Channel, text: &str, place: usize) -> Value {
    let message = |data| json!({"type": "user.message", "data": data});
    let event = match channel {
        Channel::Typed => message(json!({"content": text, "transformedContent": text})),
        Channel::Wrapper(tag) => {
            let sent = format!("Look.\n\n{}", wrapped(tag, text));
            message(json!({"content": "Look.", "transformedContent": sent}))
        }
        Channel::Field(name) | Channel::PartField(name) => message(json!({name: text})),
        Channel::Origin(source) => message(json!({"content": text, "source": source})),
        Channel::Part(kind) => {
            message(json!({"content": "", "attachments": [{"type": kind, "note": text}]}))
        }
        Channel::Record(kind) => json!({"type": kind, "data": {"note": text}}),
    };
    merged(event, json!({"id": format!("e{place}"), "timestamp": time(place)}))
}

fn export(version: &str, messages: Vec<Value>) -> Value {
    let time = json!({"created": 0, "updated": 0});
    json!({"info": {"id": "ses_1", "directory": "/srv", "version": version, "time": time}, "messages": messages})
}

fn opencode(channel: &Channel, text: &str, place: usize) -> Value {
    let (role, part) = match channel {
        Channel::Typed => ("user", json!({"type": "text", "text": text})),
        Channel::Wrapper(tag) => {
            ("user", json!({"type": "text", "synthetic": true, "text": wrapped(tag, text)}))
        }
        Channel::Field(name) | Channel::PartField(name) => {
            ("user", json!({"type": "text", name: text}))
        }
        Channel::Origin(role) => (role.as_str(), json!({"type": "text", "text": text})),
        Channel::Part(kind) => ("user", json!({"type": kind, "note": text})),
        Channel::Record(kind) => ("assistant", json!({"type": kind, "text": text})),
    };
    let time = json!({"created": place * 1000, "completed": place * 1000});
    json!({"info": {"id": format!("msg_{place}"), "role": role, "time": time}, "parts": [part]})
}

fn opencode_2(channel: &Channel, text: &str, place: usize) -> Value {
    let message = match channel {
        Channel::Typed => json!({"type": "user", "text": text}),
        Channel::Wrapper(tag) => json!({"type": "synthetic", "text": wrapped(tag, text)}),
        Channel::Field(name) => json!({"type": "user", name: text}),
        Channel::PartField(name) => {
            json!({"type": "user", "content": [{"type": "text", name: text}]})
        }
        Channel::Origin(source) => {
            json!({"type": "synthetic", "text": text, "metadata": {"source": source}})
        }
        Channel::Part(kind) => {
            json!({"type": "user", "content": [{"type": kind, "note": text}]})
        }
        Channel::Record(kind) => json!({"type": kind, "note": text}),
    };
    let time = json!({"created": place * 1000, "completed": place * 1000});
    merged(message, json!({"id": format!("msg_{place}"), "time": time}))
}

fn cline(channel: &Channel, text: &str, place: usize) -> Value {
    let message = match channel {
        Channel::Typed => json!({"content": format!("<user_input>{text}</user_input>")}),
        Channel::Wrapper(tag) => json!({"content": wrapped(tag, text)}),
        Channel::Field(name) => json!({name: text}),
        Channel::PartField(name) => json!({"content": [{"type": "text", name: text}]}),
        Channel::Origin(kind) => json!({"content": text, "metadata": {"kind": kind}}),
        Channel::Part(kind) => json!({"content": [{"type": kind, "note": text}]}),
        Channel::Record(kind) => json!({"role": kind, "content": text}),
    };
    merged(json!({"id": format!("m{place}"), "role": "user", "ts": place}), message)
}

fn cursor(channel: &Channel, text: &str, _: usize) -> Value {
    let message = |role: &str, content| json!({"role": role, "message": {"content": content}});
    match channel {
        Channel::Typed => message("user", json!(wrapped("user_query", text))),
        Channel::Field(name) => json!({"role": "user", "message": {name: text}}),
        Channel::PartField(name) => message("user", json!([{"type": "text", name: text}])),
        Channel::Wrapper(tag) => message("user", json!(wrapped(tag, text))),
        Channel::Origin(role) => message(role, json!(text)),
        Channel::Part(kind) => message("user", json!([{"type": kind, "note": text}])),
        Channel::Record(kind) => json!({"type": kind, "note": text}),
    }
}

fn antigravity(channel: &Channel, text: &str, place: usize) -> Value {
    let request = |text| wrapped("USER_REQUEST", text);
    let step = match channel {
        Channel::Typed => json!({"content": request(text)}),
        Channel::Wrapper(tag) => json!({"content": request("") + "\n" + &wrapped(tag, text)}),
        Channel::Field(name) | Channel::PartField(name) => json!({name: text}),
        Channel::Origin(source) => json!({"source": source, "content": request(text)}),
        Channel::Part(kind) => json!({"type": kind, "content": text}),
        Channel::Record(kind) => json!({"source": "MODEL", "type": kind, "note": text}),
    };
    let prompt = json!({"source": "USER_EXPLICIT", "type": "USER_INPUT", "step_index": place, "created_at": time(place)});
    merged(prompt, step)
}
