//! Input past the limits of `docs/limits.md`, with less memory than reading it whole would take.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column, text};
use crate::support::HANDOFF;
use crate::transcript::{CWD, Transcript};

const MB: u64 = 1 << 20;
const MEMORY_CAP_MB: u64 = 400;
const DEPTH: usize = 200_000;

impl Sandbox {
    fn capped(&self, args: &[&str]) -> Ran {
        self.capped_after("", args)
    }

    /// With its input piped from a shell command, such as `yes |`.
    fn capped_after(&self, pipe: &str, args: &[&str]) -> Ran {
        Ran::of(self.command_under(&format!("ulimit -d {}; {pipe}", MEMORY_CAP_MB << 10), args), "")
    }

    fn capped_handoff(&self, args: &[&str]) -> (Value, String) {
        let handoff = self.capped(&[&HANDOFF, args].concat()).json();
        let seed = self.read(text(&handoff["seed"]));
        (handoff, seed)
    }
}

/// A file with a hole in its middle, which reads as NULs and takes no room.
fn holed(path: &Path, start: &str, hole: u64, end: &str) {
    let mut file = File::create(path).unwrap();
    file.write_all(start.as_bytes()).unwrap();
    file.seek(SeekFrom::Current(hole as i64)).unwrap();
    file.write_all(end.as_bytes()).unwrap();
}

/// A Zstandard file of `start` and then so many megabytes of one byte.
fn bomb(start: &str, byte: u8, megabytes: usize) -> Vec<u8> {
    let frame = zstd::encode_all(io::repeat(byte).take(MB), 1).unwrap();
    [zstd::encode_all(start.as_bytes(), 1).unwrap(), frame.repeat(megabytes)].concat()
}

fn nested() -> String {
    "[".repeat(DEPTH) + &"]".repeat(DEPTH)
}

/// Two lines of a transcript.
fn before_and_after() -> (String, String) {
    let talk = Transcript::new("s1").user("Said before.").user("Said after.").jsonl(CWD);
    let (before, after) = talk.split_once('\n').unwrap();
    (format!("{before}\n"), format!("\n{after}"))
}

#[track_caller]
fn assert_named_and_the_rest_arrives(sandbox: &Sandbox) {
    let (handoff, seed) = sandbox.capped_handoff(&["--from", "talk.jsonl"]);
    assert!(seed.contains("Said before.") && seed.contains("Said after."), "{seed}");
    assert!(column(&handoff["left_out"], "what").concat().contains("line"), "{handoff}");
}

#[test]
fn a_transcripts_overlong_line_is_named_and_the_rest_arrives() {
    let (sandbox, (before, after)) = (Sandbox::new(), before_and_after());
    holed(&sandbox.project.join("talk.jsonl"), &(before + "{\"type\":\"user\""), 1024 * MB, &after);
    assert_named_and_the_rest_arrives(&sandbox);
}

#[test]
fn a_deeply_nested_line_is_named_and_the_rest_arrives() {
    let (sandbox, (before, after)) = (Sandbox::new(), before_and_after());
    sandbox
        .write("talk.jsonl", before + r#"{"type":"user","message":"# + &"[".repeat(DEPTH) + &after);
    assert_named_and_the_rest_arrives(&sandbox);
}

#[test]
fn a_deeply_nested_tool_call_is_only_text() {
    let (sandbox, mut talk) = (Sandbox::new(), Transcript::new("s1"));
    talk.user("Said before.").call("Bash", json!({"command": "DEEP"})).result(Ok("DEEP"));
    sandbox.write("talk.jsonl", talk.user("Said after.").jsonl(CWD).replace("\"DEEP\"", &nested()));
    assert!(sandbox.capped_handoff(&["--from", "talk.jsonl"]).1.contains("Said after."));
}

#[test]
fn a_transcript_that_unpacks_too_far_or_is_too_large_a_document_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("talk.jsonl.zst", bomb(&before_and_after().0, b'x', 8192));
    sandbox.capped(&["import", "talk.jsonl.zst"]).refused(&["talk.jsonl.zst", "limit"]);
    let start = r#"{"sessionId":"s1","projectHash":"p","messages":["#;
    holed(&sandbox.project.join("talk.json"), start, 1024 * MB, "]}");
    sandbox.capped(&["import", "talk.json"]).refused(&["talk.json", "limit"]);
    assert!(sandbox.events().is_empty());
}

#[test]
fn a_pack_that_unpacks_too_far_is_refused() {
    let sandbox = Sandbox::new();
    let head = json!({"seq": 1, "hash": "0".repeat(64)});
    let header = json!({"noloss_pack": 1, "thread": "main", "head": head, "gate_head": head});
    sandbox.write("main.noloss", bomb(&format!("{header}\n"), b'x', 8192));
    sandbox.capped(&["unpack", "main.noloss"]).refused(&["limit"]);
}

#[test]
fn a_file_that_is_too_large_or_too_deep_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("gates.yaml", "gates: []");
    sandbox.write("patch.json", "{}");
    let deep = nested();
    for (file, args, content) in [
        ("f", "verify --brief f", format!(r#"{{"objective":"o","items":[],"x":{deep}}}"#)),
        ("f", "append f", format!(r#"{{"kind":"message","text":{deep}}}"#)),
        ("f", "gate record r --patch f --gates gates.yaml", format!(r#"{{"x":{deep}}}"#)),
        ("f", "gate record r --patch patch.json --gates f", format!("gates: {deep}")),
        ("f", "gate score f --judge true", format!(r#"{{"job":{deep}}}"#)),
        ("noloss.toml", "note work Ship", format!("constraints = {deep}")),
    ] {
        let args = Vec::from_iter(args.split(' '));
        let path = sandbox.write(file, content);
        sandbox.capped(&args).refused(&[]);
        holed(&path, "", 2048 * MB, "\n");
        sandbox.capped(&args).refused(&["limit"]);
    }
}

#[test]
fn endless_input_is_refused() {
    let sandbox = Sandbox::new();
    let endless = |args| sandbox.capped_after("cat /dev/zero |", args);
    endless(&["verify", "--brief", "-"]).refused(&["limit"]);
    // A batch is held whole, so memory ends before its limit does.
    endless(&["append"]).refused(&["split"]);
}

#[test]
fn a_bundle_with_a_swollen_file_fails() {
    let sandbox = Sandbox::new();
    sandbox.run(&["note", "work", "Ship"]).ok();
    for name in ["ledger.jsonl", "seed.md", "brief.json", "envelope.json"] {
        let bundle = text(&sandbox.handoff(&["--out", name]).0["bundle"]);
        holed(&Path::new(&bundle).join(name), "", 1024 * MB, "\n");
        let ran = sandbox.capped(&["verify", &bundle]);
        assert!(ran.status == 1 && !ran.stdout.contains("memory"), "{name}: {ran:?}");
    }
}

#[test]
fn a_writer_whose_reply_is_endless_or_too_deep_gives_way() {
    let sandbox = Sandbox::new();
    sandbox.run(&["note", "work", "Ship"]).ok();
    let (handoff, _) = sandbox.capped_handoff(&["--writer", "cat /dev/zero"]);
    assert_eq!(handoff["writer"], "floor");
    assert!(handoff.to_string().contains("limit"), "{handoff}");
    sandbox.write("deep", format!(r#"{{"objective":"o","items":[],"x":{}}}"#, nested()));
    let (handoff, seed) = sandbox.capped_handoff(&["--writer", "cat deep"]);
    assert!(handoff["mode"] != "strict" && seed.contains("Ship"), "{handoff}");
}
