//! Opening a ledger, its transactions and its threads.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::erase::Fingerprints;
use crate::error::{Error, Result};
use crate::redact::{Known, Redactor};
use crate::store::{Intent, Row, Store, params};
use crate::{Budget, Head, Id, Location};

/// Tells the time at which an event is written.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// One project's threads, in SQLite or PostgreSQL.
///
/// It is one connection, so it is `Send` and not `Sync`. Any number of them, in one process or in
/// many, can use the same store at once.
///
/// ```
/// use noloss_ledger::{By, Draft, ItemKind, Ledger, Opened};
///
/// let ledger = Ledger::in_memory()?;
/// let mut writer = ledger.write("main")?;
/// let question = writer.append(Draft::open(By::Agent, Opened::new(ItemKind::Question, "Cap retries?")))?;
/// let thread = writer.commit()?;
///
/// assert_eq!(ledger.open_items(&thread)?[0].id, question.id);
/// # Ok::<(), noloss_ledger::Error>(())
/// ```
pub struct Ledger {
    pub(crate) store: Box<dyn Store>,
    pub(crate) project: String,
    location: Location,
    pub(crate) redactor: Redactor,
    /// The secrets of the conversation that is being imported.
    pub(crate) known: RefCell<Known>,
    clock: Clock,
    pub(crate) erased: RefCell<Fingerprints>,
    redacted: Cell<u64>,
    depth: Cell<u32>,
}

/// A thread as it stood when it was looked up. Reads through it end at that head.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Thread {
    #[serde(skip)]
    pub(crate) row: u64,
    /// Its name.
    pub name: String,
    /// The end of its events.
    pub head: Head,
    #[serde(skip)]
    pub(crate) gate_head: Head,
    /// Its spend and caps.
    pub budget: Budget,
}

/// A thread has two chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Work,
    Gate,
}

impl Stream {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Gate => "gate",
        }
    }
}

const THREAD_COLUMNS: &str = "id, name, seq, hash, gate_seq, gate_hash, budget";

impl Thread {
    fn from_row(row: &dyn Row) -> Result<Self> {
        Ok(Self {
            row: row.number(0)?,
            name: row.parsed(1)?,
            head: Head { seq: row.number(2)?, hash: row.parsed(3)? },
            gate_head: Head { seq: row.number(4)?, hash: row.parsed(5)? },
            // A projection: if it is damaged, the gate and `check` say so and `rebuild` repairs it.
            budget: row.json(6).unwrap_or_default(),
        })
    }

    pub(crate) fn head_of(&self, stream: Stream) -> Head {
        match stream {
            Stream::Work => self.head,
            Stream::Gate => self.gate_head,
        }
    }

    /// The same thread, for reading its events no further than an earlier head.
    pub fn up_to(&self, head: Head) -> Self {
        Self { head, ..self.clone() }
    }
}

