//! Whether the user's words lean on the question before them.

use super::likeness::plain;

/// How much of a reply is its opening.
const OPENING_BYTES: usize = 40;
/// A longer message does more than urge, whatever it holds.
const URGING_CHARS: usize = 80;

/// Words with which a reply takes up a question without repeating any of it.
#[rustfmt::skip]
const ANSWER_OPENINGS: &[&str] = &[
    "yes", "yeah", "yep", "yup", "no", "nope", "nah", "ok", "okay", "sure", "both", "neither", "either",
    "option", "go with", "let s", "lets", "i think", "i d", "i prefer", "i don t", "not sure", "it s",
    "it is", "the first", "the second", "the former", "the latter", "just", "use", "ja", "nein", "oui",
    "non", "sí", "si", "sim", "não", "да", "нет", "はい", "いいえ", "是", "是的", "好", "好的", "不", "네", "아니요",
    "可以", "对", "對", "行", "要", "不用", "不要", "うん", "お願いします", "응", "예", "좋아", "sì", "vale", "dale",
    "pode", "давай", "ок", "так", "tak", "nie", "nee", "evet", "hayır", "tamam", "please do", "do it", "go ahead",
    "sounds good", "agreed", "correct",
];
/// Whole replies that tell the assistant to keep working, and answer nothing.
#[rustfmt::skip]
const URGINGS: &[&str] = &[
    "continue", "carry on", "go on", "keep going", "resume", "weiter", "continuer", "continúa", "continua",
    "продолжай", "继续", "繼續", "続けて", "계속",
];

/// Openings that take up a question and leave it unanswered.
#[rustfmt::skip]
const DOUBTS: &[&str] = &[
    "i don t know", "don t know", "not sure", "i m not sure", "no idea", "weiß nicht", "ich weiß nicht",
    "je ne sais pas", "no sé", "não sei", "не знаю", "不知道", "不确定",
];

/// Whether it is short and has an urging somewhere, as "it has reset, go on" does.
pub(crate) fn urges_on(reply: &str) -> bool {
    reply.chars().nth(URGING_CHARS).is_none() && {
        let words = format!(" {} ", plain(reply));
        URGINGS.iter().any(|urging| match urging.is_ascii() {
            true => words.contains(&format!(" {urging} ")),
            false => words.contains(urging),
        })
    }
}

pub(super) fn opens_with_doubt(reply: &str) -> bool {
    opens_with_any(reply, DOUBTS)
}

pub(crate) fn only_urges_on(reply: &str) -> bool {
    URGINGS.contains(&opening(reply).as_str())
}

/// Whether it starts as an answer does, such as "Yes, and…" or "B".
pub(crate) fn opens_as_answer(reply: &str) -> bool {
    opens_with_any(reply, ANSWER_OPENINGS) || picks_an_option(reply)
}

fn opens_with_any(reply: &str, openings: &[&str]) -> bool {
    let start = opening(reply);
    let has = |word: &&str| {
        start.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    openings.iter().any(has)
}

/// Whether it names a choice by its letter or number, and so means nothing without the list.
pub(crate) fn picks_an_option(reply: &str) -> bool {
    let start = reply.split_at(reply.floor_char_boundary(OPENING_BYTES)).0;
    let words = start.split(|c: char| !c.is_ascii_alphanumeric() && !".'’".contains(c));
    let is_label = |(place, word): (usize, &str)| match word.trim_end_matches('.').as_bytes() {
        [b'A'..=b'E' | b'b' | b'c' | b'1'..=b'9'] => true,
        // Anywhere but at the start, these are words.
        [b'a' | b'd' | b'e'] => place == 0,
        _ => ["option", "former", "latter", "both"].contains(&&*word.to_lowercase()),
    };
    words.enumerate().any(is_label)
}

fn opening(reply: &str) -> String {
    plain(reply.split_at(reply.floor_char_boundary(OPENING_BYTES)).0)
}
