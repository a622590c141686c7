//! Kilo, a fork of opencode 1.

use std::path::Path;

use crate::Spec;
use crate::opencode::{PlanExit, SharedServer, Variant};
use crate::reading::files;

pub(crate) const KILO: Variant = Variant {
    spec: Spec {
        aliases: &["kilocode"],
        programs: &["kilo", "kilocode"],
        install_command: Some("npm install -g @kilocode/cli"),
        // It sets `OPENCODE` too, so it takes more than one of its own to tell the two apart.
        shell_variables: &["KILO", "KILO_PID", "KILO_RUN_ID"],
        mcp_clients: &["kilo"],
        rule_files: &["AGENTS.md"],
        tested_version: Some("7.7.9"),
        ..Spec::new("kilo", "Kilo")
    },
    wrote,
    server: SharedServer::Unless("KILO_NO_DAEMON"),
    plan_exit: PlanExit::AsksUser {
        approval: "Implement the plan above.",
        refusal: "Continue refining the plan. Do not implement yet.",
    },
    own_tables: &["kilo_board", "kilo_board_message"],
};

/// The formats are opencode's, so only the folder or the version number tells them apart.
fn wrote(path: &Path, version: &str) -> bool {
    let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
    path.parent().map(files::name) == Some("kilo") || major.is_some_and(|major| major >= 7)
}
