//! A seed's first paragraph: how the work ended, and what the successor is to do about it.

use noloss_ledger::{Item, ItemKind};

use super::Subject;
use crate::capture::reply::only_urges_on;
use crate::survey::{Ended, Stopped, Turn};
use crate::wording::count;

pub(super) fn opening(subject: &Subject<'_>, left_behind: Option<&Stopped<'_>>) -> String {
    let earlier = left_behind.and_then(|stopped| {
        let number = stopped.task.request()?.number;
        let how = match stopped.turn.ended() {
            Ended::Limit => "a usage limit stopped the work on it",
            _ => "the work on it broke off",
        };
        Some(format!(" Request {number} may not be finished: {how}, and no later turn is known to have taken it up."))
    });
    format!("{}{} {}", state(subject), earlier.unwrap_or_default(), next_step(subject, left_behind))
}

/// How the last turn ended, in a sentence.
fn state(subject: &Subject<'_>) -> String {
    let history = &subject.survey.history;
    let (turns, since) = history.split_at_current();
    let Some((last, ending)) = turns.last().zip(history.ending()) else {
        return "No conversation is recorded, only the items below.".to_owned();
    };
    let request = match last.request() {
        Some(_) if since.is_empty() => "The user's last request",
        Some(_) => "The user's request",
        None => "The last turn, which no message of the user's began,",
    };
    let work = match history.unfinished_work() {
        [] => "before any work on it".to_owned(),
        turns => match turns.iter().map(|turn| turn.calls).sum() {
            0 => "part-way".to_owned(),
            calls => format!("after {}", count(calls, "tool call")),
        },
    };
    match ending.ended() {
        Ended::Answered => format!("{request} has been answered."),
        Ended::Limit => {
            format!("{request} is not finished: a usage limit stopped the engine {work}.")
        }
        Ended::Interrupted => format!("{request} is not finished: the user interrupted it {work}."),
        Ended::Unfinished => format!("{request} is not finished: the record ends {work}."),
    }
}

/// What the successor is to do about it.
fn next_step(subject: &Subject<'_>, left_behind: Option<&Stopped<'_>>) -> &'static str {
    let (survey, (turns, since)) = (subject.survey, subject.survey.history.split_at_current());
    let last = turns.last();
    let has_work = survey.open.iter().any(|item| item.kind == ItemKind::Work && !item.inferred);
    let is_asking = |item: &Item| {
        let is_exact = item.kind == ItemKind::Question && item.topic.is_some() && !item.inferred;
        is_exact && last.is_some_and(|last| item.seq > last.seq)
    };
    match last.map(Turn::ended) {
        _ if subject.options.wait => {
            "Start nothing yet: say in one line that you have read this, and wait for the user's next message."
        }
        _ if subject.options.role.is_some() => "Take the work from here, in your role.",
        None => "Take up the open items.",
        Some(Ended::Answered) if left_behind.is_some_and(Stopped::has_work_since) => {
            "Don't do the last request again. Unless what followed drops the earlier one, check whether \
             it is done; if it isn't, say so and ask whether to finish it."
        }
        Some(Ended::Answered) if left_behind.is_some() => {
            "Unless what followed drops that request or shows it done, carry on with it. Look at the \
             files before you redo anything."
        }
        Some(Ended::Answered) if has_work => {
            "Don't do it again. If the reply below waits for the user, wait too; otherwise go on with the open work."
        }
        Some(Ended::Answered) => {
            "Don't do it again. Unless the reply below stops short of a step that the user asked for, \
             say briefly where things stand and wait for the user."
        }
        Some(Ended::Interrupted) => "Ask the user how to go on before you resume it.",
        Some(_)
            if since.iter().flat_map(|it| &it.said).any(|it| !only_urges_on(&it.message.text)) =>
        {
            "What the user has said since has had no reply, and comes first where the two differ. Carry \
             on, and look at the files before you redo anything."
        }
        Some(_) if survey.open.iter().any(is_asking) => {
            "It waits for the user's answer to an open question below: ask it again."
        }
        Some(_) if last.is_some_and(|last| last.owes_a_reply) => {
            "What the user added to it last has had no reply: deal with that first, then with what is \
             left. Look at the files before you redo anything."
        }
        Some(_) if survey.history.unfinished_work().iter().any(|turn| turn.calls > 0) => {
            "Carry on with it. Part of it is done, so look at the files before you redo anything."
        }
        Some(_) => "Carry on with it.",
    }
}
