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
mod history;
mod hook;
mod import;
mod install;
mod items;
mod launch;
mod log;
mod manual;
mod mcp;
mod note;
mod run;
mod schema;
mod show;
mod summary;
mod transfer;
mod trust;
mod verify;

use clap::Subcommand;

use crate::context::Context;
use crate::error::{Exit, Result};
pub(crate) use run::RunSettings;

/// How `--help` groups the commands.
pub(crate) const GROUPS: &[(&str, &[&str])] = &[
    ("Hand off", &["handoff", "launch", "asks", "answer", "receipt"]),
    ("Keep going", &["install", "uninstall", "doctor", "run", "hook", "mcp"]),
    ("Record", &["import", "note", "close", "reopen", "retire", "append"]),
    ("Look", &["items", "log", "show", "search", "sessions", "threads", "export"]),
    ("Prove", &["brief", "verify", "handoffs", "audit"]),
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
    Mcp,
    /// Read what is new in a conversation
    Import(import::Import),
    /// Open an item
    Note(note::Note),
    /// Close an item
    Close(note::Close),
    /// Open a closed item again
    Reopen(note::Reopen),
    /// Stop carrying an old message in seeds
    Retire(note::Retire),
    /// Append events, given as JSON Lines: all or none
    Append(append::Append),
    /// List the open items
    Items(items::Items),
    /// List the thread's events
    Log(log::Log),
    /// Show an event, an item or a handoff in full
    Show(show::Show),
    /// Find text in the thread, long outputs included
    Search(log::Search),
    /// List this folder's conversations
    Sessions(import::Sessions),
    /// List the threads
    Threads,
    /// Print the thread as JSON Lines, byte for byte as it is hashed
    Export,
    /// Print the floor brief
    Brief,
    /// Check a brief or a bundle against the ten rules
    Verify(verify::Verify),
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
    pub(crate) fn run(self, context: &Context<'_>) -> Result<Exit> {
        match self {
            Self::Handoff(command) => command.run(context),
            Self::Launch(command) => command.run(context),
            Self::Run(command) => command.run(context),
            Self::Asks(command) => command.run(context),
            Self::Answer(command) => command.run(context),
            Self::Receipt(command) => command.run(context),
            Self::Install(command) => command.run(context),
            Self::Uninstall(command) => command.uninstall(context),
            Self::Doctor => doctor::run(context),
            Self::Hook(command) => command.run(context),
            Self::Mcp => mcp::serve(context),
            Self::Import(command) => command.run(context),
            Self::Note(command) => command.run(context),
            Self::Close(command) => command.run(context),
            Self::Reopen(command) => command.run(context),
            Self::Retire(command) => command.run(context),
            Self::Append(command) => command.run(context),
            Self::Items(command) => command.run(context),
            Self::Log(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Search(command) => command.run(context),
            Self::Sessions(command) => command.run(context),
            Self::Threads => items::threads(context),
            Self::Export => log::export(context),
            Self::Brief => verify::brief(context),
            Self::Verify(command) => command.run(context),
            Self::Handoffs => handoffs::list(context),
            Self::Audit(command) => command.run(context),
            Self::Gate(command) => command.run(context),
            Self::Pack(command) => command.run(context),
            Self::Unpack(command) => command.run(context),
            Self::Copy(command) => command.run(context),
            Self::Erase(command) => command.run(context),
            Self::Erasures => erase::list(context),
            Self::Check => check::check(context),
            Self::Rebuild => check::rebuild(context),
            Self::Trust(command) => command.run(context),
            Self::Schema(command) => command.run(context),
            Self::Completions(command) => command.run(context),
            Self::Man(command) => command.run(context),
        }
    }
}
