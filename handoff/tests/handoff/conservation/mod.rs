//! Whatever an engine writes, every text reaches the ledger, and the seed holds it or counts it.
//!
//! An engine joins by adding a [`Fixture`] to `fixtures.rs`.

mod fixtures;

use noloss_engines::Registry;
use noloss_handoff::{Placement, import};
use noloss_ledger::LeftOut;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::Value;

use crate::desk::Desk;

/// How a planted text gets into a transcript. Each name is one that no reader knows.
#[derive(Clone, Debug)]
enum Channel {
    /// The user typed it.
    Typed,
    /// The engine sent it under the user's role, in an element of this name.
    Wrapper(String),
    /// It came under the user's role from a source of this name.
    Origin(String),
    /// It is in a part of this type, in a message of the user's.
    Part(String),
    /// It is in a record of this type.
    Record(String),
    /// It is in a field of this name, in a message of the user's that lacks the usual one.
    Field(String),
    /// The same in a text part.
    PartField(String),
}

/// What a crash or a second writer did to the line of a record.
#[derive(Clone, Debug)]
enum Damage {
    None,
    /// The line feed before it is missing.
    ConversationRecord,
    /// So many NUL bytes precede it.
    Padded(usize),
    /// The start of another record precedes it.
    AfterTorn(Index),
}

/// How one engine's transcripts are written.
struct Fixture {
    engine: &'static str,
    /// The record that holds `text`. `place` counts from 1, and makes its id and time.
    record: fn(channel: &Channel, text: &str, place: usize) -> Value,
    file: File,
}

enum File {
    /// JSON Lines that start with this record.
    Lines(fn() -> Value),
    /// One document that holds the records, which can't have damaged lines.
    Document(fn(Vec<Value>) -> Value),
}

type Planted = (Channel, Damage);

fn planted() -> impl Strategy<Value = Planted> {
    let name = || "x[a-z]{1,6}([_-][a-z]{1,6})?";
    let channel = prop_oneof![
        Just(Channel::Typed),
        name().prop_map(Channel::Wrapper),
        name().prop_map(Channel::Origin),
        name().prop_map(Channel::Part),
        name().prop_map(Channel::Record),
        name().prop_map(Channel::Field),
        name().prop_map(Channel::PartField),
    ];
    let damage = prop_oneof![
        3 => Just(Damage::None),
        1 => Just(Damage::ConversationRecord),
        1 => (1..600_usize).prop_map(Damage::Padded),
        1 => any::<Index>().prop_map(Damage::AfterTorn),
    ];
    (channel, damage)
}

fn text(place: usize) -> String {
    format!("Order {place} ships to \"Zürich\" first.")
}

fn write(fixture: &Fixture, planted: &[Planted]) -> String {
    let record = |index: usize| (fixture.record)(&planted[index].0, &text(index + 1), index + 1);
    let mut file = match fixture.file {
        File::Lines(header) => header().to_string(),
        File::Document(around) => {
            return around((0..planted.len()).map(record).collect()).to_string();
        }
    };
    let torn = (fixture.record)(&Channel::Typed, "Never finished.", 59).to_string();
    for (index, (_, damage)) in planted.iter().enumerate() {
        file += &match damage {
            Damage::None => "\n".to_owned(),
            Damage::ConversationRecord => String::new(),
            Damage::Padded(bytes) => format!("\n{}", "\0".repeat(*bytes)),
            Damage::AfterTorn(cut) => format!("\n{}", &torn[..cut.index(torn.len())]),
        };
        file += &record(index).to_string();
    }
    file + "\n"
}

/// How many texts of context a handoff says that its seed lacks.
fn counted(left_out: &[LeftOut]) -> usize {
    let context = left_out.iter().filter(|gap| gap.show.contains("--kind context"));
    context.map(|gap| gap.what.split(' ').next().unwrap().parse::<usize>().unwrap()).sum()
}

fn check(fixture: &Fixture, planted: &[Planted]) -> Result<(), TestCaseError> {
    let desk = Desk::new();
    let path = desk.folder.path().join("transcript");
    std::fs::write(&path, write(fixture, planted)).unwrap();
    let conversation = Registry::builtin().recognise(&path, None).unwrap();
    prop_assert_eq!(conversation.engine.name(), fixture.engine);
    let placement = Placement::new(desk.folder.path().to_owned());
    import(&desk.ledger, &conversation, &placement, &mut |_| {}).unwrap();

    let (events, said) = (desk.events("main"), desk.said("main"));
    let (handoff, seed) = desk.hand_off(48_000);
    let mut not_in_seed = 0;
    for (index, (channel, _)) in planted.iter().enumerate() {
        let (text, is_typed) = (text(index + 1), matches!(channel, Channel::Typed));
        let holds = |held: &str| held.contains(&text);
        let is_kept = events.iter().filter_map(|event| event.body.text()).any(holds);
        prop_assert!(is_kept, "the ledger lacks {text}");
        let times_said = said.iter().filter(|words| holds(words)).count();
        prop_assert_eq!(times_said, usize::from(is_typed), "as the user's words: {}", text);
        prop_assert!(holds(&seed) || !is_typed, "the seed lacks {text}");
        not_in_seed += usize::from(!holds(&seed));
    }
    prop_assert!(counted(&handoff.left_out) >= not_in_seed, "left out: {:?}", handoff.left_out);
    Ok(())
}

#[test]
fn every_engine_that_has_transcripts_has_a_fixture() {
    for engine in Registry::builtin().iter().filter(|engine| engine.transcripts().is_some()) {
        let has_fixture = fixtures::ALL.iter().any(|fixture| fixture.engine == engine.name());
        assert!(has_fixture, "{engine} has none");
    }
}

#[test]
fn no_text_is_lost_or_taken_for_the_users() {
    for fixture in fixtures::ALL {
        let config = ProptestConfig {
            cases: 32,
            rng_seed: RngSeed::Fixed(11),
            failure_persistence: None,
            ..ProptestConfig::default()
        };
        let result = TestRunner::new(config).run(&prop::collection::vec(planted(), 1..9), |rest| {
            check(fixture, &[vec![(Channel::Typed, Damage::None)], rest].concat())
        });
        assert_eq!(result.map_err(|failure| failure.to_string()), Ok(()), "{}", fixture.engine);
    }
}
