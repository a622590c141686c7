//! Finds the passwords that programs take in their own ways: `mysql -pVALUE`, `curl -u user:VALUE`.
//!
//! A flag that says what it takes, such as `--password`, is a name like any other.

use std::iter::successors;
use std::ops::Range;

use Takes::{Anywhere, Attached, Cookies, Flag, Last, Login, Maybe};

use super::literal::{Literal, after_quote, next_in_list, quoted};
use super::{Secret, before, cookie, is_word, next_line, run_end, skip_blanks, value, word_start};

/// A command is read this far.
const MAX_COMMAND: usize = 2000;
/// Short flags that are written as one word are no longer than this.
const MAX_CLUSTER: usize = 7;
/// How far before the program that reads a password its `echo` may stand.
const MAX_PIPE: usize = 200;

/// How a program takes a password.
#[derive(Clone, Copy)]
enum Takes {
    /// Joined to this flag. After a space comes something else.
    Attached(&'static str),
    /// After this flag.
    Flag(&'static str),
    /// After this flag, though other things go there too.
    Maybe(&'static str),
    /// After this flag, a user's name and this sign.
    Login(&'static str, char),
    Cookies(&'static str),
    /// As any argument.
    Anywhere,
    /// As the last argument, if this one is given.
    Last(&'static str),
}

/// Programs, or subcommands, that take a password in the same way.
pub(super) struct Program {
    pub(super) names: &'static [&'static str],
    takes: &'static [Takes],
}

const fn program(names: &'static [&'static str], takes: &'static [Takes]) -> Program {
    Program { names, takes }
}

/// A cue has three bytes at least, so a shorter name includes the space after it.
#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program(&["mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlsh", "mariadb",
              "mariadb-dump", "mariadb-admin", "7z ", "7za", "rar", "unrar"], &[Attached("-p")]),
    program(&["sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport",
              "cqlsh", "cypher-shell", "twine", "login", "rabbitmqadmin", "useradd", "usermod"], &[Flag("-p")]),
    program(&["sqlcmd", "bcp", "tsql", "ipmitool", "mosquitto_pub", "mosquitto_sub", "zip", "unzip"], &[Flag("-P")]),
    program(&["redis-cli", "valkey-cli", "keydb-cli", "redis-benchmark"], &[Flag("-a")]),
    program(&["ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami", "ldappasswd",
              "add-generic-password", "add-internet-password"], &[Flag("-w")]),
    program(&["xfreerdp"], &[Flag("/p:")]),
    program(&["snmpwalk", "snmpget"], &[Flag("-A"), Flag("-X")]),
    program(&["vault login", "net use", "net user"], &[Anywhere]),
    program(&["ssh-keygen"], &[Flag("-N"), Flag("-P")]),
    program(&["openssl"], &[Flag("pass:"), Flag("-k")]),
    program(&["secret set"], &[Flag("--body"), Flag("-b")]),
    program(&["curl", "curl.exe"], &[Login("-u", ':'), Login("--user", ':'), Login("-U", ':'),
                                       Login("--proxy-user", ':'), Cookies("-b")]),
    program(&["http", "https", "xh "], &[Login("-a", ':'), Login("--auth", ':')]),
    program(&["etcdctl"], &[Login("--user", ':')]),
    program(&["lftp"], &[Login("-u", ',')]),
    program(&["smbclient", "rpcclient"], &[Login("-U", '%'), Login("--user", '%')]),
    program(&["sqlplus", "expdp", "impdp"], &[Login("", '/')]),
    program(&["htpasswd"], &[Last("-b"), Last("-bc"), Last("-Bbn"), Last("-nbB"), Last("-bB")]),
    program(&["rabbitmqctl"], &[Last("add_user"), Last("change_password")]),
    // Any program that is given a user's name.
    program(&["-u ", "-U ", "--user", "--username"], &[Maybe("-p"), Maybe("-P")]),
];

/// A command with one of these reads a password on stdin.
pub(super) const READS_PASSWORD: &[&str] =
    &["--password-stdin", "--with-token", "sudo -S", "chpasswd", "passwd --stdin", "secret put "];

/// Adds the passwords among the arguments of the program whose name stands at `name`.
pub(super) fn in_arguments(
    text: &str,
    program: &Program,
    name: Range<usize>,
    secrets: &mut Vec<Secret>,
) {
    let lead = &text[..name.start];
    let is_whole =
        word_start(text, name.start, 2, |byte| is_word(byte) || byte == b'.') == name.start;
    if !is_whole || lead.ends_with('/') && !lead.ends_with("bin/") && !lead.ends_with("./") {
        return;
    }
    let own = text[name.clone()].trim_end();
    // Stopping at its next use keeps the cost linear. `ssh` and its kin have a `-p` of their own.
    let is_stop = |at: usize| {
        let at = after_quote(text, at);
        [own, "ssh", "scp", "rsync"].iter().any(|stop| {
            text[at..].starts_with(stop) && next_argument(text, at + stop.len()).is_some()
        })
    };
    let arguments = || arguments(text, name.start + own.len()).take_while(|&at| !is_stop(at));
    for at in arguments() {
        let value_of = |flag| value_start(text, after_quote(text, at), flag);
        for &takes in program.takes {
            let found = match takes {
                Attached(flag) => {
                    value_of(flag).filter(|it| it.is_joined).and_then(|it| password(text, it.start))
                }
                Flag(flag) => value_of(flag).and_then(|it| password(text, it.start)),
                Maybe(flag) => value_of(flag)
                    .filter(|it| !it.is_joined)
                    .and_then(|it| evident_password(text, it.start)),
                Anywhere => evident_password(text, at),
                Login(flag, sign) => value_of(flag).and_then(|it| login(text, it.start, sign)),
                Last(flag) => value_of(flag)
                    .filter(|it| !it.is_joined)
                    .and_then(|it| arguments().skip_while(|&at| at <= it.start).last())
                    .and_then(|last| password(text, last)),
                Cookies(flag) => {
                    if let Some(value) = value_of(flag) {
                        cookie::in_list(text, value.start, secrets);
                    }
                    None
                }
            };
            secrets.extend(found);
        }
    }
}

/// The password that `echo` pipes to the command that has one of [`READS_PASSWORD`] at `at`.
pub(super) fn piped_to(text: &str, at: usize) -> Option<Secret> {
    let lead = before(text, at, MAX_PIPE);
    let line = lead.rsplit('\n').next()?;
    let (feeder, _) = line.rsplit_once('|')?;
    let ends = ["echo", "printf"].map(|name| Some(feeder.rfind(name)? + name.len()));
    let last = arguments(text, at - line.len() + ends.into_iter().max()??).last()?;
    if text[at..].starts_with("chpasswd") { login(text, last, ':') } else { password(text, last) }
}

/// Where each argument starts, of the program whose name ends at `from`.
fn arguments(text: &str, from: usize) -> impl Iterator<Item = usize> {
    let next = move |&start: &usize| {
        let mut at = start;
        loop {
            at = run_end(text, at, |byte| !b" \t\r\n|;`\"'\\".contains(&byte));
            let backslashes = run_end(text, at, |byte| byte == b'\\');
            let is_in_path = text[backslashes..]
                .starts_with(|c: char| c.is_alphanumeric() && !"nrt".contains(c));
            if backslashes > at && is_in_path {
                at = backslashes;
                continue;
            }
            let Some(inner) = quoted(text, at).filter(|_| !text[at..].starts_with('`')) else {
                return next_argument(text, at);
            };
            if let Some(next) = next_in_list(text, inner.end) {
                return Some(next);
            }
            at = after_quote(text, inner.end);
        }
    };
    let is_argument = move |&at: &usize| {
        at < text.len().min(from + MAX_COMMAND)
            && !text[at..].starts_with(['|', ';', '&', '>', '#', '\r', '\n'])
    };
    successors(next_argument(text, from), next).take_while(is_argument)
}

/// Where the argument starts that follows the one that ends at `end`, on a line or in a list.
fn next_argument(text: &str, end: usize) -> Option<usize> {
    let next = skip_blanks(text, end);
    // A backslash continues the line. In JSON it is doubled, and the line break is one more.
    let backslashes = run_end(text, next, |byte| byte == b'\\') - next;
    let continued = match backslashes {
        0 => None,
        1 | 2 => next_line(text, next + backslashes),
        _ => next_line(text, next),
    };
    let next = continued.map_or(next, |line| skip_blanks(text, line));
    if next > end { Some(next) } else { next_in_list(text, end) }
}

/// Where a flag's value starts.
struct Value {
    start: usize,
    is_joined: bool,
}

/// The value of the argument at `at`, if that is this flag.
fn value_start(text: &str, at: usize, flag: &str) -> Option<Value> {
    let is_short = flag.len() == 2 && text[at..].starts_with('-');
    let cluster_end = run_end(text, at + 1, |byte| byte.is_ascii_alphabetic());
    let end = match text[at..].starts_with(flag) {
        true => at + flag.len(),
        // In `curl -sSu user:password`, the last flag takes the value.
        false => Some(cluster_end).filter(|&end| {
            is_short
                && end <= at + MAX_CLUSTER
                && text[..end].ends_with(&flag[1..])
                && text[end..].starts_with(' ')
        })?,
    };
    match next_argument(text, end) {
        Some(start) => {
            (!text[start..].starts_with('-')).then_some(Value { start, is_joined: false })
        }
        None if text[end..].starts_with('=') => Some(Value { start: end + 1, is_joined: false }),
        None => (!flag.starts_with("--")).then_some(Value { start: end, is_joined: true }),
    }
}

/// A password where other things may stand too, so that it must look like one.
fn evident_password(text: &str, start: usize) -> Option<Secret> {
    password(text, start).filter(|secret| {
        let found = &text[secret.span.clone()];
        value::looks_like_password(found) && found.contains(char::is_uppercase)
    })
}

fn password(text: &str, start: usize) -> Option<Secret> {
    let Literal { span, is_quoted } = Literal::password(text, start);
    let found = &text[span.clone()];
    let is_port = found.split([':', '.', '/']).all(|part| part.parse::<u16>().is_ok());
    // A short plain word is prose about the flag, or the rest of a longer flag such as `-print`.
    let is_word =
        !is_quoted && found.len() < 8 && found.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_file = !is_quoted
        && found
            .rsplit_once('.')
            .is_some_and(|(_, ending)| ending.bytes().all(|byte| byte.is_ascii_lowercase()))
        && value::is_wordy(found);
    (!is_port && !is_word && !is_file && value::is_login("", found))
        .then_some(Secret { span, kind: "password" })
}

/// The password of `user:password`, where `sign` stands for the colon.
fn login(text: &str, start: usize, sign: char) -> Option<Secret> {
    let user_start = after_quote(text, start);
    let user_end = run_end(text, user_start, |byte| is_word(byte) || b".@${}\\".contains(&byte));
    let from = text[user_end..].starts_with(sign).then_some(user_end + 1)?;
    let span = match quoted(text, start) {
        Some(whole) => from..whole.end.max(from),
        None => Literal::password(text, from).span,
    };
    let mut found = &text[span.clone()];
    if sign == '/' {
        // Oracle's `user/password@database`.
        found = found.rsplit_once('@').map_or(found, |(password, _)| password);
    }
    value::is_login(&text[user_start..user_end], found)
        .then_some(Secret { span: span.start..span.start + found.len(), kind: "password" })
}
