//! Recall on templates of secrets, which were written without sight of the rules.
//!
//! A template is one line. `«…»` marks the secret, `⏎` is a line break and `⇥` a tab. `{a36}` is
//! 36 random characters of the alphabet `a`, `{p}` a password, `{P}` one that may have symbols,
//! `{U}` a UUID, and `{}` nothing: it keeps scanners from flagging the file.

use super::{ALNUM, Mint, escapings, redacted};

const DRAWS: usize = 20;
/// A secret has leaked if this many of its characters are left in a row.
const LEAK: usize = 6;
const WORDS: [&str; 6] = ["Summer", "Dragon", "Falcon", "Harbor", "Maple", "Copper"];

impl Mint {
    fn fill(&mut self, template: &str) -> String {
        let mut parts = template.split('{');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(slot, rest)| Some((self.slot(slot)?, rest))) {
                Some((drawn, rest)) => text.extend([&drawn, rest]),
                None => text.extend(["{", part]),
            }
        }
        text.replace('⏎', "\n").replace('⇥', "\t")
    }

    fn slot(&mut self, slot: &str) -> Option<String> {
        let alphabet = match slot.get(..1) {
            None => return Some(String::new()),
            Some("U") if slot.len() == 1 => return Some(self.fill("{h8}-{h4}-{h4}-{h4}-{h12}")),
            Some("p" | "P") if slot.len() == 1 => return Some(self.password(slot == "P")),
            Some("a") => ALNUM,
            Some("b") => &format!("{ALNUM}+/"),
            Some("w") => &format!("{ALNUM}-_"),
            Some("L") => &ALNUM[..52],
            Some("n") => &ALNUM[26..52],
            Some("l") => &ALNUM[26..],
            Some("d") => &ALNUM[52..],
            Some("u") => &format!("{}0123456789", &ALNUM[..26]),
            Some("T") => &format!("{}234567", &ALNUM[..26]),
            Some("h") => "0123456789abcdef",
            Some("X") => "0123456789ABCDEF",
            Some(_) => return None,
        };
        Some(self.draw(alphabet, slot[1..].parse().ok()?))
    }

    /// A third are made of words, as people make them.
    fn password(&mut self, with_symbols: bool) -> String {
        let [style, first, second] =
            [(); 3].map(|()| self.draw("012345", 1).parse::<usize>().unwrap());
        match style {
            0 | 1 => {
                let words = format!("{}{}", WORDS[first], WORDS[second].to_lowercase());
                words + &self.fill(["{d2}", "{d4}!"][style])
            }
            2 | 3 if with_symbols => self.draw(&format!("{ALNUM}!@#$%^&*()"), 12 + first),
            _ => self.draw(ALNUM, 10 + 2 * first),
        }
    }
}

/// How many made-up secrets are taken out whole, and of how many.
fn recall(templates: &str, settings: &[&str]) -> (usize, usize) {
    let (mut mint, mut gone) = (Mint(1), 0);
    for template in templates.lines() {
        for setting in settings.iter().cycle().take(DRAWS) {
            let text = mint.fill(&setting.replace('§', template));
            let [before, secret, after] = text.split(['«', '»']).collect::<Vec<_>>()[..] else {
                panic!("no secret is marked in {template}");
            };
            let clean = redacted(&[before, secret, after].concat());
            let mut pieces =
                secret.as_bytes().windows(LEAK).map(|piece| str::from_utf8(piece).unwrap());
            gone += usize::from(!pieces.any(|piece| {
                clean.contains(piece) && !before.contains(piece) && !after.contains(piece)
            }));
        }
    }
    (gone, templates.lines().count() * DRAWS)
}

#[test]
fn the_recall_in_the_manual_holds() {
    let unnamed = ["Try § instead.", "§", "got `§` from it", "[\"§\"]"];
    let found = [
        recall(include_str!("keys.txt"), &unnamed),
        recall(include_str!("keys-held-out.txt"), &unnamed),
        recall(include_str!("typed.txt"), &["§"]),
        recall(include_str!("typed-held-out.txt"), &["§"]),
    ];
    assert_eq!(found, [(1364, 1380), (1360, 1360), (1992, 2000), (1985, 2000)]);
}

#[test]
fn ordinary_code_and_prose_stay() {
    let lines = include_str!("ordinary.txt").lines().map(|line| line.replace('⏎', "\n"));
    let texts = lines.flat_map(|line| escapings(&line));
    let changed: Vec<_> =
        texts.filter_map(|text| Some(redacted(&text)).filter(|clean| *clean != text)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}
