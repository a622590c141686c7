//! Naming whatever a seed leaves out, with the command that shows it.

use noloss_ledger::{Id, LeftOut, Notice};

use super::page::{Gap, Lacking};
use crate::survey::{Survey, Tally};
use crate::wording::{count, label, size};

/// How many waiting asks are named one by one.
const ASKS_NAMED: usize = 10;

/// What the page lacks, then what no seed but the full transcript holds.
pub(super) fn left_out<'a>(
    survey: &Survey,
    handoff: Id,
    gaps: impl Iterator<Item = &'a Gap>,
    inlined: bool,
) -> Vec<LeftOut> {
    let (talk, thread) = (&survey.talk, &survey.thread.name);
    let log = |filter: &str| format!("noloss log --thread {thread} {filter} --full");
    let items = |flag: &str| format!("noloss items --thread {thread}{flag}");
    let (mut named, mut referenced) = (Vec::new(), Vec::new());
    let [mut messages, mut files, mut closed] = [Tally::default(); 3];
    let mut prose = talk.older_prose;
    for Gap { of, bytes } in gaps {
        match of {
            Lacking::Message(ids) => {
                messages.add(ids.len() as u64, *bytes);
                referenced.extend(ids);
            }
            Lacking::Paste(ids) => named.extend(ids.first().map(|id| {
                let what = "the middle of output that the user pasted";
                LeftOut::new(what, *bytes, format!("noloss show {id}")).of_messages(ids.clone())
            })),
            Lacking::Prose => prose.add(1, *bytes),
            Lacking::Calls => {}
            Lacking::File => files.add(1, *bytes),
            Lacking::Closed => closed.add(1, *bytes),
            Lacking::GitState => {
                named.push(LeftOut::new("the state of the working copy", *bytes, "git status"))
            }
            Lacking::Advice => named.push(LeftOut::new(
                "the writer's advice",
                *bytes,
                format!("noloss show {handoff}"),
            )),
        }
    }
    if messages.count > 0 {
        let what = format!("{} of the user's, which still bind", count(messages.count, "message"));
        named.insert(
            0,
            LeftOut::new(what, messages.bytes, log("--by user --kind message"))
                .of_messages(referenced),
        );
    }
    named.extend(talk.unreadable.iter().map(|(id, noted)| {
        let place = label(noted.text.split([':', '\n']).next().unwrap_or_default());
        LeftOut::new(
            format!("a part of the transcript that could not be read ({place})"),
            noted.bytes,
            format!("noloss show {id}"),
        )
    }));
    named.extend((survey.unfinished_bytes > 0).then(|| {
        let what = "the half-written end of a transcript, to be read once it is whole";
        LeftOut::new(what, survey.unfinished_bytes, "noloss import")
    }));
    let (asks, more_asks) = survey.waiting.split_at(survey.waiting.len().min(ASKS_NAMED));
    named.extend(asks.iter().map(|ask| {
        let what = format!("a question that waits for a person ({})", label(&ask.question));
        LeftOut::new(what, 0, "noloss asks")
    }));
    let more_asks = Tally { count: more_asks.len() as u64, bytes: 0 };
    let notice = |what| talk.notices.get(&what).copied().unwrap_or_default();
    let unless_inlined = |tally| if inlined { Tally::default() } else { tally };
    let tallies = [
        (more_asks, "more question", " for a person", "noloss asks".to_owned()),
        (talk.damaged, "damaged event", "", "noloss check".to_owned()),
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
        (unless_inlined(files), "changed file", "", items("")),
        (
            unless_inlined(prose),
            "message",
            " of the assistant's, whole or in part",
            log("--by agent --kind message"),
        ),
        (unless_inlined(closed), "closed item", "", items(" --all")),
        (unless_inlined(talk.retired), "retired message", "", log("--kind retired")),
        (
            unless_inlined(talk.traffic),
            "tool input or output",
            "",
            log("--by agent,tool,system --kind call,result,message"),
        ),
        (talk.rewinds, "branch", " that the user rewound", log("--kind retracted")),
        (notice(Notice::Images), "image", ", not kept", log("--kind noted")),
        (notice(Notice::Reasoning), "block", " of hidden reasoning, not kept", log("--kind noted")),
    ];
    let counted = tallies.into_iter().filter(|(tally, ..)| tally.count > 0);
    named.extend(counted.map(|(tally, noun, rest, show)| {
        LeftOut::new(count(tally.count, noun) + rest, tally.bytes, show)
    }));
    named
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
