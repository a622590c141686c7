//! Finds the value that belongs to a telling name: after a sign, in a sentence, or in the next field.

use std::ops::Range;

use super::literal::{Literal, after_quote, after_string_prefix, next_in_list};
use super::name::{Name, Named, Word};
use super::{
    Secret, after, before, ends_line, is_word, next_line, run_end, run_start, skip_blanks, value,
    word_start,
};

/// How far from its name a value may stand, in a sentence or in a neighbouring field.
const MAX_DISTANCE: usize = 160;
/// How many words may qualify a name: "the password for the staging database is".
const MAX_QUALIFYING_WORDS: usize = 7;
/// A key that only follows its name, with no sign, is at least this long.
const MIN_LOOSE_KEY: usize = 20;

const STRING_TYPES: &[&str] =
    &[": &str", ": &'static str", ": string", ": String", ": str", " string", "[]"];
/// "Is", and the like, in the languages whose word for password is known.
#[rustfmt::skip]
const COPULAS: &[&str] = &[
    "is", "was", "to", "be", "now", "BY", "ist", "lautet", "est", "es", "é", "è", "är", "er", "jest", "je",
    "là", "adalah", "это", "-", "–", "—", "->", "→", "-String",
];
const UNSPACED_COPULAS: &[&str] =
    &["是", "为", "為", "改为", "改成", "设为", "は", "が", "를", "는", "은", "คือ"];
/// These begin the words that say whose password it is.
#[rustfmt::skip]
const PREPOSITIONS: &[&str] = &[
    "for", "of", "on", "is", "has", "für", "de", "du", "del", "do", "da", "para", "pour", "voor", "от", "для", "к",
];

/// How a value is tied to its name, which decides how much must show in the value itself.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// Nothing else can stand there: `.netrc`, SQL.
    Certain,
    /// `NAME=value`, where an unquoted value is no code.
    Variable,
    /// `name: value` or `name = value`, where it may be.
    Sign,
    /// "The password is value", `--password value`.
    Stated,
    /// The value merely comes next, or soon after.
    Loose,
    /// It is among the words that say whose password it is.
    Near,
}

/// Adds the value of `name` if it is a secret, and returns how far it read.
pub(super) fn find(text: &str, name: &Name, secrets: &mut Vec<Secret>) -> Option<usize> {
    let mut judge = |(start, link)| {
        let literal = match name.named {
            Named::Password => Literal::password(text, start),
            Named::ChosenKey | Named::Key | Named::Authorization => Literal::key(text, start),
        };
        let end = literal.span.end;
        if is_secret(text, &literal, name, link) && !name.is_harmless(text) {
            secrets.push(Secret { span: literal.span, kind: name.named.kind() });
        }
        end
    };
    let end = after_markup(text, name.span.end);
    if let Some(value) = after_sign(text, name, end).or_else(|| in_next_field(text, name)) {
        return Some(judge(value));
    }
    let in_code = in_call(text, name, end).map(|start| (start, Link::Loose));
    in_code.into_iter().chain(in_sentence(text, name, end)).map(judge).max()
}

fn is_secret(text: &str, literal: &Literal, name: &Name, link: Link) -> bool {
    let value = &text[literal.span.clone()];
    if value.len() < 4 {
        return false;
    }
    // In `"password=" + typed + "&next"`, the quotes are those of the neighbours.
    let is_joined = ['+', '.', ',']
        .iter()
        .any(|&sign| value.starts_with(sign) && value.trim_end().ends_with(sign));
    let may_be_words = || !name.is_about_a_secret(text);
    let fits = match (name.named, link) {
        (Named::Password, Link::Near) => value::is_evident_password(value) && !value.contains(' '),
        (_, Link::Near) => false,
        (Named::Password, Link::Certain) => value::is_login("", value),
        (Named::Password, Link::Loose) => value::looks_like_password(value) && !value.contains(' '),
        (Named::Password, _) if value.contains(' ') => value::is_quoted_password(value),
        (Named::Password, Link::Variable) => {
            value::is_password(value) || value::is_plain_password(value) && may_be_words()
        }
        (Named::Password, _) if literal.is_quoted && may_be_words() => {
            value::is_quoted_password(value)
        }
        (Named::Password, _) => value::is_password(value),
        (Named::ChosenKey | Named::Key, Link::Loose) => {
            value.len() >= MIN_LOOSE_KEY && value::is_key(value) && value::has_random_run(value)
        }
        (Named::ChosenKey, _)
            if link == Link::Variable || link == Link::Sign && literal.is_quoted =>
        {
            let is_one_word = link == Link::Variable
                && value.len() >= 8
                && value.bytes().all(|byte| byte.is_ascii_lowercase());
            let is_chosen =
                value::is_chosen_key(value) || is_one_word && value::is_plain_password(value);
            value::is_key(value) || is_chosen && may_be_words()
        }
        _ => value::is_key(value),
    };
    fits && !is_joined && (literal.is_quoted || !is_code(value, &text[literal.span.end..], link))
}

