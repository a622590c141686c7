//! Finds the cookies that stand for a session, and leaves those that hold a preference.

use std::ops::Range;

use super::literal::{after_quote, key_end};
use super::{Secret, after, is_word, run_end, skip_blanks, value};

/// Attributes of `Set-Cookie`, and the beginnings of analytics cookies' names.
const HARMLESS: &[&str] = &["path", "domain", "expires", "_ga", "_gid", "_fbp", "_gcl", "__utm"];
/// With one of these in its name, a cookie needn't look random.
const TELLING: &[&str] = &["sess", "sid", "auth", "token"];
/// Browsers refuse a longer cookie.
const MAX_COOKIE: usize = 4096;

/// Adds the cookies after the word "cookie", which ends at `end`, and returns how far it read.
pub(super) fn in_header(text: &str, end: usize, secrets: &mut Vec<Secret>) -> Option<usize> {
    let end = after_quote(text, end + usize::from(text[end..].starts_with('s')));
    let start = run_end(text, end, |byte| b" :=>[],{".contains(&byte));
    (start > end).then(|| in_list(text, start, secrets))
}

/// Adds the cookies of `a=1; b=2` or `"a": "1", "b": "2"`, and returns how far it read.
pub(super) fn in_list(text: &str, mut at: usize, secrets: &mut Vec<Secret>) -> usize {
    loop {
        let start = after_quote(text, at);
        let name_end = run_end(text, start, |byte| is_word(byte) || b".%[]".contains(&byte));
        let (name, sign) = (&text[start..name_end], after_quote(text, name_end));
        let from = match text.as_bytes().get(sign) {
            Some(b'=') => sign + 1,
            Some(b':') if sign > name_end => skip_blanks(text, sign + 1),
            _ => {
                // `cookie: "…"` gives a value with no name.
                secrets.extend(judge(text, "", start..key_end(text, start)));
                return name_end;
            }
        };
        let from = after_quote(text, from);
        let end = key_end(text, from);
        secrets.extend(judge(text, name, from..end));
        let rest = after(text, end, MAX_COOKIE);
        let closed = after_quote(text, end);
        at = match rest.find([';', '\n', '\\', '"', '\'', ' ']) {
            _ if closed > end && text[closed..].starts_with([',', ';']) => closed + 1,
            Some(next) if rest[next..].starts_with(';') => end + next + 1,
            _ => return end,
        };
        at = skip_blanks(text, at);
    }
}

/// The cookie in a line of curl's or a browser's cookie file, given the tab before its "secure" field.
pub(super) fn in_jar(text: &str, tab: usize) -> Option<Secret> {
    let line = after(text, tab + 1, MAX_COOKIE);
    let mut fields = line.splitn(4, '\t');
    let [_secure, expiry, name, rest] = [(); 4].map(|()| fields.next());
    expiry?.parse::<u64>().ok()?;
    let start = tab + 1 + line.len() - rest?.len();
    judge(text, name?, start..key_end(text, start))
}

fn judge(text: &str, name: &str, span: Range<usize>) -> Option<Secret> {
    let (name, cookie) = (name.to_ascii_lowercase(), &text[span.clone()]);
    let is_secret = match TELLING.iter().any(|word| name.contains(word)) {
        true => {
            cookie.len() >= 8
                && value::is_password(cookie)
                && (cookie.len() >= 20 || !value::is_wordy(cookie))
        }
        false => cookie.len() >= 16 && value::is_key(cookie) && value::has_random_run(cookie),
    };
    (is_secret && !HARMLESS.iter().any(|known| name.starts_with(known)))
        .then_some(Secret { span, kind: "cookie" })
}
