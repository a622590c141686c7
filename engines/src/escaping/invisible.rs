//! Spells out the characters that an engine's interface may drop from a prompt.

const OPEN: char = '⟦';
const CLOSE: char = '⟧';

/// `OPEN` is spelled out too, so that every one in the result starts a code.
pub(super) fn spell_out(text: &str) -> String {
    let mut spelled = String::with_capacity(text.len());
    let mut before = '\n';
    for c in text.chars() {
        if c == OPEN || (is_invisible(c) && !shapes(before, c)) {
            spelled.push_str(&format!("{OPEN}U+{:04X}{CLOSE}", u32::from(c)));
        } else {
            spelled.push(c);
        }
        before = c;
    }
    spelled
}

pub(super) fn restore(text: &str) -> String {
    let mut pieces = text.split(OPEN);
    let mut restored = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (c, rest) = read_code(piece).unwrap_or((OPEN, piece));
        restored.push(c);
        restored.push_str(rest);
    }
    restored
}

fn read_code(text: &str) -> Option<(char, &str)> {
    let (digits, rest) = text.strip_prefix("U+")?.split_once(CLOSE)?;
    Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest))
}

/// Controls, separators, and what Unicode calls default-ignorable or a filler.
fn is_invisible(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(u32::from(c),
            0xAD | 0x34F | 0x61C | 0x115F..=0x1160 | 0x17B4..=0x17B5 | 0x180B..=0x180F
            | 0x200B..=0x200F | 0x2028..=0x202E | 0x2060..=0x206F | 0x3164 | 0xFE00..=0xFE0F
            | 0xFEFF | 0xFFA0 | 0xFFF0..=0xFFFB | 0x1107F | 0x13430..=0x1343F | 0x16FE4
            | 0x1BCA0..=0x1BCA3 | 0x1D173..=0x1D17A | 0xE0000..=0xE0FFF)
}

/// Whether `c` is part of an emoji, or of a word in an Arabic or Indic script. There it is kept.
fn shapes(before: char, c: char) -> bool {
    let after_emoji = matches!(u32::from(before), 0x2600..=0x27BF | 0x1F300..=0x1FAFF);
    let in_joining_script = matches!(u32::from(before), 0x620..=0x6FF | 0x900..=0xDFF);
    match c {
        '\u{FE0F}' => after_emoji,
        '\u{200D}' => after_emoji || before == '\u{FE0F}' || in_joining_script,
        '\u{200C}' => in_joining_script,
        _ => false,
    }
}
