//! Finds the password in `scheme://user:password@host`.

use super::{Secret, run_end, value};

pub(super) fn find(text: &str, secrets: &mut Vec<Secret>) {
    for slashes in places_of!("://", text) {
        let start = slashes + "://".len();
        let end = run_end(text, start, |byte| {
            byte.is_ascii_graphic() && !matches!(byte, b'/' | b'\\' | b'"' | b'\'' | b'`' | b',')
        });
        if let Some((credentials, _host)) = text[start..end].rsplit_once('@')
            && let Some((user, password)) = credentials.split_once(':')
            && !user.contains(['[', '?', '{'])
            && !follows_port(password)
            && value::is_login(user, password)
        {
            let end = start + credentials.len();
            secrets.push(Secret { span: end - password.len()..end, kind: "url-password" });
        }
    }
}

/// In `host:8080?to=a@b.example` the colon brings a port.
fn follows_port(password: &str) -> bool {
    password.split_once(['?', ';']).is_some_and(|(port, _)| port.parse::<u16>().is_ok())
}
