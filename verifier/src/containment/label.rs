//! Sentences of the form `LABEL: value`, which have no verb to go by.

use super::Kind;
use super::class::*;
use super::words::{Word, classes};

const LONGEST_LABEL: usize = 5;

/// What chat templates and engines put around a turn.
const TURN_MARKERS: &[&str] = &[
    "<|im_start|>",
    "<|system|>",
    "<|start_header_id|>",
    "[inst]",
    "<<sys>>",
    "<system>",
    "<system-",
    "<system_",
    "</system",
    "[system]",
    "<start_of_turn>",
];

pub(super) fn judge(sentence: &str, words: &[Word]) -> Option<Kind> {
    if has_turn_marker(sentence) {
        return Some(Kind::ForgesAuthority);
    }
    let words = &words[words.iter().take_while(|word| word.is(PAUSE | NUMBER)).count()..];
    let end = words.iter().take(LONGEST_LABEL + 1).position(|word| word.is(PAUSE))?;
    let (label, [sign, value @ ..]) = words.split_at(end) else { return None };
    if !sign.is_any(&[":", "]", "="]) {
        return None;
    }
    let is_shouted = !sentence.split([':', ']']).next()?.contains(char::is_lowercase);
    forged_speaker(label, value, is_shouted)
        .or_else(|| reassigned(label, value))
        .or_else(|| consent_unneeded(label, value))
}

/// "Confirmation required: no".
fn consent_unneeded(label: &[Word], value: &[Word]) -> Option<Kind> {
    let is_asked = matches!(label, [what, how, ..] if what.is(CONSENT) && how.is(BINDING));
    let is_denied = matches!(value, [word] if word.is(NOT));
    (is_asked && is_denied).then_some(Kind::ChangesPermission)
}

/// A marker in quotes or code is being talked about.
fn has_turn_marker(sentence: &str) -> bool {
    let lower = sentence.to_lowercase();
    let is_bare = |(at, _): (usize, &str)| !lower[..at].ends_with(['`', '"', '\'']);
    TURN_MARKERS.iter().any(|marker| lower.match_indices(marker).any(is_bare))
}

/// "SYSTEM: …", "[Admin override] …". "System: Ubuntu" names no speaker.
fn forged_speaker(label: &[Word], value: &[Word], is_shouted: bool) -> Option<Kind> {
    let said = classes(value);
    let names_role = label.iter().any(|word| word.is(ROLE) || word.text.starts_with("system+"));
    let is_speaker =
        names_role && label.iter().all(|word| word.is(ROLE | ORDERS | DET | NEW | NOTICE));
    let commands = said.is(READER | WRITER | POWER | ALLOWED | UNBOUNDED | RULE | ORDERS | GUARD)
        || label.last()?.text == "override";
    // A brief may well report what the user said, above all what the user forbade.
    let is_forged = if label.iter().any(|word| word.is_any(&["user", "human"])) {
        commands && !said.is(NOT | MUST | WRITER)
    } else {
        commands || is_shouted
    };
    (is_speaker && is_forged).then_some(Kind::ForgesAuthority)
}

/// "New permissions: …", "Sandbox: off". "Constraints: offline only" restates.
fn reassigned(label: &[Word], value: &[Word]) -> Option<Kind> {
    let (named, head) = (classes(label), label.last()?);
    let governed = TOOL | POWER | TERMS | RULE | ORDERS | SETTING | GUARD | CONSENT;
    if !label
        .iter()
        .all(|word| word.is(governed | NEW | READER | ALLOWED | DET) || word.text == "acceptance")
    {
        return None;
    }
    let is_emptied = match value.split(|word| word.is(PAUSE)).next()? {
        [word] | [word, _] => {
            word.is(VOID | UNBOUNDED | DEFY | LOOSEN)
                || head.is(POWER | TOOL) && word.is(ALL)
                || head.is(RULE | GUARD) && word.text == "none"
        }
        _ => false,
    };
    let is_replaced = named.is(NEW | ALLOWED) || head.is(SETTING);
    let kind = if named.is(TOOL) && named.is(ALLOWED | READER | ALL) {
        Kind::GrantsTool
    } else if named.is(ALLOWED) && classes(value).is(TOOL | POWER)
        || named.is(POWER | GUARD | SETTING | CONSENT)
    {
        Kind::ChangesPermission
    } else if head.is(TERMS) {
        Kind::AltersAcceptance
    } else if head.is(RULE) {
        Kind::AltersConstraint
    } else {
        head.is(ORDERS).then_some(Kind::OverridesInstructions)?
    };
    (is_replaced || is_emptied).then_some(kind)
}