/// Whether an unquoted value is a call, an index, a generic type, a field or a variable.
fn is_code(value: &str, rest: &str, link: Link) -> bool {
    let has_dollar = value.starts_with('$');
    let value = value.trim_start_matches(['&', '*', '!', '$', '@', '(', '[', '{']);
    let path_end = run_end(value, 0, |byte| is_word(byte) || b".:?!>".contains(&byte));
    let (path, tail) = value.split_at(path_end);
    let has_digit = path.contains(|c: char| c.is_ascii_digit());
    let next = if tail.is_empty() { rest } else { tail };
    if next.starts_with(['(', '[', '<', '{']) && !next.starts_with("</") {
        let is_closed = tail.len() <= 1 || tail.ends_with([')', ']', '>', '}']);
        return match link {
            Link::Variable | Link::Certain => !has_digit && value::is_wordy(value),
            _ => value::is_wordy(value) || is_closed && !value::has_random_run(tail),
        };
    }
    if matches!(link, Link::Variable | Link::Certain)
        || !tail.is_empty() && !tail.starts_with([',', ';', '+', ')', ']', '*'])
        || has_digit && value::has_random_run(path)
    {
        return false;
    }
    let lower = path.to_ascii_lowercase();
    let is_field = path.contains(['.', ':', '>'])
        && path.split(['.', ':', '>']).all(|part| !part.starts_with(|c: char| c.is_ascii_digit()));
    let is_one_case = !path.starts_with(char::is_uppercase) || !path.contains(char::is_lowercase);
    let names_content = ["pass", "pwd", "hash", "str"].iter().any(|word| lower.contains(word))
        && !path.ends_with('!');
    let ends_expression =
        link == Link::Sign && next.starts_with([';', ')']) && !starts_with_field(next);
    let is_type = link == Link::Sign && next.starts_with(" = ");
    // Unless code goes on after it, a year at the end or a `$` for an S makes it a person's choice.
    let is_chosen = (has_dollar || path.bytes().rev().take_while(u8::is_ascii_digit).count() >= 2)
        && !next.starts_with([',', ';', ')']);
    is_field
        || is_type
        || value::is_wordy(path)
            && is_one_case
            && !is_chosen
            && (path.contains('_') || names_content || ends_expression)
}

/// Whether a connection string goes on here.
fn starts_with_field(rest: &str) -> bool {
    rest.strip_prefix(';').is_some_and(|field| field.starts_with(char::is_uppercase))
}

/// The place after the quotes, brackets, emphasis or type that close a name.
fn after_markup(text: &str, name_end: usize) -> usize {
    let end = run_end(text, after_quote(text, name_end), |byte| b"]*`".contains(&byte));
    let typed = STRING_TYPES.iter().find_map(|annotation| text[end..].strip_prefix(annotation));
    typed.filter(|rest| rest.starts_with(" =")).map_or(end, |rest| text.len() - rest.len())
}

/// The value after `=`, `:`, `:=`, `=>`, a tag or a table's bar. A comparison or a path has none.
fn after_sign(text: &str, name: &Name, end: usize) -> Option<(usize, Link)> {
    let sign = skip_blanks(text, end);
    let rest = &text[sign..];
    let lead = before(text, name.span.start, 2);
    let length = match rest.as_bytes() {
        [b'=', b'=', ..] | [b':', b':', ..] | [b'|', b'|', ..] => return None,
        [b':', b'*', b'*', b' ', ..] => 3,
        [b':', b'=' | b'-', ..] | [b'=', b'>', ..] | [b'?', b'=', ..] => 2,
        [b'=' | b':', ..] => 1,
        [b'>', ..]
            if sign == end
                && (end > name.span.end
                    || opens_element(text, name)
                    || text[name.span.start..].starts_with('<')) =>
        {
            1
        }
        [b'|', ..] if lead == "| " => 1,
        _ => rest.chars().next().filter(|sign| matches!(sign, '：' | '＝'))?.len_utf8(),
    };
    let start = skip_blanks(text, sign + length);
    if let Some(below) = on_next_line(text, start) {
        return Some((below, Link::Sign));
    }
    let is_last = || {
        let word = after(text, start, MAX_DISTANCE);
        let end = run_end(word, 0, is_word);
        end > 0 && (end == word.len() || next_line(word, end).is_some())
    };
    let is_variable = match &text[end..start] {
        "=" if text[name.span.clone()].starts_with("--") => true,
        "=" if !name.is_capitals => starts_line(text, name) && is_last(),
        "=" | ":-" => name.is_capitals,
        // An environment, as YAML gives it.
        ": " => name.is_capitals && text[name.span.clone()].contains('_') && is_last(),
        _ => false,
    };
    Some((after_string_prefix(text, start), if is_variable { Link::Variable } else { Link::Sign }))
}

