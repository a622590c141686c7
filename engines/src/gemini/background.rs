//! The two ways in which Gemini CLI tells that a command in the background has ended.

use crate::Outcome;
use crate::reading::Sink;
use crate::reading::background::Background;
use crate::reading::tools::exit_outcome;

/// Reports the processes that the engine's list of them shows as ended.
pub(super) fn listed(background: &mut Background, list: &str, sink: &mut Sink<'_>) {
    // A command can span lines, and how it ended follows it.
    for row in format!("\n{list}").split("\n- [PID ") {
        let Some((process, rest)) = row.split_once("] ") else { continue };
        if rest.starts_with("RUNNING") {
            continue;
        }
        let ending = rest.rsplit('`').next().unwrap_or_default();
        let status =
            ending.split_once("Exit Code: ").and_then(|(_, it)| it.split(')').next()?.parse().ok());
        let outcome = match ending.contains("Signal: ") {
            true => Outcome::Stopped,
            false => status.map_or(Outcome::Unknown, exit_outcome),
        };
        background.end(process, ending.trim(), outcome, sink);
    }
}

/// Reports the end of a process, if this text under the user's role announces one.
pub(super) fn notified(background: &mut Background, text: &str, sink: &mut Sink<'_>) {
    let updates = text.split("Background execution update:\n<background_output>\n").skip(1);
    for update in updates.filter_map(|it| it.strip_prefix("[Background command completed ")) {
        let Some((head, _)) = update.split_once(".log]") else { continue };
        // It says "successfully" whatever the exit status.
        let has_failed = head.starts_with("with error");
        let outcome = if has_failed { Outcome::Failed } else { Outcome::Unknown };
        background.end(head.rsplit('-').next().unwrap_or_default(), "", outcome, sink);
    }
}
