//! Putting text on the clipboard, through the system's own program for that.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::{command, find_program};
use crate::Environment;

/// `clip.exe` would guess the encoding.
const SET_CLIPBOARD: &[&str] = &[
    "-NoProfile",
    "-Command",
    "[Console]::InputEncoding = [Text.Encoding]::UTF8; Set-Clipboard -Value ([Console]::In.ReadToEnd())",
];

/// A program that copies its stdin, and its arguments.
type Copier = (&'static str, &'static [&'static str]);

/// Those that could work on this desktop, best first.
fn copiers(environment: &Environment) -> Vec<Copier> {
    let is_set = |name| environment.get(name).is_some();
    let all: [(bool, Copier); 5] = [
        (cfg!(target_os = "macos"), ("pbcopy", &[])),
        (is_set("WAYLAND_DISPLAY"), ("wl-copy", &["--type", "text/plain"])),
        (is_set("DISPLAY"), ("xclip", &["-selection", "clipboard"])),
        (is_set("DISPLAY"), ("xsel", &["--clipboard", "--input"])),
        (cfg!(windows) || is_set("WSL_DISTRO_NAME"), ("powershell.exe", SET_CLIPBOARD)),
    ];
    all.into_iter().filter_map(|(applies, copier)| applies.then_some(copier)).collect()
}

/// Puts `text` on the clipboard. It goes by stdin, since other users can read a program's arguments.
pub fn copy_to_clipboard(text: &str, dir: &Path, environment: &Environment) -> io::Result<()> {
    let mut causes = Vec::new();
    for (name, args) in copiers(environment) {
        let Some(program) = find_program(name, dir, environment) else {
            causes.push(format!("{name} is not installed"));
            continue;
        };
        // `pbcopy` takes its input's encoding from the locale.
        let locale = cfg!(target_os = "macos").then_some(("LC_ALL", "en_US.UTF-8"));
        match feed(command(&program, dir, environment).args(args).envs(locale), text) {
            Ok(()) => return Ok(()),
            Err(error) => causes.push(format!("{name} failed ({error})")),
        }
    }
    Err(io::Error::other(match causes.is_empty() {
        true => "there is no clipboard here, as neither DISPLAY nor WAYLAND_DISPLAY is set".into(),
        false => causes.join(", and "),
    }))
}

/// Some stay in the background to serve the clipboard, and would hold a pipe of ours open.
fn feed(command: &mut Command, text: &str) -> io::Result<()> {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let written = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(text.as_bytes()));
    match child.wait()? {
        status if status.success() => written,
        status => Err(io::Error::other(status.to_string())),
    }
}
