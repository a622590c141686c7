//! The commands, one module for each or for a few that belong together.

mod append;
mod asks;
mod audit;
mod check;
mod doctor;
mod erase;
mod gate;
mod handoff;
mod handoffs;
mod hook;
mod import;
mod install;
mod items;
mod launch;
mod log;
mod manual;
#[cfg(feature = "mcp")]
mod mcp;
mod models;
mod note;
mod run;
mod schema;
mod show;
pub(crate) mod status;
mod transfer;
mod trust;
mod verify;

use std::io;
use std::path::PathBuf;

use clap::Subcommand;
use noloss::Project;

use crate::error::{Exit, Result};
use crate::output::Output;

/// How `--help` groups the commands.
pub(crate) const GROUPS: &[(&str, &[&str])] = &[
    ("Hand off", &["handoff", "back", "launch", "asks", "answer", "receipt"]),
    ("Keep going", &["install", "uninstall", "doctor", "run", "hook", "mcp"]),
    ("Record", &["import", "note", "close", "reopen", "retire", "append"]),
    ("Look", &["status", "items", "log", "show", "search", "sessions", "threads", "export"]),
    ("Prove", &["brief", "verify", "bundle", "handoffs", "audit"]),
    ("Review", &["gate"]),
    ("Move", &["pack", "unpack", "copy"]),
    (
        "Maintain",
        &["check", "rebuild", "erase", "erasures", "trust", "schema", "completions", "man"],
    ),
];

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Gate a conversation, write its seed and bundle, and start the successor
    Handoff(Box<handoff::Handoff>),
    /// Resume the thread's earlier conversation, and tell it what happened meanwhile
    Back(Box<handoff::Back>),
    /// Start the successor of an accepted handoff
    Launch(launch::Launch),
    /// Run an engine, and hand off by itself at a usage limit or a full context
    Run(Box<run::Run>),
    /// List what waits for a person
    Asks(asks::Asks),
    /// Settle an ask
    Answer(asks::Answer),
    /// Record what a custom engine received of a seed
    Receipt(handoffs::Receipt),
    /// Add noloss's hooks and tools to an engine, so that a compaction loses nothing
    Install(install::Install),
    /// Take them out again
    Uninstall(install::Target),
    /// Say what is installed, trusted and last seen working
    Doctor,
    /// Answer an engine's hook: import, and give a seed after a compaction
    Hook(hook::Hook),
    /// Serve the ledger as MCP tools, on stdio
    #[cfg(feature = "mcp")]
    Mcp,
    /// Read what is new in a conversation
    Import(import::Import),
    /// Open an item
    Note(note::Note),
    /// Close items
    Close(note::Close),
    /// Open closed or lapsed items again
    Reopen(note::Reopen),
    /// Stop carrying old messages in seeds
    Retire(note::Retire),
    /// Append events, given as JSON Lines: all or none
    Append(append::Append),
    /// Say what the task is, how the last turn ended and what is open
    Status,
    /// List the open items
    Items(items::Items),
    /// List the thread's events
    Log(log::Log),
    /// Show an event, an item or a handoff in full
    Show(show::Show),
    /// Find text in this thread or in all, long outputs included
    Search(log::Search),
    /// List the project's conversations
    Sessions(import::Sessions),
    /// List the threads
    Threads,
    /// Print the thread as JSON Lines, byte for byte as it is hashed
    Export,
    /// Print the floor brief
    Brief,
    /// Check a brief, a bundle or a handoff against the ten rules
    Verify(verify::Verify),
    /// Write a handoff as a bundle that verifies with no ledger
    Bundle(verify::Bundle),
    /// List every handoff, and whether its seed arrived
    Handoffs,
    /// Count which rules fire, how handoffs end and what the review gates decide
    Audit(audit::Audit),
    /// Refuse weak work at a transition, and say who gets it next
    #[command(subcommand)]
    Gate(gate::Gate),
    /// Write the thread as one portable file
    Pack(transfer::Pack),
    /// Verify a packed thread, and take it in
    Unpack(transfer::Unpack),
    /// Copy the thread to another ledger
    Copy(transfer::Copy),
    /// Check chains, long outputs and projections against a replay
    Check,
    /// Make the projections anew from the events
    Rebuild,
    /// Remove a text or a thread from the ledger and its bundles, for good
    Erase(erase::Erase),
    /// List who erased something, when and why
    Erasures,
    /// Let noloss.toml, as it now stands, run commands and name endpoints
    Trust(trust::Trust),
    /// Print a format's JSON Schema
    Schema(schema::Schema),
    /// Print a script that completes noloss in a shell
    Completions(manual::Completions),
    /// Print the man page
    Man(manual::Man),
}

impl Command {
    pub(crate) fn run(
        self,
        project: &Project,
        out: &Output,
        executable: io::Result<PathBuf>,
    ) -> Result<Exit> {
        match self {
            Self::Handoff(command) => command.run(project, out),
            Self::Back(command) => command.run(project, out),
            Self::Launch(command) => command.run(project, out),
            Self::Run(command) => command.run(project, out),
            Self::Asks(command) => command.run(project, out),
            Self::Answer(command) => command.run(project, out),
            Self::Receipt(command) => command.run(project, out),
            Self::Install(command) => command.run(project, out, executable),
            Self::Uninstall(command) => command.uninstall(project, out),
            Self::Doctor => doctor::run(project, out),
            Self::Hook(command) => command.run(project, out),
            #[cfg(feature = "mcp")]
            Self::Mcp => mcp::serve(project),
            Self::Import(command) => command.run(project, out),
            Self::Note(command) => command.run(project, out),
            Self::Close(command) => command.run(project, out),
            Self::Reopen(command) => command.run(project, out),
            Self::Retire(command) => command.run(project, out),
            Self::Append(command) => command.run(project, out),
            Self::Status => status::run(project, out),
            Self::Items(command) => command.run(project, out),
            Self::Log(command) => command.run(project, out),
            Self::Show(command) => command.run(project, out),
            Self::Search(command) => command.run(project, out),
            Self::Sessions(command) => command.run(project, out),
            Self::Threads => items::threads(project, out),
            Self::Export => log::export(project, out),
            Self::Brief => verify::brief(project, out),
            Self::Verify(command) => command.run(project, out),
            Self::Bundle(command) => command.run(project, out),
            Self::Handoffs => handoffs::list(project, out),
            Self::Audit(command) => command.run(project, out),
            Self::Gate(command) => command.run(project, out),
            Self::Pack(command) => command.run(project, out),
            Self::Unpack(command) => command.run(project, out),
            Self::Copy(command) => command.run(project, out),
            Self::Erase(command) => command.run(project, out),
            Self::Erasures => erase::list(project, out),
            Self::Check => check::check(project, out),
            Self::Rebuild => check::rebuild(project, out),
            Self::Trust(command) => command.run(project, out),
            Self::Schema(command) => command.run(out),
            Self::Completions(command) => command.run(out),
            Self::Man(command) => command.run(out),
        }
    }
}