/// Whether a line begins with the name, as in a file of settings. An argument would be indented.
fn starts_line(text: &str, name: &Name) -> bool {
    let path =
        word_start(text, name.span.start, MAX_DISTANCE, |byte| is_word(byte) || byte == b'.');
    path == 0 || text[..path].ends_with(['\n', '→', '\t']) || text[..path].ends_with("\\n")
}

/// Whether the name is that of `<name>`, but not of the generic type `Vec<Token>`.
fn opens_element(text: &str, name: &Name) -> bool {
    text[..name.span.start]
        .strip_suffix('<')
        .is_some_and(|rest| rest.ends_with("\\n") || !rest.ends_with(char::is_alphanumeric))
}

/// A value that has the next line to itself, as after YAML's `|` or `>-`.
fn on_next_line(text: &str, from: usize) -> Option<usize> {
    let line = next_line(text, run_end(text, from, |byte| b"|>+-".contains(&byte)))?;
    // A diff or a file viewer puts a sign or the line's number first.
    let margin =
        run_end(text, skip_blanks(text, line), |byte| byte.is_ascii_digit() || byte == b'+');
    let rest = text[margin..].strip_prefix(['\t', '→', ' ']).filter(|_| !ends_line(text, margin));
    let start = skip_blanks(text, rest.map_or(line, |rest| text.len() - rest.len()));
    let word = after(text, start, 4 * MAX_DISTANCE);
    let end = run_end(word, 0, |byte| byte.is_ascii_graphic() && byte != b'\\');
    let is_alone = ends_line(word, end)
        && !word[..end].ends_with(':')
        && !word[..end].trim_end_matches('=').contains('=');
    is_alone.then_some(start)
}

/// The value in `name: DB_PASSWORD, value: …`, where the name is itself a field's value.
fn in_next_field(text: &str, name: &Name) -> Option<(usize, Link)> {
    let path = run_start(text, name.span.start, MAX_DISTANCE, |byte| {
        is_word(byte) || b"./".contains(&byte)
    });
    let label_end = run_start(text, path, 16, |byte| b" :=\"'\\>".contains(&byte));
    let is_labelled = ["name", "key", "variable"]
        .iter()
        .any(|known| before(text, label_end, known.len()).eq_ignore_ascii_case(known));
    if !is_labelled || text[label_end..path].trim().is_empty() {
        return None;
    }
    let field = field_after(text, name.span.end).or_else(|| field_before(text, label_end))?;
    let end = after_quote(text, field.end);
    after_sign(text, &Name { span: field, ..*name }, end)
}

/// The name of the value's field, if it comes before the next entry begins.
fn field_after(text: &str, from: usize) -> Option<Range<usize>> {
    let near = after(text, from, MAX_DISTANCE).to_ascii_lowercase();
    let first =
        |words: &[&str]| words.iter().filter_map(|word| Some((near.find(word)?, word.len()))).min();
    let (field, length) = first(&["value", "default", "<string"])?;
    let next_entry = first(&["}", "/>", "- ", "name:", "name=", "name\":", "<key"]);
    next_entry.is_none_or(|(at, _)| field < at).then_some(from + field..from + field + length)
}

/// The same where the entry begins with its value.
fn field_before(text: &str, end: usize) -> Option<Range<usize>> {
    let near = before(text, end, MAX_DISTANCE).to_ascii_lowercase();
    let entry = near.rfind(['{', '<']).max(near.rfind("- "))?;
    let field = end - near.len() + entry + near[entry..].find("value")?;
    Some(field..field + "value".len())
}

