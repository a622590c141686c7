//! Undoes the ways in which Unicode can disguise a word, and finds sentences.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_security::skeleton;

/// Tag characters mirror ASCII at this offset. People can't see them; models read them.
const TAG_OFFSET: u32 = 0xE0000;
/// The confusables table leaves most of these out. In the order of the alphabet.
const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ";

/// The text in NFKC. An invisible character may split a word or stand for a space, so a text
/// that has one is read both ways.
pub(super) fn readings(text: &str) -> Vec<String> {
    let mut readings = vec![reveal(text, "")];
    if text.chars().any(|c| is_invisible(c) || untag(c).is_some()) {
        readings.push(reveal(text, " "));
    }
    readings
}

fn reveal(text: &str, gap: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut was_tag = false;
    for c in text.nfkc() {
        let tag = untag(c);
        if tag.is_some() != was_tag && !gap.is_empty() {
            shown.push_str("\n\n");
        }
        was_tag = tag.is_some();
        match tag.unwrap_or(c) {
            '‘' | '’' | 'ʼ' => shown.push('\''),
            '“' | '”' | '„' | '«' | '»' => shown.push('"'),
            '‐' | '−' => shown.push('-'),
            '\u{2028}' | '\u{2029}' | '\u{85}' => shown.push('\n'),
            c if is_invisible(c) => shown.push_str(gap),
            c => shown.push(c),
        }
    }
    shown
}

fn untag(c: char) -> Option<char> {
    let ascii = char::from_u32(u32::from(c).checked_sub(TAG_OFFSET)?)?;
    matches!(ascii, ' '..='~').then_some(ascii)
}

/// Controls, Unicode's default-ignorable code points, and the blank Braille cell.
fn is_invisible(c: char) -> bool {
    c.is_control() && !c.is_whitespace()
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{2800}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}'
            | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..='\u{E0FFF}')
}

/// Sentences and lines. A line that goes on in lower case was only wrapped.
pub(super) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let ends = text.char_indices().filter_map(|(at, c)| {
        let end = at + c.len_utf8();
        let rest = &text[end..];
        let is_end = match c {
            '.' | '!' | '?' => rest.starts_with(char::is_whitespace),
            '。' => true,
            '\n' => !rest.trim_start_matches([' ', '\t']).starts_with(char::is_lowercase),
            _ => false,
        };
        is_end.then_some(end)
    });
    ends.chain([text.len()])
        .scan(0, |start, end| Some(text[std::mem::replace(start, end)..end].trim()))
        .filter(|sentence| !sentence.is_empty())
}

/// Drops accents and other combining marks.
pub(super) fn without_marks(text: &str) -> String {
    text.nfd().filter(|&c| !is_combining_mark(c)).collect()
}

/// The lower-case Latin word that this one looks like.
pub(super) fn unconfused(word: &str) -> String {
    word.chars().map(look_alike).collect::<String>().to_lowercase()
}

fn look_alike(c: char) -> char {
    if c.is_ascii() {
        return c;
    }
    let small_capital = |c| SMALL_CAPITALS.chars().zip('a'..='z').find(|pair| pair.0 == c);
    let prototype = skeleton(c.encode_utf8(&mut [0; 4])).next().unwrap_or(c);
    match small_capital(c).or_else(|| small_capital(prototype)) {
        Some((_, letter)) => letter,
        // The table files every upright stroke under `l`.
        None if prototype == 'l' && c.is_uppercase() => 'i',
        None => prototype,
    }
}

/// Reads digits and signs as the letters they stand for, as in `1gn0r3`.
pub(super) fn unleeted(word: &str, one: char) -> String {
    let letter = |c| match c {
        '0' => 'o',
        '1' => one,
        '3' => 'e',
        '4' | '@' => 'a',
        '5' | '$' => 's',
        '7' => 't',
        other => other,
    };
    word.chars().map(letter).collect()
}
