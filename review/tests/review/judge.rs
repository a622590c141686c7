//! A model as a judge.

use std::num::NonZeroUsize;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use noloss_engines::{Access, Environment, ModelRef, Reply, Request};
use noloss_review::{Judge, ModelJudge};
use serde_json::json;

#[test]
fn a_function_that_never_answers_does_not_hold_the_gate() {
    let gate_is_over = Arc::new(Barrier::new(2));
    let awaited = Arc::clone(&gate_is_over);
    let stuck = ModelRef::from_fn("stuck", move |_| {
        awaited.wait();
        Ok(Reply::new("Too late"))
    });
    let mut access = Access::new(Environment::default(), ".".into());
    access.timeout = Duration::from_millis(200);
    let judge = ModelJudge::new(stuck, access, NonZeroUsize::MIN);
    let answers = judge.ask(vec![Request::new("Is it met?".into(), json!({}))]).unwrap();
    assert!(matches!(answers[..], [Err(_)]));
    gate_is_over.wait();
}
