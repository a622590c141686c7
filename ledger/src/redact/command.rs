//! Finds secrets given as the next word: `--password VALUE`, `-u user:VALUE`, `Bearer VALUE`.

use memchr::memmem;

use super::assignment::{Named, judge};
use super::{Secret, is_word, run_end, value};

pub(super) fn find(text: &str, secrets: &mut Vec<Secret>) {
    for at in memmem::find_iter(text.as_bytes(), "Bearer ") {
        judge(text, at, Named::Authorization, false, secrets);
    }
    for blank in memmem::find_iter(text.as_bytes(), " -") {
        let end = run_end(text, blank + 1, is_word);
        if !text[end..].starts_with(' ') {
            continue;
        }
        let flag = &text[blank + 1..end];
        if matches!(flag, "-u" | "--user") {
            secrets.extend(login(text, blank, end + 1));
        } else if let Some(named) = flag.strip_prefix("--").and_then(Named::of)
            && !text[end + 1..].starts_with('-')
        {
            judge(text, end + 1, named, false, secrets);
        }
    }
}

/// The password of curl's `user:password`. Other programs take `user:group` there.
fn login(text: &str, flag: usize, from: usize) -> Option<Secret> {
    const MAX_COMMAND: usize = 200;
    let is_quote = |byte: u8| b"\"'`\\".contains(&byte);
    let start = run_end(text, from, is_quote);
    let end = run_end(text, start, |byte| byte.is_ascii_graphic() && !is_quote(byte));
    let (user, password) = text[start..end].split_once(':')?;
    memmem::find(&text.as_bytes()[flag.saturating_sub(MAX_COMMAND)..flag], b"curl")?;
    (!user.contains(['[', '{', '%']) && value::is_login(user, password))
        .then_some(Secret { span: end - password.len()..end, kind: "password" })
}
