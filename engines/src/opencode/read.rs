//! What a read remembers, whichever version wrote the messages.
//!
//! Messages are updated in place and deleted, so a read starts again at the first one that could
//! still change, and first checks that the prompts it has reported are still there. A message is
//! known by the time of its creation, which a fork and an upgrade both keep.

use serde::{Deserialize, Serialize};

use super::database::is_database;
use super::session::timestamp;
use super::{Variant, export, history};
use crate::reading::cursor::{REMEMBERED, REMEMBERED_PROMPTS};
use crate::reading::spend::Amount;
use crate::reading::{Partition, Sink};
use crate::{Cursor, EntryKind, ReadError, Via};

pub(super) fn read(
    variant: &Variant,
    cursor: &Cursor,
    sink: &mut Sink<'_>,
) -> Result<Cursor, ReadError> {
    let (session, path) = (&sink.conversation.session, &sink.conversation.path);
    let saved = cursor.unpack::<(String, Saved)>().filter(|(known, _)| known == session);
    let saved = saved.map_or_else(|| Saved::starting_in(sink), |(_, saved)| saved);
    let mut reader = Reader {
        variant,
        saved,
        is_sub_agent: false,
        busy_until: 0,
        has_reported_end: false,
        plan: Plan::default(),
        last_prompt: None,
        unfinished_reply: None,
        unfinished_task: None,
        next: None,
    };
    if is_database(path) {
        history::read(&mut reader, sink)?;
    } else {
        export::read(&mut reader, sink)?;
    }
    Ok(Cursor::pack(&(session, reader.finish())))
}

/// What one read leaves for the next.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    /// The session's folder at the first read. Entries' ids hold it, and a session can move.
    folder: String,
    /// When the first message that could still change was created.
    from: i64,
    /// A digest of the messages before that, which shows if one is added or edited after all.
    settled: String,
    /// When the latest message was created.
    latest: i64,
    /// When each of the last prompts was created, and its entry.
    prompts: Vec<(i64, String)>,
    /// Stretches of time whose messages were undone. If they are redone they need new ids.
    undone: Vec<(i64, i64)>,
    queued: Vec<Queued>,
    /// The id of each background job, and of the call that started it.
    jobs: Vec<(String, String)>,
}

/// A message that was read before its delivery, which gives it a new time.
#[derive(Serialize, Deserialize)]
struct Queued {
    message: String,
    at: i64,
    /// The entry of the user's words in it.
    entry: Option<String>,
}

impl Saved {
    fn starting_in(sink: &Sink<'_>) -> Self {
        let folder = sink.conversation.cwd.as_ref().and_then(|cwd| cwd.to_str());
        Self { folder: folder.unwrap_or_default().to_owned(), ..Self::default() }
    }
}

/// The plan file, which is all the record that an approval has of the plan.
#[derive(Default)]
pub(super) struct Plan {
    /// As last written.
    pub(super) text: Option<String>,
    /// Whether the assistant has just asked the user to approve it.
    pub(super) is_proposed: bool,
    /// When the message that first wrote it was created.
    since: i64,
}

pub(super) struct Reader<'a> {
    pub(super) variant: &'a Variant,
    saved: Saved,
    /// Whether it is a parent agent that writes under the user's role.
    pub(super) is_sub_agent: bool,
    /// Until this time, a message reaches the assistant in the middle of a turn.
    pub(super) busy_until: i64,
    /// Whether the last reply has said why the turn ended early.
    pub(super) has_reported_end: bool,
    pub(super) plan: Plan,
    /// When the last prompt was created, if no reply has followed it.
    last_prompt: Option<i64>,
    /// Where the next read must start, if the last reply is still being written.
    unfinished_reply: Option<i64>,
    /// When the first command or compaction that is still running was created.
    unfinished_task: Option<i64>,
    /// Where the next read could start, were nothing unfinished.
    next: Option<i64>,
}

