//! Telling a criterion that an empty stub would meet from one about behaviour.

/// Words that say that something is there.
const EXISTENCE: &str = "exist exists existence present defined define defines declared declare \
    declares exported export exports expose exposes exposed there created";
/// Words that say so only of one of the `THINGS`.
const POSSESSION: &str = "has have contain contains include includes provide provides add adds \
    added create creates named";
const THINGS: &str = "function functions fn method methods class classes struct enum trait type \
    interface module file files folder directory variable constant field fields property symbol \
    component endpoint route table column helper test section labels name";
const FILLER: &str = "a an the is are be been must should shall in at of under inside within and \
    new public called with it its code source project";

/// How many plain words may be left over as the thing's name and place.
const NAME_WORDS: usize = 2;

/// Whether the criterion, in English, asks no more than that a name exist.
pub(super) fn only_asks_for_a_name(criterion: &str) -> bool {
    // Whatever stands between backticks is a name.
    let prose = criterion.split('`').step_by(2).flat_map(str::split_whitespace);
    let words = prose.map(|word| word.trim_matches(|c| ".,;:!\"'".contains(c)));
    let words: Vec<_> = words.filter(|word| !is_identifier(word)).map(str::to_lowercase).collect();
    let listed = |list: &str, word: &str| list.split_whitespace().any(|each| each == word);
    let any = |list| words.iter().any(|word| listed(list, word));
    let known =
        |word: &str| [EXISTENCE, POSSESSION, THINGS, FILLER].iter().any(|it| listed(it, word));

    (any(EXISTENCE) || (any(POSSESSION) && any(THINGS)))
        && !any("no not never none without only every each all when if that which")
        && words.iter().filter(|word| !known(word)).count() <= NAME_WORDS
}

/// `parse_date`, `run()`, `src/lib.rs` or `RetryPolicy`.
fn is_identifier(word: &str) -> bool {
    let humped = word.contains(char::is_lowercase) && word.chars().skip(1).any(char::is_uppercase);
    word.is_empty() || humped || word.contains(['_', '(', '/', '.', ':'])
}
