//! Pairs the end of a background command or sub-agent with the call that started it.

use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::reading::Sink;
use crate::reading::cursor::Recent;
use crate::reading::text::inside;

/// The call behind each task that is still running, by the task's id.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Background(Recent<String>);

impl Background {
    /// `output` says that `call` goes on in the background, and gives its id after one of `labels`.
    pub(crate) fn start(&mut self, call: &str, output: &str, labels: &[&str]) {
        let named = labels.iter().find_map(|label| output.split_once(label));
        let is_id = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if let Some(task) = named.and_then(|(_, rest)| rest.split(|c| !is_id(c)).next()) {
            self.0.push(task, call.to_owned());
        }
    }

    /// Reports what a notification says of a task's end.
    pub(crate) fn notified(&mut self, notification: &str, sink: &mut Sink<'_>) {
        let outcome = outcome(notification);
        let task = inside(notification, "task-id").filter(|_| outcome != Outcome::Detached);
        let started = task.and_then(|task| self.0.take(task));
        if let Some(call) = inside(notification, "tool-use-id").or(started.as_deref()) {
            sink.result(call, inside(notification, "summary").unwrap_or_default().into(), outcome);
        }
    }

    /// Reports the end of a task, if the output of a look at it says that it has ended.
    pub(crate) fn polled(&mut self, task: &str, output: &str, sink: &mut Sink<'_>) {
        let head = output.split("<output>").next().unwrap_or_default();
        let head = head.split("<stdout>").next().unwrap_or_default();
        if outcome(head) != Outcome::Detached {
            self.end(task, output, outcome(head), sink);
        }
    }

    pub(crate) fn end(&mut self, task: &str, output: &str, outcome: Outcome, sink: &mut Sink<'_>) {
        if let Some(call) = self.0.take(task) {
            sink.result(&call, output.to_owned(), outcome);
        }
    }
}

fn outcome(fields: &str) -> Outcome {
    let code = inside(fields, "exit_code").or_else(|| inside(fields, "exit-code"));
    match inside(fields, "status") {
        Some("completed") if code.is_none_or(|code| code == "0") => Outcome::Succeeded,
        Some("completed" | "failed") => Outcome::Failed,
        Some("killed" | "stopped" | "cancelled") => Outcome::Stopped,
        _ => Outcome::Detached,
    }
}
