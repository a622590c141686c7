//! What holds for every thread.

use noloss_verifier::{Brief, Rule, Verifier, verify};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use crate::history::{seeded, threads};
use crate::naive;
use crate::thread::{Broken, gate, id, only, range_of};

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_brief_of_what_is_open_passes(thread in threads()) {
        prop_assert_eq!(thread.gate(&thread.floor()), Broken::new());
        prop_assert_eq!(thread.gate(&thread.brief(naive::required(&thread))), Broken::new());
    }

    #[test]
    fn dropping_any_one_item_is_caught_and_named(thread in threads()) {
        let (export, floor) = (thread.export(), thread.floor());
        for dropped in naive::required(&thread) {
            let mut brief = floor.clone();
            brief["items"].as_array_mut().unwrap().retain(|item| item["id"] != dropped);
            prop_assert_eq!(gate(&export, &brief), only(naive::rule(&thread, &dropped), Some(&dropped)));
        }
    }

    #[test]
    fn the_verifier_agrees_with_the_naive_model(
        thread in threads(),
        listed in prop::collection::vec(1..34_usize, 0..24),
        [miscounts, overspends, uncaps, grants] in prop::array::uniform4(prop::bool::weighted(0.2)),
    ) {
        let mut brief = thread.brief(listed.into_iter().map(id));
        if miscounts {
            brief["range"]["count"] = json!(0);
        }
        if overspends {
            brief["budget"]["micro_usd"] = json!(brief["budget"]["micro_usd"].as_u64().map_or(0, |sum| sum + 1));
        }
        if uncaps {
            brief["budget"].as_object_mut().unwrap().remove("caps");
        }
        if grants {
            brief["allowed_tools"] = json!(["Bash"]);
        }
        prop_assert_eq!(thread.gate(&brief), naive::gate(&thread, &brief));
    }

    #[test]
    fn a_changed_dropped_swapped_or_inserted_event_breaks_r6(
        thread in threads(),
        (first, second, byte) in any::<(Index, Index, Index)>(),
    ) {
        let lines = thread.lines();
        let (first, second) = (first.index(lines.len()), second.index(lines.len()));
        let altered = |alter: &dyn Fn(&mut Vec<String>)| {
            let mut lines = lines.clone();
            alter(&mut lines);
            lines.concat()
        };
        let change = |lines: &mut Vec<String>| {
            let mut chars: Vec<char> = lines[first].chars().collect();
            let changed = byte.get_mut(&mut chars);
            *changed = if *changed == 'a' { 'b' } else { 'a' };
            lines[first] = chars.into_iter().collect();
        };
        let dropped = altered(&|lines| drop(lines.remove(first)));
        let swapped = altered(&|lines| lines.swap(first, second));
        let inserted = altered(&|lines| lines.insert(second, lines[first].clone()));
        let (whole, mut brief) = (thread.export(), thread.floor());
        for damaged in [altered(&change), dropped, swapped, inserted].into_iter().filter(|it| *it != whole) {
            brief["range"] = range_of(&whole);
            prop_assert!(gate(&damaged, &brief).contains(&(Rule::R6, None)));
            // A range that only lost its tail is a true, shorter one. An anchor tells them apart.
            if !whole.starts_with(&damaged) {
                brief["range"] = range_of(&damaged);
                prop_assert_eq!(gate(&damaged, &brief), only(Rule::R6, None));
            }
        }
    }

    #[test]
    fn the_verdict_is_the_same_however_the_bytes_are_cut(thread in threads(), piece in 1..400_usize) {
        let brief: Brief = thread.brief([id(2)]).to_string().parse().unwrap();
        let (export, mut verifier) = (thread.export(), Verifier::new(&brief, None));
        export.as_bytes().chunks(piece).for_each(|bytes| verifier.bytes(bytes));
        prop_assert_eq!(verifier.finish().violations, verify(export.as_bytes(), &brief, None));
    }
}
