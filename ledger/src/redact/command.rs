//! Finds secrets given as the next word: `--password VALUE`, `-u user:VALUE`, `Bearer VALUE`.

use super::assignment::judge;
use super::name::Named;
use super::{Secret, is_word, run_end, value};

pub(super) fn find(text: &str, secrets: &mut Vec<Secret>) {
    for at in places_of!("Bearer ", text) {
        judge(text, at, Named::Authorization, false, secrets);
    }
    let mut line = Line::default();
    for blank in places_of!(" -", text) {
        let end = run_end(text, blank + 1, is_word);
        let (flag, rest) = (&text[blank + 1..end], &text[end..]);
        if flag.starts_with("-p") && line.up_to(text, blank).runs_mysql {
            judge(text, blank + " -p".len(), Named::Password, false, secrets);
        } else if !rest.starts_with(' ') || rest.starts_with(" -") {
            continue;
        } else if matches!(flag, "-u" | "--user") && line.up_to(text, blank).runs_curl {
            secrets.extend(login(text, end + 1));
        } else if let Some(named) = flag.strip_prefix("--").and_then(Named::of) {
            judge(text, end + 1, named, false, secrets);
        }
    }
}

/// The programs named so far on a command line. To others, `-p` and `-u` mean something else.
#[derive(Default)]
struct Line {
    read: usize,
    runs_curl: bool,
    runs_mysql: bool,
}

impl Line {
    fn up_to(&mut self, text: &str, flag: usize) -> &Self {
        let mut unread = &text[self.read..flag];
        let mut breaks = unread.rmatch_indices('\n').map(|(at, _)| at);
        if let Some(at) = breaks.find(|&at| !unread[..at].ends_with('\\')) {
            *self = Self::default();
            unread = &unread[at..];
        }
        self.read = flag;
        self.runs_curl |= unread.contains("curl");
        self.runs_mysql |= unread.contains("mysql");
        self
    }
}

/// The password of `user:password`.
fn login(text: &str, from: usize) -> Option<Secret> {
    let is_quote = |byte: u8| b"\"'`\\".contains(&byte);
    let start = run_end(text, from, is_quote);
    let end = run_end(text, start, |byte| byte.is_ascii_graphic() && !is_quote(byte));
    let (user, password) = text[start..end].split_once(':')?;
    (!user.contains(['[', '{', '%']) && value::is_login(user, password))
        .then_some(Secret { span: end - password.len()..end, kind: "password" })
}
