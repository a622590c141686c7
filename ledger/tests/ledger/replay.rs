//! Projections equal a replay, and both equal the model.

use crate::database::Database;
use crate::history::{Model, for_all, histories};
use crate::support::*;

#[test]
fn projections_equal_a_replay_and_the_model() {
    let database = Database::new();
    let ledger = database.open();
    for_all(48, histories(), |name, history| {
        let mut model = Model::default();
        model.play(&ledger, name, &history);
        model.assert_matches(&ledger, name);

        let kept = ledger.thread(name).unwrap();
        let items = ledger.all_items(&kept).unwrap();
        let mut writer = ledger.write(name).unwrap();
        writer.rebuild().unwrap();
        assert_eq!(writer.commit().unwrap(), kept);
        assert_eq!(ledger.all_items(&kept).unwrap(), items);
    });
    assert_sound(&ledger);
}

#[test]
fn a_fork_is_its_parent_as_it_once_stood() {
    let database = Database::new();
    let ledger = database.open();
    for_all(16, (histories(), histories()), |name, (before, after)| {
        let mut model = Model::default();
        model.play(&ledger, name, &before);
        model.clone().play(&ledger, name, &after);
        let copy = format!("{name}/fork");
        fork(&ledger, name, &copy, model.events);
        model.assert_matches(&ledger, &copy);
    });
    assert_sound(&ledger);
}
