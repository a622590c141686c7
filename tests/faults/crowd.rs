//! Many processes appending to one thread and handing it off, from the moment the store is made.

use std::collections::HashSet;
use std::sync::Mutex;
use std::thread;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, text};
use crate::support::{HANDOFF, faults, ids};

const PROCESSES: u64 = 32;

#[test]
fn no_event_is_lost_and_no_handoff_misses_an_item_opened_before_it() {
    let (sandbox, rounds) = (Sandbox::new(), faults().div_ceil(100));
    let (opened, handoffs) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let work = |process| {
        for round in 0..rounds {
            let item =
                json!({"kind": "opened", "item": "work", "text": format!("{process}/{round}")});
            let id = sandbox.append(&[item]);
            opened.lock().unwrap().extend(id);
            let known = opened.lock().unwrap().clone();
            let handoff: Value = serde_json::from_str(&sandbox.run(&HANDOFF).ok()).unwrap();
            handoffs.lock().unwrap().push((known, handoff));
        }
    };
    thread::scope(|scope| (0..PROCESSES).for_each(|it| drop(scope.spawn(move || work(it)))));

    let stored = ids(&sandbox.sound_events());
    assert_eq!(stored.len() as u64, PROCESSES * rounds);
    assert_eq!(HashSet::<_>::from_iter(&stored), opened.lock().unwrap().iter().collect());
    let (handoffs, mut regated) = (handoffs.into_inner().unwrap(), 0);
    for (known, handoff) in &handoffs {
        let seed = sandbox.read(text(&handoff["seed"]));
        assert!(known.iter().all(|id| seed.contains(id)), "{handoff} misses an item");
        sandbox.run(&["verify", &text(&handoff["bundle"])]).ok();
        regated += usize::from(handoff["attempts"].as_array().unwrap().len() > 1);
    }
    let (events, accepted) = (stored.len(), handoffs.len());
    println!("crowd: {events} appends, {accepted} handoffs, {regated} of them gated again");
}
