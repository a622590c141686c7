//! How Copilot takes a seed. Headless, it reads stdin. Its interface takes a prompt only as an
//! argument, so there a temporary plugin's hook puts the seed in the place of a placeholder.
//!
//! In a prompt that is given to the interface, `/name` loads a skill and `@path` lists a file.
//! Neither happens in stdin or in what a hook substitutes, so a seed needs no escaping.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::process::Command;

use serde_json::json;

use super::Copilot;
use super::speech::PLACEHOLDER;
use crate::launch::args::has_option;
use crate::{Habits, Launcher, Placeholder, Start, Surface};

const PROMPT: [&str; 4] = ["-p", "--prompt", "-i", "--interactive"];

impl Launcher for Copilot {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = start.command();
        command.args(start.resume.map(|session| format!("--resume={session}")));
        let Some(seed) = start.seed else {
            command.args(start.args);
            return Ok(command);
        };
        // It takes one prompt, and ignores stdin if that is an argument.
        let (args, prompts) = without_prompts(start.args);
        let text = [vec![seed.to_owned()], prompts].concat().join("\n\n");
        if start.surface == Surface::Terminal {
            add_first_prompt(&mut command, &text, start)?;
        } else {
            let path = start.private_folder()?.join("prompt.md");
            fs::write(&path, text)?;
            command.stdin(File::open(path)?);
        }
        command.args(args);
        Ok(command)
    }

    fn is_headless(&self, args: &[OsString]) -> bool {
        has_option(args, &PROMPT[..2])
    }

    fn can_resume(&self) -> bool {
        true
    }

    fn habits(&self, _: Surface) -> Habits {
        Habits { window_tokens: 128_000, ..Habits::default() }
    }
}

/// The user's arguments without the options that give a prompt, and those prompts.
fn without_prompts(args: &[OsString]) -> (Vec<&OsString>, Vec<String>) {
    let (mut rest, mut prompts, mut args) = (Vec::new(), Vec::new(), args.iter().peekable());
    while let Some(arg) = args.next() {
        let text = arg.to_string_lossy();
        match text.split_once('=') {
            Some((name, prompt)) if PROMPT.contains(&name) => prompts.push(prompt.to_owned()),
            // A user may write `-p` just to say "headless".
            None if PROMPT.contains(&&*text) => {
                let prompt = args.next_if(|next| !next.as_encoded_bytes().starts_with(b"-"));
                prompts.extend(prompt.map(|it| it.to_string_lossy().into_owned()));
            }
            _ => rest.push(arg),
        }
    }
    (rest, prompts)
}

fn add_first_prompt(command: &mut Command, text: &str, start: &Start<'_>) -> io::Result<()> {
    let folder = start.private_folder()?;
    let reply = folder.join("reply.json");
    fs::write(&reply, json!({"modifiedPrompt": text}).to_string())?;
    // The hook sees every prompt, and must replace no other.
    let (words, reply) = (PLACEHOLDER, reply.to_string_lossy());
    let bash = format!("if grep -qF '{words}'; then cat '{}'; fi", reply.replace('\'', r"'\''"));
    let powershell = format!(
        "if ([Console]::In.ReadToEnd().Contains('{words}')) \
         {{ [IO.File]::OpenRead('{}').CopyTo([Console]::OpenStandardOutput()) }}",
        reply.replace('\'', "''")
    );
    let hook = json!({"type": "command", "bash": bash, "powershell": powershell});
    let hooks = json!({"version": 1, "hooks": {"userPromptSubmitted": [hook]}});
    fs::write(folder.join("hooks.json"), hooks.to_string())?;
    fs::write(folder.join("plugin.json"), json!({"name": "noloss-seed"}).to_string())?;
    command.arg("--plugin-dir").arg(folder);
    // The interface shows the placeholder even once it is replaced, so the usual words would mislead.
    let usual = Placeholder::NotLoaded;
    let prompt = start.placeholder(usual).map(|it| it.replace(usual.text(), words));
    command.arg("--interactive").args(prompt);
    Ok(())
}
