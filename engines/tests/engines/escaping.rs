//! Escapings make text inert, and can be undone.

use noloss_engines::Escaping;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces =
        ["@", "$", "\\", "a", "1", " ", "\n", "\r", "⟦", "⟧", "U+", "40", "\u{200d}", "👩"];
    let piece = prop_oneof![
        9 => prop::sample::select(pieces.to_vec()).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_escaping_is_exactly_reversible_and_works_by_line(text in awkward_text()) {
        for escaping in Escaping::ALL {
            let escaped = escaping.apply(&text);
            prop_assert_eq!(escaping.reverse(&escaped), &*text);
            let lines: String = text.split_inclusive('\n').map(|line| escaping.apply(line)).collect();
            prop_assert_eq!(lines, escaped);
        }
    }

    #[test]
    fn no_sign_stays_live(text in awkward_text()) {
        let escaped = Escaping::AtSign.apply(&text);
        prop_assert_eq!(escaped.matches('@').count(), escaped.matches(r"\@").count());
        let escaped = Escaping::DollarSign.apply(&text);
        prop_assert!(!escaped.contains("$a") && !escaped.contains("$1a"));
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    let text = "It cost $0.12 (C:\\temp) ⚠️ 👩‍💻 می‌خواهم\n\t日本語";
    for escaping in Escaping::ALL {
        assert_eq!(escaping.apply(text), text);
        let legend = escaping.legend().unwrap_or_default();
        assert_eq!(escaping.apply(legend), legend);
        assert_eq!(escaping.name().parse::<Escaping>().unwrap(), *escaping);
        assert_eq!(serde_json::to_value(escaping).unwrap(), escaping.name());
    }
}

#[test]
fn characters_that_an_interface_would_drop_are_spelled_out() {
    assert_eq!(Escaping::AtSign.apply("a\u{200b}b\u{ad}\0"), "a⟦U+200B⟧b⟦U+00AD⟧⟦U+0000⟧");
}
