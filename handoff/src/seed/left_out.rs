//! Naming whatever a seed leaves out, with the command that shows it.

use noloss_ledger::{LeftOut, Notice};

use super::Subject;
use super::page::{Gap, Lacking};
use crate::survey::Tally;
use crate::wording::{count, label, one_line, size};

/// How many waiting asks are named one by one.
const ASKS_NAMED: usize = 10;
/// How much is shown of the description of something that could not be seen.
const MISSING_CHARS: usize = 300;

/// What the page lacks, by kind.
#[derive(Default)]
struct Lacks {
    prose: Tally,
    context: Tally,
    files: Tally,
    lapsed: Tally,
    closed: Tally,
}

/// What the page lacks, then what no seed holds but a full transcript, which is `inlined`.
pub(super) fn list<'a>(
    subject: &Subject<'_>,
    gaps: impl Iterator<Item = &'a Gap>,
    inlined: bool,
) -> Vec<LeftOut> {
    let history = &subject.survey.history;
    let mut lacks =
        Lacks { prose: history.older_prose, context: history.context, ..Lacks::default() };
    let (mut named, mut messages, mut referenced) = (Vec::new(), Tally::default(), Vec::new());
    for &Gap { ref of, bytes } in gaps {
        match of {
            Lacking::Message(ids) => {
                messages.add(ids.len() as u64, bytes);
                referenced.extend(ids);
            }
            Lacking::Paste(ids) => named.extend(ids.first().map(|&id| {
                let what = "the middle of output that the user pasted";
                LeftOut::new(what, bytes, subject.show(id)).of_messages(ids.clone())
            })),
            Lacking::Prose => lacks.prose.add(1, bytes),
            Lacking::Context => lacks.context.add(1, bytes),
            Lacking::File => lacks.files.add(1, bytes),
            Lacking::Lapsed => lacks.lapsed.add(1, bytes),
            Lacking::Closed => lacks.closed.add(1, bytes),
            Lacking::Nothing => {}
            Lacking::WorkingCopy(what) => named.push(LeftOut::new(*what, bytes, "git status")),
            Lacking::Advice => {
                named.push(LeftOut::new(
                    "the writer's advice",
                    bytes,
                    subject.show(subject.handoff),
                ));
            }
        }
    }
    if messages.count > 0 {
        let what = format!("{} of the user's, which still bind", count(messages.count, "message"));
        let show = log(subject, "--by user --kind message");
        named.insert(0, LeftOut::new(what, messages.bytes, show).of_messages(referenced));
    }
    named.extend(unseen(subject));
    named.extend((lacks.lapsed.count > 0).then(|| {
        let what =
            format!("{} that lapsed, and may be unsettled", count(lacks.lapsed.count, "item"));
        LeftOut::new(what, lacks.lapsed.bytes, subject.on_thread("items", "--all"))
            .of_lapsed(lacks.lapsed.count)
    }));
    named.extend(counted(subject, &lacks, inlined));
    named
}

/// What never reached the ledger, and what waits for a person.
fn unseen(subject: &Subject<'_>) -> Vec<LeftOut> {
    let survey = subject.survey;
    let missing = survey.history.missing.iter().map(|(id, noted)| {
        LeftOut::new(one_line(&noted.text, MISSING_CHARS), noted.bytes, subject.show(*id))
    });
    let gone = survey.gone.iter().map(|joined| {
        let (engine, session) = (label(&joined.engine), label(&joined.session));
        let what = format!(
            "anything said after {:.0} in the {engine} conversation {session}, whose transcript is gone or on another machine",
            joined.active
        );
        LeftOut::new(what, 0, subject.on_thread("status", ""))
    });
    let unreadable = survey.history.unreadable.iter().map(|(id, noted)| {
        let place = label(noted.text.split([':', '\n']).next().unwrap_or_default());
        let what = format!("a part of the transcript that could not be read ({place})");
        LeftOut::new(what, noted.bytes, subject.show(*id))
    });
    let half_written = (survey.unfinished_bytes > 0).then(|| {
        let what = "the half-written end of a transcript, to be read once it is whole";
        LeftOut::new(what, survey.unfinished_bytes, subject.on_thread("status", ""))
    });
    let asks = survey.waiting.iter().take(ASKS_NAMED).map(|ask| {
        let what = format!("a question that waits for a person ({})", label(&ask.question));
        LeftOut::new(what, 0, subject.command("asks"))
    });
    missing.chain(gone).chain(unreadable).chain(half_written).chain(asks).collect()
}

fn counted(subject: &Subject<'_>, lacks: &Lacks, inlined: bool) -> impl Iterator<Item = LeftOut> {
    let (survey, history) = (subject.survey, &subject.survey.history);
    let more_asks =
        Tally { count: survey.waiting.len().saturating_sub(ASKS_NAMED) as u64, bytes: 0 };
    let notice = |what| history.notices.get(&what).copied().unwrap_or_default();
    let log = |filter| log(subject, filter);
    let never_inlined = [
        (more_asks, "more question", " for a person", subject.command("asks")),
        (history.damaged, "damaged event", "", subject.command("check")),
        (
            notice(Notice::Unreadable),
            "more part",
            " of the transcript that could not be read",
            log("--kind noted"),
        ),
        (
            notice(Notice::UnknownRecords),
            "record",
            " of a type that noloss doesn't read",
            log("--kind noted"),
        ),
        (history.rewinds, "branch", " that the user rewound", log("--kind retracted")),
        (
            history.rewound,
            "message",
            " that the user took back, or typed on a branch that didn't go on",
            log("--by user --kind message"),
        ),
        (notice(Notice::Images), "image", ", not kept", log("--kind noted")),
        (notice(Notice::Reasoning), "block", " of hidden reasoning, not kept", log("--kind noted")),
    ];
    let in_transcript = [
        (lacks.files, "changed file", "", subject.on_thread("items", "")),
        (
            lacks.prose,
            "message",
            " of the assistant's, whole or in part",
            log("--by agent,tool,system --kind message,noted"),
        ),
        (lacks.closed, "closed item", "", subject.on_thread("items", "--all")),
        (history.retired, "retired message", "", log("--kind retired")),
        (lacks.context, "text", " that an editor, app or plugin added", log("--kind context")),
        (
            history.traffic,
            "tool input or output",
            "",
            log("--by agent,tool,system --kind call,result,message"),
        ),
    ];
    let tallies = in_transcript.into_iter().filter(move |_| !inlined).chain(never_inlined);
    tallies.filter(|(tally, ..)| tally.count > 0).map(|(tally, noun, rest, show)| {
        LeftOut::new(count(tally.count, noun) + rest, tally.bytes, show)
    })
}

fn log(subject: &Subject<'_>, filter: &str) -> String {
    subject.on_thread("log", &format!("{filter} --full"))
}

pub(super) fn section(left_out: &[LeftOut]) -> String {
    let line = |gap: &LeftOut| match gap.bytes {
        0 => format!("- {}: `{}`\n", gap.what, gap.show),
        bytes => format!("- {} ({}): `{}`\n", gap.what, size(bytes), gap.show),
    };
    match left_out {
        [] => "## Left out\n\nNothing.\n\n".to_owned(),
        _ => format!("## Left out\n\n{}\n", left_out.iter().map(line).collect::<String>()),
    }
}