impl Reader<'_> {
    /// The messages that were created before this time have been read for good.
    pub(super) fn start(&self) -> i64 {
        self.saved.from
    }

    /// Whether the messages before [`Reader::start`] had this digest at the last read.
    pub(super) fn has_settled(&self, digest: &str) -> bool {
        self.saved.settled == digest
    }

    /// Notes the digest of the messages before [`Reader::next_start`].
    pub(super) fn settle(&mut self, digest: String) {
        self.saved.settled = digest;
    }

    /// Takes back the last prompts, as far as the first that `is_live` finds by its time.
    pub(super) fn rewind<E>(
        &mut self,
        mut is_live: impl FnMut(i64) -> Result<bool, E>,
        sink: &mut Sink<'_>,
    ) -> Result<(), E> {
        let (saved, mut first) = (&mut self.saved, None);
        while let Some((created, _)) = saved.prompts.last() {
            if is_live(*created)? {
                break;
            }
            first = saved.prompts.pop();
        }
        if let Some((created, to)) = first {
            // A prompt that was read from the queue takes back all that was read since.
            let queued = saved.queued.iter().find(|it| it.entry.as_ref() == Some(&to));
            let created = queued.map_or(created, |it| it.at);
            sink.begin(&[&sink.conversation.session], None);
            sink.emit(EntryKind::Rewound { to });
            saved.undone.push((created, saved.latest));
            saved.from = saved.from.min(created);
        }
        Ok(())
    }

    /// Starts the entries of a message, or of one `part` of it.
    pub(super) fn begin(&self, created: i64, role: &str, part: &str, sink: &mut Sink<'_>) {
        let Saved { folder, undone, .. } = &self.saved;
        let undos = undone.iter().filter(|(from, to)| (from..=to).contains(&&created)).count();
        sink.begin(&[folder, &format!("{created}/{undos}"), role, part], timestamp(created));
    }

    /// Notes that a message has been read. The next read repeats it unless it `is_final`.
    pub(super) fn advance(&mut self, created: i64, is_final: bool) {
        self.saved.latest = self.saved.latest.max(created);
        self.next = Some(created.saturating_add(is_final.into()));
    }

    /// Reports a message under the user's role, and remembers it in case it is undone.
    pub(super) fn prompt(
        &mut self,
        created: i64,
        message: Partition<'_>,
        via: Option<Via>,
        sink: &mut Sink<'_>,
    ) {
        let usual = if created < self.busy_until { Via::MidTurn } else { Via::Prompt };
        self.last_prompt = Some(created);
        let prompts = &mut self.saved.prompts;
        if let Some(entry) = sink.message(message, via.unwrap_or(usual))
            && prompts.last().is_none_or(|(last, _)| *last < created)
        {
            remember(prompts, REMEMBERED_PROMPTS, (created, entry));
        }
    }

    /// Notes the start of a reply by `agent`.
    pub(super) fn reply(&mut self, created: i64, has_ended: bool, agent: &str) {
        // A plugin can add to a prompt, as ours adds a seed, after the reply to it has been created.
        let since = self.last_prompt.take().unwrap_or(created);
        self.unfinished_reply = (!has_ended).then_some(since);
        self.plan.is_proposed = false;
        if self.plan.text.is_none() || !matches!(agent, "plan" | "architect" | "compaction") {
            self.plan = Plan { since: created, ..Plan::default() };
        }
    }

    /// Notes a command or compaction that the next read must look at again.
    pub(super) fn still_running(&mut self, created: i64) {
        self.unfinished_task.get_or_insert(created);
    }

    /// Reports what a response cost. That stands even if the response is undone.
    pub(super) fn spend(&self, created: i64, completed: i64, amount: Amount, sink: &mut Sink<'_>) {
        if !amount.is_zero() {
            let times = format!("{created}/{completed}");
            sink.begin(&[&self.saved.folder, &times], timestamp(created));
            sink.emit(EntryKind::Usage(amount.response()));
        }
    }

    /// Notes a message that is read before its delivery.
    pub(super) fn enqueue(&mut self, message: &str, at: i64, entry: Option<String>) {
        self.saved.latest = self.saved.latest.max(at);
        self.saved.queued.retain(|it| it.message != message);
        remember(
            &mut self.saved.queued,
            REMEMBERED,
            Queued { message: message.to_owned(), at, entry },
        );
    }

    pub(super) fn queued_at(&self, message: &str) -> Option<i64> {
        self.saved.queued.iter().find(|it| it.message == message).map(|it| it.at)
    }

    /// Takes back the messages read from the queue that the user has since pulled out of it.
    pub(super) fn withdraw<E>(
        &mut self,
        mut exists: impl FnMut(&str) -> Result<bool, E>,
        sink: &mut Sink<'_>,
    ) -> Result<(), E> {
        for queued in &mut self.saved.queued {
            if !exists(&queued.message)?
                && let Some(entry) = queued.entry.take()
            {
                sink.begin(&[&sink.conversation.session], None);
                sink.emit(EntryKind::Withdrawn { entry });
            }
        }
        Ok(())
    }

    /// Notes that `call` goes on in the background as `job`.
    pub(super) fn detach(&mut self, job: &str, call: &str) {
        self.saved.jobs.retain(|(known, _)| known != job);
        remember(&mut self.saved.jobs, REMEMBERED, (job.to_owned(), call.to_owned()));
    }

    pub(super) fn call_of(&self, job: &str) -> Option<&str> {
        self.saved.jobs.iter().find(|(known, _)| known == job).map(|(_, call)| call.as_str())
    }

    /// Where the next read starts.
    pub(super) fn next_start(&self) -> i64 {
        let plan = (self.plan.text.is_some() || self.plan.is_proposed).then_some(self.plan.since);
        let starts = [self.next, self.unfinished_reply, self.unfinished_task, plan];
        starts.into_iter().flatten().min().unwrap_or(self.saved.from)
    }

    fn finish(self) -> Saved {
        Saved { from: self.next_start(), ..self.saved }
    }
}

fn remember<T>(recent: &mut Vec<T>, limit: usize, item: T) {
    if recent.len() >= limit {
        recent.remove(0);
    }
    recent.push(item);
}
