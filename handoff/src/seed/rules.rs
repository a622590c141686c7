//! "Rules": constraints, and what can be told of the user's standing instructions and language.

use std::collections::HashSet;

use noloss_ledger::{Item, ItemKind, Via};
use unicode_segmentation::UnicodeSegmentation;

use super::Subject;
use super::items::entry;
use super::page::{Offer, Page, Piece};
use super::standing::Shown;
use crate::survey::{Ended, History, QUESTION_MARKS, Said, Turn};

/// The most that the instructions take together, and one by one. They are repeats, for emphasis.
const INSTRUCTIONS_BYTES: usize = 1200;
const INSTRUCTION_BYTES: usize = 220;
/// A correction that is older than this many messages was mostly about a step that is long over.
const RECENT_MESSAGES: usize = 12;
/// A longer message is mostly a paste, which is in whatever language its source was.
const TYPED_BYTES: usize = 1000;
/// How much of the user's latest words their language is told from.
const SAMPLE_BYTES: usize = 4000;

/// Words that make a sentence hold beyond its turn. A miss costs nothing, as every message is carried.
#[rustfmt::skip]
const LASTING: &[&str] = &[
    "always", "never", "must", "from now on", "every time", "do not", "immer", "niemals", "ab jetzt",
    "toujours", "jamais", "désormais", "siempre", "nunca", "sempre", "всегда", "никогда", "нельзя",
];
/// The same in scripts whose words have no spaces around them.
const LASTING_UNSPACED: &[&str] = &[
    "必须",
    "必須",
    "不要",
    "禁止",
    "始终",
    "以后",
    "必ず",
    "絶対",
    "常に",
    "ないで",
    "항상",
    "반드시",
    "절대",
];

/// After these, such a word tells what happened, as in "I never saw it".
const NARRATORS: &[&str] = &["i", "it", "was", "ich", "je", "я"];

/// Puts the constraints on the page, and offers the instructions.
pub(super) fn put(
    page: &mut Page,
    subject: &Subject<'_>,
    required: &[&Item],
    shown: &Shown,
) -> Option<Offer> {
    let history = &subject.survey.history;
    for item in required.iter().filter(|item| item.kind == ItemKind::Constraint) {
        page.put(entry(item, required, history));
    }
    let lines = instructions(history, shown);
    let about = "picked from the messages below, which may hold more; some were for one step only";
    let offer = (!lines.is_empty()).then(|| {
        page.offer(Piece::entry("The user's instructions and corrections", about).quote(&lines))
    });
    if let Some(language) = language(history) {
        page.put(format!("The user writes in {language}. Reply in the user's language.\n\n"));
    }
    let files = &subject.options.rule_files;
    if !files.is_empty() {
        let title = "The last engine also followed these rule files";
        page.put(Piece::entry(title, "(read them)").quote(&files.join("\n")));
    }
    offer
}

/// A line each for goals, for what the user said on stopping the assistant, and for lasting orders.
fn instructions(history: &History, shown: &Shown) -> String {
    let (mut picked, mut before) = (Vec::new(), None::<&Turn>);
    let total = history.said().count();
    for turn in &history.turns {
        let was_interrupted = before.is_some_and(|before| before.ended() == Ended::Interrupted);
        let only_informs = before.is_some_and(|before| turn.only_informs(before));
        for (nth, said) in turn.said.iter().enumerate() {
            if shown.has(said.id) || !history.is_news(said.place) {
                continue;
            }
            let text = said.message.text.trim();
            let stops_it = said.via == Some(Via::Rejection)
                || (nth == 0 && was_interrupted && !said.is_one_word());
            let is_correction =
                said.via == Some(Via::Goal) || (stops_it && said.number + RECENT_MESSAGES > total);
            if is_correction && text.len() <= INSTRUCTION_BYTES && !text.ends_with(QUESTION_MARKS) {
                picked.push((false, said.number, text));
            } else if nth == 0 && only_informs && text.len() <= INSTRUCTION_BYTES {
                picked.push((true, said.number, text));
            } else if text.len() <= TYPED_BYTES {
                picked.extend(lasting(text).map(|sentence| (true, said.number, sentence)));
            }
        }
        before = Some(turn);
    }
    // Lasting orders go first, then the latest corrections.
    picked.sort_by_key(|&(is_lasting, number, _)| std::cmp::Reverse((is_lasting, number)));
    let (mut room, mut distinct) = (INSTRUCTIONS_BYTES, HashSet::new());
    picked.retain(|(_, _, text)| {
        distinct.insert(*text) && room.checked_sub(text.len()).map(|left| room = left).is_some()
    });
    picked.sort_by_key(|&(_, number, _)| number);
    let line = |(_, number, text): &(bool, usize, &str)| {
        format!("- ({number}) {}\n", noloss_verifier::quote::excerpt(text, usize::MAX))
    };
    picked.iter().map(line).collect()
}

fn lasting(text: &str) -> impl Iterator<Item = &str> {
    text.unicode_sentences().map(str::trim).filter(|sentence| {
        let words = format!(" {} ", sentence.unicode_words().collect::<Vec<_>>().join(" "));
        let words = words.to_lowercase();
        let has = |word: &&str| {
            let before = words.split_once(&format!(" {word} ")).map(|(before, _)| before);
            before.is_some_and(|text| !NARRATORS.contains(&text.rsplit(' ').next().unwrap_or(text)))
        };
        sentence.len() <= INSTRUCTION_BYTES
            && !sentence.ends_with(QUESTION_MARKS)
            && (LASTING.iter().any(has)
                || LASTING_UNSPACED.iter().any(|word| sentence.contains(word)))
    })
}

/// The language of the user's latest typed words, if they are enough to tell.
fn language(history: &History) -> Option<&'static str> {
    let is_typed = |said: &&Said| said.message.text.len() <= TYPED_BYTES;
    let words = history.said().rev().filter(is_typed);
    let mut sample = String::new();
    for word in words.flat_map(|said| said.message.text.split_whitespace()) {
        let is_code = word.is_ascii() && word.contains(['/', '_', '`', '(', '=', '<', '{', '@']);
        sample.extend((!is_code).then_some([word, " "]).into_iter().flatten());
        if sample.len() > SAMPLE_BYTES {
            break;
        }
    }
    // Whoever writes in another script still names things in Latin letters, and those take more.
    let is_other_script =
        |c: char| c.is_alphabetic() && c > '\u{24f}' && !('\u{1e00}'..='\u{1eff}').contains(&c);
    let other_bytes: usize = sample.matches(is_other_script).map(str::len).sum();
    if other_bytes * 3 > sample.len() {
        sample.retain(|c| !c.is_ascii_alphabetic());
    }
    let detected = whatlang::detect(&sample).filter(whatlang::Info::is_reliable)?;
    Some(match detected.lang() {
        whatlang::Lang::Cmn => "Chinese",
        language => language.eng_name(),
    })
}
