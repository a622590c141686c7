//! A disk that fills up, and a folder that can't be written.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::{Ran, Sandbox, text};
use crate::support::{HANDOFF, acknowledged, batch, dice, faults, ids};

/// A small file system over a folder.
pub(crate) struct SmallDisk(PathBuf);

impl SmallDisk {
    pub(crate) fn over(folder: &Path, options: &str) -> Self {
        let mut mount = Command::new("mount");
        let mounted = mount.args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(folder).status();
        assert!(mounted.unwrap().success(), "run it as root, under `unshare --mount`");
        Self(folder.to_owned())
    }

    pub(crate) fn fill(&self, but_for: u64) {
        let mut ballast = File::create(self.0.join("ballast")).unwrap();
        let full = io::copy(&mut io::repeat(1).take(1 << 30), &mut ballast).unwrap_err();
        assert_eq!(full.kind(), io::ErrorKind::StorageFull);
        ballast.set_len(ballast.metadata().unwrap().len() - but_for).unwrap();
    }

    pub(crate) fn make_room(&self) {
        fs::remove_file(self.0.join("ballast")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

/// Appends and hands off under `hinder`, then again without. It gives how many were refused.
pub(crate) fn write_twice(
    sandbox: &Sandbox,
    remedy: &str,
    hinder: impl Fn(&[&str]) -> Ran,
) -> usize {
    let before = sandbox.events().len();
    let key = before.to_string();
    sandbox.write("batch.jsonl", batch(&key, 100, &mut dice()));
    let twice = |args: &[&str]| {
        let first = hinder(args);
        if first.status != 0 {
            first.refused(&[remedy]);
        }
        sandbox.run(&["check"]).ok();
        let again = sandbox.run(args).ok();
        assert!(again.starts_with(&first.stdout), "{first:?}\n{again}");
        (usize::from(first.status != 0), again)
    };
    let (appends, printed) = twice(&["append", "batch.jsonl"]);
    assert_eq!(ids(&sandbox.sound_events()[before..]), acknowledged(&printed));

    let count = || sandbox.json(&["handoffs"]).as_array().unwrap().len();
    let handoffs_before = count();
    let (handoffs, printed) = twice(&[&HANDOFF[..], &["--key", &key]].concat());
    let handoff: serde_json::Value = serde_json::from_str(&printed).unwrap();
    sandbox.run(&["verify", &text(&handoff["bundle"])]).ok();
    assert_eq!(count(), handoffs_before + 1);
    appends + handoffs
}

#[test]
fn a_write_that_finds_no_room_says_so_and_a_retry_writes_once() {
    let (mut dice, rounds, mut refused) = (dice(), faults().div_ceil(10), 0);
    for round in 0..rounds {
        let sandbox = Sandbox::new();
        // The first round has no room at all.
        let limit = format!("trap '' XFSZ; ulimit -f {}; exec", dice.u64(..=round.min(1) * 500));
        refused +=
            write_twice(&sandbox, "room", |args| Ran::of(sandbox.command_under(&limit, args), ""));
    }
    assert!(refused > 0);
    println!("file size limit: {refused} of {} writes refused", 2 * rounds);
}

#[test]
#[ignore = "needs root, to mount a small disk"]
fn so_does_one_on_a_disk_that_is_really_full() {
    let (mut dice, rounds, mut refused) = (dice(), faults().div_ceil(10), 0);
    for round in 0..rounds {
        let sandbox = Sandbox::new();
        let disk = SmallDisk::over(&sandbox.project.join(".noloss"), "size=4m");
        let room = dice.u64(..=round.min(1) * 400_000);
        refused += write_twice(&sandbox, "room", |args| {
            disk.fill(room);
            let ran = sandbox.run(args);
            disk.make_room();
            ran
        });
    }
    assert!(refused > 0);
    println!("full disk: {refused} of {} writes refused", 2 * rounds);
}

#[test]
fn a_write_to_a_read_only_folder_says_so_and_a_retry_writes_once() {
    let sandbox = Sandbox::new();
    let chmod = |how: &[&str]| {
        let status = Command::new("chmod").args(how).arg(sandbox.project.join(".noloss")).status();
        assert!(status.unwrap().success());
    };
    let as_anyone = match rustix::process::geteuid().is_root() {
        true => "exec setpriv --bounding-set=-dac_override --inh-caps=-dac_override",
        false => "exec",
    };
    // Before the store is made; then the folder alone; then its files too.
    for how in [&["a-w"][..], &["a-w"], &["-R", "a-w"]] {
        let refused = write_twice(&sandbox, "writable", |args| {
            chmod(how);
            let ran = Ran::of(sandbox.command_under(as_anyone, args), "");
            chmod(&["-R", "u+w"]);
            ran
        });
        // With a server, only the bundle needs the folder.
        assert_eq!(refused, if sandbox.database.url().is_some() { 1 } else { 2 });
    }
}
