//! Finds the password among the details of a connection: in a URL, or in a line of `.pgpass`.

use super::literal::escaped_run_end;
use super::{Secret, after, ends_line, is_word, run_end, value, word_start};

/// Neither a host's name nor a user's name and password is longer.
const MAX_FIELD: usize = 255;
/// A shorter random string before the host is a user's name.
const MIN_TOKEN: usize = 20;

/// The password of `scheme://user:password@host`. The user's name starts at `start`.
pub(super) fn in_url(text: &str, start: usize) -> Option<Secret> {
    let address = &text[start..escaped_run_end(text, start, is_in_address)];
    let credentials =
        address.rsplit_once('@').map(|(credentials, _host)| credentials).or_else(|| {
            // Without a number after it, the colon brings a password, whose slash was left unescaped.
            address.split_once(':').filter(|(_, port)| port.contains(char::is_alphabetic))?;
            let rest = after(text, start, MAX_FIELD);
            let path =
                &rest[..escaped_run_end(rest, 0, |byte| byte == b'/' || is_in_address(byte))];
            Some(path.split_once('@')?.0)
                .filter(|it| it.split_once(':').is_some_and(|(_, it)| value::is_password(it)))
        })?;
    login(credentials, start).or_else(|| token_as_user(credentials, start))
}

/// The token of `https://token@host`, or of `https://token:@host`.
fn token_as_user(credentials: &str, start: usize) -> Option<Secret> {
    let user = credentials.split(':').next()?;
    let is_token = user.len() >= MIN_TOKEN
        && user.bytes().all(is_word)
        && value::is_key(user)
        && value::has_random_run(user);
    is_token.then_some(Secret { span: start..start + user.len(), kind: "secret" })
}

/// The password of `user:password@tcp(host)`, as Go's MySQL driver takes it.
pub(super) fn in_go_address(text: &str, at_sign: usize) -> Option<Secret> {
    let start = word_start(text, at_sign, MAX_FIELD, is_in_address);
    login(&text[start..at_sign], start)
}

fn is_in_address(byte: u8) -> bool {
    byte.is_ascii_graphic() && !matches!(byte, b'/' | b'\\' | b'"' | b'\'' | b'`' | b',')
}

fn login(credentials: &str, start: usize) -> Option<Secret> {
    let (user, password) = credentials.split_once(':')?;
    // In `host:8080?to=a@b.example` the colon brings a port.
    let follows_port =
        password.split_once(['?', ';']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let end = start + credentials.len();
    (!user.contains(['[', '?', '{']) && !follows_port && value::is_login(user, password))
        .then_some(Secret { span: end - password.len()..end, kind: "url-password" })
}

/// The password of `host:port:database:user:password`, given the colon before the port.
pub(super) fn in_pgpass(text: &str, colon: usize) -> Option<Secret> {
    let is_in_name = |byte| is_word(byte) || b".*@".contains(&byte);
    let field_after = |colon: usize| {
        let end = run_end(text, colon + 1, is_in_name);
        text[end..].starts_with(':').then(|| (&text[colon + 1..end], end))
    };
    let is_port = |port: &str| port == "*" || port.parse::<u16>().is_ok_and(|port| port >= 1024);
    let is_name = |name: &str| name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '*');
    let (port, end) = field_after(colon).filter(|(port, _)| is_port(port))?;
    let (_, end) = field_after(end).filter(|(database, _)| is_name(database))?;
    let (user, end) = field_after(end).filter(|(user, _)| is_name(user))?;

    // A path before the number makes it a line of `grep -n`, and a colon makes it an ARN or IPv6.
    let host = word_start(text, colon, MAX_FIELD, is_in_name);
    let is_socket = matches!(&text[host..colon], "postgresql" | "tmp");
    if host == colon || !is_socket && text[..host].ends_with(['/', ':']) {
        return None;
    }
    let start = end + 1;
    let mut end = start;
    loop {
        end = run_end(text, end, |byte| byte.is_ascii_graphic() && !b":\\\"'`".contains(&byte));
        let escaped = run_end(text, end, |byte| byte == b'\\');
        if escaped == end || !text[escaped..].starts_with(':') {
            break;
        }
        end = escaped + 1;
    }
    let password = &text[start..end];
    let is_usual_port = port == "*" || port.contains("543") || port == "6432";
    let fits = ends_line(text, end) && (is_usual_port || value::is_password(password));
    ((fits || value::looks_like_password(password)) && value::is_login(user, password))
        .then_some(Secret { span: start..end, kind: "password" })
}