impl Ledger {
    /// Opens a SQLite ledger, creating it if need be, private to the user.
    #[cfg(feature = "sqlite")]
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let store = crate::store::sqlite::Sqlite::open(path.as_ref())?;
        Self::on(store, Location::of_file(path.as_ref()), "")
    }

    /// An empty ledger that lasts as long as the value.
    #[cfg(feature = "sqlite")]
    pub fn in_memory() -> Result<Self> {
        Self::on(crate::store::sqlite::Sqlite::in_memory()?, Location::Memory, "")
    }

    /// Opens one project's ledger in a PostgreSQL database.
    ///
    /// What the URL leaves out comes from libpq's variables (`PGHOST`, `PGPASSWORD` and so on) and
    /// from its files under `HOME`, such as `.pgpass`. `variable` looks those variables up:
    /// `|name| std::env::var(name).ok()` reads this process's.
    ///
    /// The client blocks, so use the ledger outside any async runtime.
    #[cfg(feature = "postgres")]
    pub fn connect(
        url: &str,
        variable: impl Fn(&str) -> Option<String>,
        project: &str,
    ) -> Result<Self> {
        let store = crate::store::postgres::Postgres::connect(url, &variable)?;
        let location = Location::Server(store.place().to_owned());
        Self::on(store, location, project)
    }

    fn on(store: impl Store + 'static, location: Location, project: &str) -> Result<Self> {
        let ledger = Self {
            store: Box::new(store),
            project: project.to_owned(),
            location,
            redactor: Redactor::default(),
            known: RefCell::default(),
            clock: Arc::new(Timestamp::now),
            erased: RefCell::default(),
            redacted: Cell::new(0),
            depth: Cell::new(0),
        };
        match ledger.load_fingerprints() {
            // A damaged store must open for `check` to report on it. Each write loads them again.
            Ok(()) | Err(Error::Damaged(_)) => Ok(ledger),
            Err(error) => Err(error),
        }
    }

    /// The same ledger, leaving these exact strings unredacted.
    pub fn allowing(self, not_secret: Vec<String>) -> Self {
        Self { redactor: Redactor::allowing(not_secret), ..self }
    }

    /// The same ledger, taking the time from `clock` instead of the system.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The time by the ledger's clock, to the millisecond.
    pub fn now(&self) -> Timestamp {
        let now = (self.clock)();
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
    }

    /// Where the ledger is, with no password.
    pub fn place(&self) -> &str {
        self.store.place()
    }

    /// Where the ledger is, in a form that tells it from its copies.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The text as the ledger would store it, with its secrets replaced.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let (text, count) = self.redactor.redact(text, &self.known.borrow(), &mut Known::default());
        let (text, erased) = self.erased.borrow().remove_from(text);
        self.count_redacted(count + erased);
        text
    }

    pub(crate) fn count_redacted(&self, secrets: u64) {
        self.redacted.set(self.redacted.get() + secrets);
    }

    pub(crate) fn redact_in_place(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.redact(text) {
            *text = clean;
        }
    }

    /// Redacts every string in a JSON value.
    pub fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.redact_in_place(text),
            Value::Array(values) => values.iter_mut().for_each(|value| self.redact_json(value)),
            Value::Object(fields) => fields.values_mut().for_each(|value| self.redact_json(value)),
            _ => {}
        }
    }

    /// How many secrets have been redacted through this value.
    pub fn secrets_redacted(&self) -> u64 {
        self.redacted.get()
    }

    /// Mints the id of a handoff, which several events share.
    pub fn mint(&self) -> Id {
        Id::mint()
    }

    /// Every thread, oldest first.
    pub fn threads(&self) -> Result<Vec<Thread>> {
        let sql = format!("SELECT {THREAD_COLUMNS} FROM threads WHERE project = ?1 ORDER BY id");
        self.store.all(&sql, params![&self.project], Thread::from_row)
    }

    /// The thread of this name, if there is one.
    pub fn find_thread(&self, name: &str) -> Result<Option<Thread>> {
        let sql = format!("SELECT {THREAD_COLUMNS} FROM threads WHERE project = ?1 AND name = ?2");
        self.store.one(&sql, params![&self.project, name], Thread::from_row)
    }

    /// The thread of this name.
    pub fn thread(&self, name: &str) -> Result<Thread> {
        self.find_thread(name)?.ok_or_else(|| Error::UnknownThread(name.to_owned()))
    }

    /// Locks a thread until the transaction ends, creating it if need be.
    pub(crate) fn lock_thread(&self, name: &str) -> Result<Thread> {
        // Names go into commands that a seed suggests, so none needs quoting.
        let plain = |c: char| c.is_alphanumeric() || "-_./:".contains(c);
        if !name.starts_with(char::is_alphanumeric) || name.len() > 100 || !name.chars().all(plain)
        {
            return Err(Error::ThreadName(name.escape_debug().to_string()));
        }
        self.store.lock(&format!("thread/{}/{name}", self.project))?;
        if let Some(thread) = self.find_thread(name)? {
            return Ok(thread);
        }
        self.store.execute(
            "INSERT INTO threads (project, name, seq, hash, gate_seq, gate_hash, budget)
             VALUES (?1, ?2, 0, ?3, 0, ?3, '{}')",
            params![&self.project, name, &crate::Hash::START.to_string()],
        )?;
        self.thread(name)
    }

    pub(crate) fn save_heads(&self, thread: &Thread) -> Result<()> {
        let Thread { row, head, gate_head, budget, .. } = thread;
        let (hash, gate_hash) = (head.hash.to_string(), gate_head.hash.to_string());
        self.store.execute(
            "UPDATE threads SET seq = ?2, hash = ?3, gate_seq = ?4, gate_hash = ?5, budget = ?6 WHERE id = ?1",
            params![*row, head.seq, &hash, gate_head.seq, &gate_hash, &serde_json::to_string(budget)?],
        )
    }

    /// Starts a transaction that several writes can share. They nest.
    pub fn transaction(&self) -> Result<Transaction<'_>> {
        self.begin(Intent::Write)
    }

    /// Runs `read` on one state of the ledger, whatever others write meanwhile.
    pub fn consistently<T, E: From<Error>>(
        &self,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let transaction = self.begin(Intent::Read)?;
        let value = read()?;
        transaction.commit()?;
        Ok(value)
    }

    pub(crate) fn begin(&self, intent: Intent) -> Result<Transaction<'_>> {
        let depth = self.depth.get();
        match depth {
            0 => self.store.begin(intent, &self.project)?,
            _ => self.store.script("SAVEPOINT nested")?,
        }
        self.depth.set(depth + 1);
        let transaction = Transaction { ledger: self, outermost: depth == 0, open: true };
        if depth == 0 && intent != Intent::Read {
            self.load_fingerprints()?;
        }
        Ok(transaction)
    }
}

/// Work that is undone unless it is committed.
#[must_use]
pub struct Transaction<'a> {
    ledger: &'a Ledger,
    outermost: bool,
    open: bool,
}

impl Transaction<'_> {
    /// Keeps the work. It is durable once the outermost transaction has committed.
    pub fn commit(mut self) -> Result<()> {
        let store = &self.ledger.store;
        if self.outermost { store.commit() } else { store.script("RELEASE nested") }?;
        self.open = false;
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.ledger.depth.set(self.ledger.depth.get() - 1);
        if self.open {
            let undo =
                if self.outermost { "ROLLBACK" } else { "ROLLBACK TO nested; RELEASE nested" };
            self.ledger.store.undo(undo);
        }
    }
}
