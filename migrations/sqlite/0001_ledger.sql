-- The heads are kept apart from the events, so that a tail cut off shows.
CREATE TABLE threads (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    project   TEXT NOT NULL,
    name      TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    hash      TEXT NOT NULL,
    gate_seq  INTEGER NOT NULL,
    gate_hash TEXT NOT NULL,
    budget    TEXT NOT NULL,
    UNIQUE (project, name)
);

-- `line` is the event. The other columns repeat parts of it, for look-up.
CREATE TABLE events (
    thread  INTEGER NOT NULL,
    stream  TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    id      TEXT NOT NULL,
    kind    TEXT NOT NULL,
    key     TEXT,
    subject TEXT,
    line    TEXT NOT NULL
);
CREATE UNIQUE INDEX events_by_seq ON events (thread, stream, seq);
CREATE INDEX events_by_id ON events (id);
CREATE UNIQUE INDEX events_by_key ON events (thread, stream, key) WHERE key IS NOT NULL;
CREATE INDEX events_by_subject ON events (subject, kind) WHERE subject IS NOT NULL;

-- Holds a row only inside the transaction of an erasure, where nobody else can see it.
CREATE TABLE erasing (thread INTEGER PRIMARY KEY);

CREATE TRIGGER events_refuse_update BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

CREATE TRIGGER events_refuse_delete BEFORE DELETE ON events
WHEN OLD.thread NOT IN (SELECT thread FROM erasing)
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

-- INSERT OR REPLACE deletes a row without firing the trigger above.
CREATE TRIGGER events_refuse_replace BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE thread = NEW.thread AND stream = NEW.stream AND seq = NEW.seq)
  OR NEW.key IS NOT NULL
     AND EXISTS (SELECT 1 FROM events WHERE thread = NEW.thread AND stream = NEW.stream AND key = NEW.key)
BEGIN SELECT RAISE(FAIL, 'events are append-only'); END;

CREATE TABLE blobs (
    thread INTEGER NOT NULL,
    digest TEXT NOT NULL,
    zstd   BLOB NOT NULL,
    UNIQUE (thread, digest)
);

-- A projection: `rebuild` makes it anew from the events.
CREATE TABLE items (
    thread INTEGER NOT NULL,
    id     TEXT NOT NULL,
    seq    INTEGER NOT NULL,
    open   INTEGER NOT NULL,
    item   TEXT NOT NULL,
    UNIQUE (thread, id)
);
CREATE INDEX items_by_state ON items (thread, open, seq);
CREATE INDEX items_by_ending ON items (thread, substr(id, 23));

CREATE TABLE conversations (
    project TEXT NOT NULL,
    engine  TEXT NOT NULL,
    session TEXT NOT NULL,
    thread  INTEGER NOT NULL,
    about   TEXT NOT NULL,
    resume  TEXT NOT NULL,
    UNIQUE (project, engine, session)
);

-- The transcript entries already imported, and the thread's head before and after each.
CREATE TABLE marks (
    mark       BLOB NOT NULL,
    thread     INTEGER NOT NULL,
    seq_before INTEGER NOT NULL,
    seq_after  INTEGER NOT NULL,
    PRIMARY KEY (mark, thread, seq_before)
) WITHOUT ROWID;

-- Enough to know an erased text when it comes again, and not enough to read it.
CREATE TABLE erased_texts (
    project TEXT NOT NULL,
    bytes   INTEGER NOT NULL,
    sieve   INTEGER NOT NULL,
    salt    TEXT NOT NULL,
    digest  TEXT NOT NULL
);

CREATE VIEW gate_events AS
SELECT t.project, t.name AS thread, e.seq, e.kind, e.line AS event
FROM events e JOIN threads t ON t.id = e.thread
WHERE e.subject IS NOT NULL;

CREATE VIEW audit_violations AS
SELECT project, thread, event ->> 'handoff' AS handoff, event ->> 'at' AS at, kind AS source,
       event ->> 'from' AS from_engine, event ->> 'to' AS to_engine, event ->> 'phase' AS phase,
       event ->> 'writer' AS writer, v.value ->> 'rule' AS rule, v.value ->> 'item' AS item
FROM gate_events, json_each(event, '$.violations') v
WHERE kind IN ('attempt', 'receipt');

CREATE VIEW audit_attempts AS
SELECT project, thread, event ->> 'handoff' AS handoff, event ->> 'at' AS at,
       event ->> 'from' AS from_engine, event ->> 'to' AS to_engine, event ->> 'phase' AS phase,
       event ->> 'writer' AS writer, event ->> 'number' AS number, event ->> 'mode' AS mode,
       json_array_length(event, '$.violations') AS violations
FROM gate_events
WHERE kind = 'attempt';

-- A handoff has at most two outcomes: parked, and then its last.
CREATE VIEW audit_handoffs AS
SELECT project, thread, event ->> 'handoff' AS handoff,
       coalesce(max(event ->> 'began'), min(event ->> 'at')) AS at,
       max(event ->> 'from') AS from_engine, max(event ->> 'to') AS to_engine, max(event ->> 'phase') AS phase,
       coalesce(max(event ->> 'writer') FILTER (WHERE event ->> 'number' = 1),
                max(event ->> 'writer') FILTER (WHERE kind = 'outcome')) AS writer,
       coalesce(max(event ->> 'status') FILTER (WHERE event ->> 'status' <> 'parked'),
                max(event ->> 'status'), 'unfinished') AS status,
       max(event ->> 'mode') FILTER (WHERE event ->> 'status' = 'accepted') AS mode,
       count(*) FILTER (WHERE event ->> 'number' = 1 AND event ->> 'violations' = '[]'
                          AND event ->> 'mode' NOT IN ('human', 'forced')) AS first_pass,
       count(*) FILTER (WHERE event ->> 'regated' = 0) AS attempts,
       round((julianday(max(event ->> 'at') FILTER (WHERE event ->> 'status' <> 'parked'))
            - julianday(max(event ->> 'at') FILTER (WHERE event ->> 'status' = 'parked'))) * 86400, 3) AS wait
FROM gate_events
WHERE kind IN ('attempt', 'yielded', 'outcome')
GROUP BY project, thread, event ->> 'handoff';

CREATE VIEW audit_reviews AS
SELECT project, thread, event ->> 'subject' AS subject, event ->> 'at' AS at,
       event ->> 'gate' AS gate, event ->> 'outcome' AS outcome, event ->> 'reason' AS reason,
       event ->> 'producer' AS producer
FROM gate_events
WHERE kind = 'reviewed' AND event ->> 'gate' <> '';
