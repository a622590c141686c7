//! Finds the passwords that programs take in their own ways: `mysql -pVALUE`, `curl -u user:VALUE`.
//!
//! A flag that says what it takes, such as `--password`, is a name like any other.

use std::iter::successors;
use std::ops::Range;

use Takes::{Attached, Cookies, Flag, Last, Login, Maybe};

use super::literal::{Literal, after_quote, quoted};
use super::{Secret, before, cookie, is_word, next_line, run_end, skip_blanks, value, word_start};

/// A command is read this far.
const MAX_COMMAND: usize = 2000;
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

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program(&["mysql ", "mysqldump ", "mysqladmin ", "mysqlimport ", "mysqlcheck ", "mysqlsh ", "mariadb ",
              "mariadb-dump ", "mariadb-admin ", "7z ", "7za ", "rar ", "unrar "], &[Attached("-p")]),
    program(&["sshpass ", "mongo ", "mongosh ", "mongodump ", "mongorestore ", "mongoexport ", "mongoimport ",
              "cqlsh ", "cypher-shell ", "twine ", "login ", "rabbitmqadmin ", "xfreerdp "], &[Flag("-p")]),
    program(&["sqlcmd ", "bcp ", "tsql ", "ipmitool ", "mosquitto_pub ", "mosquitto_sub ", "zip ", "unzip "], &[Flag("-P")]),
    program(&["redis-cli ", "valkey-cli ", "keydb-cli ", "redis-benchmark "], &[Flag("-a")]),
    program(&["ldapsearch ", "ldapadd ", "ldapmodify ", "ldapdelete ", "ldapwhoami ", "ldappasswd ",
              "add-generic-password ", "add-internet-password "], &[Flag("-w")]),
    program(&["ssh-keygen "], &[Flag("-N"), Flag("-P")]),
    program(&["openssl "], &[Flag("pass:"), Flag("-k")]),
    program(&["secret set "], &[Flag("--body"), Flag("-b")]),
    program(&["curl ", "curl.exe "], &[Login("-u", ':'), Login("-su", ':'), Login("--user", ':'), Login("-U", ':'),
                                       Login("--proxy-user", ':'), Cookies("-b")]),
    program(&["http ", "https ", "xh "], &[Login("-a", ':'), Login("--auth", ':')]),
    program(&["etcdctl "], &[Login("--user", ':')]),
    program(&["lftp "], &[Login("-u", ',')]),
    program(&["smbclient ", "rpcclient "], &[Login("-U", '%'), Login("--user", '%')]),
    program(&["sqlplus ", "expdp ", "impdp "], &[Login("", '/')]),
    program(&["htpasswd "], &[Last("-b"), Last("-bc"), Last("-cb"), Last("-nb"), Last("-Bbn"), Last("-nbB"), Last("-bB")]),
    program(&["rabbitmqctl "], &[Last("add_user"), Last("change_password")]),
    // Any program that is given a user's name.
    program(&["-u ", "-U ", "--user ", "--username "], &[Maybe("-p"), Maybe("-P")]),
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
    // Stopping at its next use keeps the cost linear. `ssh` and its kin have a `-p` of their own.
    let stops = [&text[name.clone()], "ssh ", "scp ", "rsync "];
    let arguments = || {
        arguments(text, name.end)
            .take_while(|&at| !stops.iter().any(|stop| text[at..].starts_with(stop)))
    };
    for at in arguments() {
        for &takes in program.takes {
            let (Attached(flag)
            | Flag(flag)
            | Maybe(flag)
            | Login(flag, _)
            | Cookies(flag)
            | Last(flag)) = takes;
            let Some(start) = value_start(text, at, flag) else { continue };
            let is_attached = start == at + flag.len();
            let found = match takes {
                Attached(_) if is_attached => password(text, start),
                Flag(_) => password(text, start),
                Maybe(_) if !is_attached => password(text, start).filter(|secret| {
                    let found = &text[secret.span.clone()];
                    value::looks_like_password(found) && found.contains(char::is_uppercase)
                }),
                Login(_, sign) => login(text, start, sign),
                Last(_) if !is_attached => arguments()
                    .skip_while(|&at| at <= start)
                    .last()
                    .and_then(|last| password(text, last)),
                Cookies(_) => {
                    cookie::in_list(text, start, secrets);
                    None
                }
                Attached(_) | Maybe(_) | Last(_) => None,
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
    let echo = feeder.rfind("echo ").max(feeder.rfind("printf "))?;
    let last = arguments(text, at - line.len() + echo).skip(1).last()?;
    if text[at..].starts_with("chpasswd") { login(text, last, ':') } else { password(text, last) }
}

/// Where each word starts, from the one at `from` to the end of the command.
fn arguments(text: &str, from: usize) -> impl Iterator<Item = usize> {
    let next = move |&start: &usize| {
        let mut at = start;
        loop {
            at = run_end(text, at, |byte| !b" \t\r\n|;`\"'\\".contains(&byte));
            match quoted(text, at).filter(|_| !text[at..].starts_with('`')) {
                Some(inner) => at = after_quote(text, inner.end),
                None => break,
            }
        }
        let mut next = skip_blanks(text, at);
        let continued = run_end(text, next, |byte| byte == b'\\');
        let line = next_line(text, continued)
            .or_else(|| next_line(text, next).filter(|_| continued - next >= 3));
        if let Some(line) = line.filter(|_| continued > next) {
            next = skip_blanks(text, line);
        }
        (next > at).then_some(next)
    };
    let is_argument = move |&at: &usize| {
        at < text.len().min(from + MAX_COMMAND)
            && !text[at..].starts_with(['|', ';', '&', '>', '#', '\r', '\n'])
    };
    successors(Some(skip_blanks(text, from)), next).take_while(is_argument)
}

/// Where the value starts, if the argument at `at` is this flag.
fn value_start(text: &str, at: usize, flag: &str) -> Option<usize> {
    let rest = text[at..].strip_prefix(flag)?;
    let end = at + flag.len();
    match rest.as_bytes().first()? {
        b'=' => Some(end + 1),
        b' ' => Some(skip_blanks(text, end)).filter(|&start| !text[start..].starts_with('-')),
        _ => (!flag.starts_with("--")).then_some(end),
    }
}

fn password(text: &str, start: usize) -> Option<Secret> {
    let Literal { span, is_quoted } = Literal::password(text, start);
    let found = &text[span.clone()];
    let is_port = found.split([':', '.', '/']).all(|part| part.parse::<u16>().is_ok());
    // A short plain word is prose about the flag, or the rest of a longer flag such as `-print`.
    let is_word =
        !is_quoted && found.len() < 8 && found.bytes().all(|byte| byte.is_ascii_lowercase());
    (!is_port && !is_word && value::is_login("", found))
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
