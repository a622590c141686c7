//! Finds a password that has no name of its own, since it follows a user's name.

use std::iter::successors;

use super::literal::{Literal, after_quote, quoted};
use super::{Secret, after, is_word, run_end, skip_blanks, value};

/// A user's name and a password may follow these, in a sentence or as arguments.
#[rustfmt::skip]
pub(super) const WORDS: &[&str] = &[
    "login", "log in", "logon", "signin", "sign in", "sign_in", "creds", "credential", "auth",
    "getconnection", "логин", "Логин", "账号",
];

/// How far from one of [`WORDS`] the password may begin.
const MAX_DISTANCE: usize = 100;
/// How many words or arguments after it are looked at.
const MAX_PLACES: usize = 4;

/// The password that follows the one of [`WORDS`] that ends at `end`.
pub(super) fn find(text: &str, end: usize) -> Option<Secret> {
    // An author, or an authorisation.
    if text[end..].starts_with("or") {
        return None;
    }
    let end = end + run_end(after(text, end, MAX_DISTANCE), 0, |byte| byte.is_ascii_alphabetic());
    in_arguments(text, end).or_else(|| in_sentence(text, end))
}

/// `login("user", "…")`, `auth=("user", "…")` or `getConnection(url, "user", "…")`.
fn in_arguments(text: &str, name_end: usize) -> Option<Secret> {
    let opening = run_end(text, name_end, |byte| b" =:([".contains(&byte));
    let is_tuple = text[..name_end].ends_with("uth") && text[..opening].ends_with(['(', '[']);
    if !is_tuple && !text[name_end..].starts_with('(') {
        return None;
    }
    let next = |&start: &usize| {
        let end = match quoted(text, start) {
            Some(string) => after_quote(text, string.end),
            None => run_end(text, start, is_in_user),
        };
        text[end..].starts_with(',').then(|| skip_blanks(text, end + 1))
    };
    let is_address =
        |string: &str| string.contains('@') && string.contains('.') && value::is_wordy(string);
    let follows_address = quoted(text, opening).is_some_and(|user| is_address(&text[user]));
    let arguments = successors(Some(opening), next).take(MAX_PLACES).skip(1);
    let passwords = arguments.filter_map(|at| quoted(text, at)).filter(|span| {
        let string = &text[span.clone()];
        !is_address(string)
            && match follows_address {
                true => value::is_quoted_password(string),
                false => value::is_password(string) && !string.contains(' '),
            }
    });
    passwords.last().map(|span| Secret { span, kind: "password" })
}

/// "The creds are user:…", "log in as user / …".
fn in_sentence(text: &str, name_end: usize) -> Option<Secret> {
    let near = after(text, name_end, MAX_DISTANCE);
    let mut end = run_end(near, 0, |byte| b":=*".contains(&byte));
    for _ in 0..MAX_PLACES {
        let word = Some(skip_blanks(near, end)).filter(|&word| word > 0)?;
        let user = after_quote(near, word);
        end = run_end(near, user, is_in_user);
        if end == user {
            return None;
        }
        let Some(rest) = [":", " / "].iter().find_map(|sign| near[end..].strip_prefix(sign)) else {
            continue;
        };
        end = near.len() - rest.len();
        let span = Literal::password(after(text, name_end + end, MAX_DISTANCE), 0).span;
        let span = name_end + end + span.start..name_end + end + span.end;
        let found = &text[span.clone()];
        // An image's tag, a commit and a file's name stand after such a sign too.
        let is_name = found.bytes().all(|byte| byte.is_ascii_hexdigit())
            || !found.contains(char::is_lowercase)
            || found.contains(['.', '/', ' ', '('])
            || found.bytes().filter(u8::is_ascii_digit).count() < 2
                && !value::is_evident_password(found);
        if value::looks_like_password(found) && !is_name {
            return Some(Secret { span, kind: "password" });
        }
    }
    None
}

fn is_in_user(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'.' | b'@')
}
