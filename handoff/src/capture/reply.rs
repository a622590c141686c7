//! Whether the user's words lean on the question before them.

use super::likeness::plain;

/// How much of a reply is its opening.
const OPENING_BYTES: usize = 40;

/// Words with which a reply takes up a question without repeating any of it.
#[rustfmt::skip]
const ANSWER_OPENINGS: &[&str] = &[
    "yes", "yeah", "yep", "yup", "no", "nope", "nah", "ok", "okay", "sure", "both", "neither", "either",
    "option", "go with", "let s", "lets", "i think", "i d", "i prefer", "i don t", "not sure", "it s",
    "it is", "the first", "the second", "the former", "the latter", "just", "use", "ja", "nein", "oui",
    "non", "sí", "si", "sim", "não", "да", "нет", "はい", "いいえ", "是", "是的", "好", "好的", "不", "네", "아니요",
];

/// Whether it starts as an answer does, such as "Yes, and…" or "B".
pub(crate) fn opens_as_answer(reply: &str) -> bool {
    let start = opening(reply);
    let has = |word: &&str| {
        start.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    ANSWER_OPENINGS.iter().any(has) || picks_an_option(reply)
}

/// Whether it names a choice by its letter or number, and so means nothing without the list.
pub(crate) fn picks_an_option(reply: &str) -> bool {
    let is_label = |(place, word): (usize, &str)| match word.as_bytes() {
        // Anywhere but at the start, or in capitals, this is the article.
        [b'a'] => {
            place == 0
                || reply.split(|c: char| !c.is_alphanumeric()).take(8).any(|word| word == "A")
        }
        [b'b' | b'c' | b'1'..=b'9'] => true,
        [b'd' | b'e'] => place == 0,
        _ => ["option", "former", "latter", "both"].contains(&word),
    };
    opening(reply).split(' ').enumerate().any(is_label)
}

fn opening(reply: &str) -> String {
    plain(reply.split_at(reply.floor_char_boundary(OPENING_BYTES)).0)
}