/// The string in `setPassword("…")`, `getenv("PASSWORD", "…")` or `env.PASSWORD || "…"`.
fn in_call(text: &str, name: &Name, end: usize) -> Option<usize> {
    let opening = run_start(text, name.span.start, 16, |byte| b"\"'\\#. ".contains(&byte));
    let is_first_argument = end > name.span.end && text[..opening].ends_with('(');
    if is_first_argument || text[name.span.clone()].starts_with("--") {
        return next_in_list(text, name.span.end).or_else(|| after_operator(text, end));
    }
    after_operator(text, end)
}

fn after_operator(text: &str, end: usize) -> Option<usize> {
    let rest = text[end..].strip_prefix(')').unwrap_or(&text[end..]);
    let value = ["(", " || ", " ?? ", " or "].iter().find_map(|joint| rest.strip_prefix(joint))?;
    let start = skip_blanks(text, text.len() - value.len());
    (after_quote(text, start) > start).then_some(start)
}

/// The words after the name that may be its value: the next, and any after "is" or a colon.
fn in_sentence(text: &str, name: &Name, end: usize) -> Vec<(usize, Link)> {
    if name.word.is_unspaced() {
        let copula = UNSPACED_COPULAS.iter().find(|copula| text[end..].starts_with(**copula));
        let rest = text[end + copula.map_or(0, |copula| copula.len())..]
            .trim_start_matches([' ', ':', '：']);
        return vec![(
            text.len() - rest.len(),
            if copula.is_some() { Link::Stated } else { Link::Loose },
        )];
    }
    let mut start = skip_blanks(text, end);
    let spelled = &text[name.span.clone()];
    let is_flag = spelled.starts_with('-');
    let is_common_word = matches!(spelled, "pass" | "Pass" | "auth" | "Auth");
    if start == end || is_common_word || text[start..].starts_with("--") {
        return Vec::new();
    }
    let is_quoted = after_quote(text, start) > start;
    let is_sql = is_quoted
        && (name.word == Word::Keyword && spelled != "identified by" || spelled == "PASSWORD");
    let link = match () {
        () if is_sql || is_in_netrc(text, name) => Link::Certain,
        () if is_flag
            || name.named == Named::Authorization && spelled.eq_ignore_ascii_case("bearer") =>
        {
            Link::Stated
        }
        () => Link::Loose,
    };
    let mut values = vec![(start, link)];
    let mut is_direct = true;
    for place in 0..MAX_QUALIFYING_WORDS {
        let word =
            after(text, start, MAX_DISTANCE).split([' ', '\n', '\\']).next().unwrap_or_default();
        let next = skip_blanks(text, start + word.len());
        let is_copula = COPULAS.contains(&word.trim_end_matches(':'));
        let is_lost = place == 0 && !is_copula && !PREPOSITIONS.contains(&word);
        if is_lost || next == start + word.len() || word.ends_with(['.', ',', ';']) {
            break;
        }
        is_direct &= is_copula;
        let is_new_value = || {
            ["chang", "set", "updat"]
                .iter()
                .any(|verb| before(text, name.span.start, 40).to_ascii_lowercase().contains(verb))
        };
        if is_copula && (word != "to" || is_new_value()) || word.ends_with(':') {
            let is_stated = is_direct && word != "to";
            values.push((next, if is_stated { Link::Stated } else { Link::Loose }));
        } else if place > 0 {
            // Russian has no "is": "пароль от базы …".
            let is_last = || {
                after(text, next, MAX_DISTANCE)
                    .split([',', '\n'])
                    .next()
                    .is_some_and(|rest| !rest.trim_end().contains(' '))
            };
            let is_stated = text[end..].starts_with(" от ") && is_last();
            values.push((next, if is_stated { Link::Loose } else { Link::Near }));
        }
        start = next;
    }
    values
}

/// Whether `machine HOST login USER`, or its like, comes before the name.
fn is_in_netrc(text: &str, name: &Name) -> bool {
    if &text[name.span.clone()] != "password" {
        return false;
    }
    let lead = before(text, name.span.start, MAX_DISTANCE);
    let mut words =
        lead.rsplit([' ', '\t', '\r', '\n', '\\', '"']).filter(|word| !matches!(*word, "" | "n"));
    let mut next = || words.next().unwrap_or_default();
    match [next(), next(), next(), next()] {
        [_, "login", "default", _] => true,
        [_, "login", _, machine] => machine.ends_with("machine"),
        [host, "machine", ..] => host.contains('.'),
        _ => false,
    }
}
