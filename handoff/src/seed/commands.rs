//! The commands that a seed prints. Each works as printed, in a shell in the project's folder.

use noloss_ledger::Id;

use super::Subject;

impl Subject<'_> {
    pub(super) fn command(&self, arguments: &str) -> String {
        format!("{} {arguments}", command_start(self.options.db.as_deref()))
    }

    /// A command about this thread, whichever is current when it is run. Its name needs no quoting.
    pub(super) fn on_thread(&self, command: &str, arguments: &str) -> String {
        let thread = &self.survey.thread.name;
        self.command(format!("{command} --thread {thread} {arguments}").trim_end())
    }

    pub(super) fn show(&self, id: Id) -> String {
        self.command(&format!("show {id}"))
    }
}

/// How a command starts, for the ledger that `db` names or else the project's own.
pub fn command_start(db: Option<&str>) -> String {
    db.map_or_else(|| "noloss".to_owned(), |db| format!("noloss --db {}", shell_word(db)))
}

/// `text` as one word of a shell's, on one line and with nothing that would end a Markdown code span.
fn shell_word(text: &str) -> String {
    let is_unprintable = |c: char| c.is_control() || matches!(c, '`' | '\u{2028}' | '\u{2029}');
    match shlex::try_quote(text) {
        Ok(quoted) if !text.contains(is_unprintable) => quoted.into_owned(),
        _ => {
            let octal: String = text.bytes().map(|byte| format!("\\{byte:03o}")).collect();
            format!("\"$(printf '{octal}')\"")
        }
    }
}
