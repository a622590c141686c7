-- The tables are those of the SQLite store, whose migration says what each is for.
CREATE TABLE threads (
    id        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project   TEXT NOT NULL,
    name      TEXT NOT NULL,
    seq       BIGINT NOT NULL,
    hash      TEXT NOT NULL,
    gate_seq  BIGINT NOT NULL,
    gate_hash TEXT NOT NULL,
    budget    TEXT NOT NULL,
    UNIQUE (project, name)
);

CREATE TABLE events (
    thread  BIGINT NOT NULL,
    stream  TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    id      TEXT NOT NULL,
    kind    TEXT NOT NULL,
    key     TEXT,
    subject TEXT,
    line    TEXT NOT NULL,
    PRIMARY KEY (thread, stream, seq)
);
CREATE INDEX events_by_id ON events (id);
CREATE UNIQUE INDEX events_by_key ON events (thread, stream, key) WHERE key IS NOT NULL;
CREATE INDEX events_by_subject ON events (subject, kind) WHERE subject IS NOT NULL;

CREATE TABLE erasing (thread BIGINT PRIMARY KEY);

CREATE FUNCTION noloss_refuse_change() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'DELETE' AND TG_TABLE_NAME = 'events' THEN
        IF EXISTS (SELECT 1 FROM erasing WHERE thread = OLD.thread) THEN
            RETURN OLD;
        END IF;
    END IF;
    RAISE EXCEPTION 'events are append-only' USING ERRCODE = 'integrity_constraint_violation';
END
$$;

CREATE TRIGGER events_refuse_change BEFORE UPDATE OR DELETE ON events
FOR EACH ROW EXECUTE FUNCTION noloss_refuse_change();

CREATE TRIGGER events_refuse_truncate BEFORE TRUNCATE ON events
FOR EACH STATEMENT EXECUTE FUNCTION noloss_refuse_change();

-- Events would be out of sight without their thread's row.
CREATE TRIGGER threads_refuse_removal BEFORE DELETE OR TRUNCATE ON threads
FOR EACH STATEMENT EXECUTE FUNCTION noloss_refuse_change();

CREATE TABLE blobs (
    thread BIGINT NOT NULL,
    digest TEXT NOT NULL,
    zstd   BYTEA NOT NULL,
    PRIMARY KEY (thread, digest)
);

CREATE TABLE items (
    thread BIGINT NOT NULL,
    id     TEXT NOT NULL,
    seq    BIGINT NOT NULL,
    open   BIGINT NOT NULL,
    item   TEXT NOT NULL,
    PRIMARY KEY (thread, id)
);
CREATE INDEX items_by_state ON items (thread, open, seq);
CREATE INDEX items_by_ending ON items (thread, substr(id, 23));

CREATE TABLE conversations (
    project TEXT NOT NULL,
    engine  TEXT NOT NULL,
    session TEXT NOT NULL,
    thread  BIGINT NOT NULL,
    about   TEXT NOT NULL,
    resume  TEXT NOT NULL,
    PRIMARY KEY (project, engine, session)
);

CREATE TABLE marks (
    mark       BYTEA NOT NULL,
    thread     BIGINT NOT NULL,
    seq_before BIGINT NOT NULL,
    seq_after  BIGINT NOT NULL,
    PRIMARY KEY (mark, thread, seq_before)
);
CREATE INDEX marks_by_thread ON marks (thread, seq_before);

CREATE TABLE erased_texts (
    project TEXT NOT NULL,
    bytes   BIGINT NOT NULL,
    sieve   BIGINT NOT NULL,
    salt    TEXT NOT NULL,
    digest  TEXT NOT NULL
);
CREATE INDEX erased_texts_by_project ON erased_texts (project);

-- jsonb can't hold a NUL, so the views show U+FFFD in its place.
CREATE VIEW gate_events AS
SELECT t.project, t.name AS thread, e.seq, e.kind, replace(e.line, '\u0000', '\ufffd')::jsonb AS event
FROM events e JOIN threads t ON t.id = e.thread
WHERE e.subject IS NOT NULL;

CREATE VIEW audit_violations AS
SELECT project, thread, event ->> 'handoff' AS handoff, event ->> 'at' AS at, kind AS source,
       event ->> 'from' AS from_engine, event ->> 'to' AS to_engine, event ->> 'phase' AS phase,
       event ->> 'writer' AS writer, v.value ->> 'rule' AS rule, v.value ->> 'item' AS item
FROM gate_events, jsonb_array_elements(event -> 'violations') v
WHERE kind IN ('attempt', 'receipt');

CREATE VIEW audit_attempts AS
SELECT project, thread, event ->> 'handoff' AS handoff, event ->> 'at' AS at,
       event ->> 'from' AS from_engine, event ->> 'to' AS to_engine, event ->> 'phase' AS phase,
       event ->> 'writer' AS writer, (event ->> 'number')::bigint AS number, event ->> 'mode' AS mode,
       jsonb_array_length(event -> 'violations')::bigint AS violations
FROM gate_events
WHERE kind = 'attempt';

-- A handoff has at most two outcomes: parked, and then its last.
CREATE VIEW audit_handoffs AS
SELECT project, thread, event ->> 'handoff' AS handoff,
       coalesce(max(event ->> 'began'), min(event ->> 'at')) AS at,
       max(event ->> 'from') AS from_engine, max(event ->> 'to') AS to_engine, max(event ->> 'phase') AS phase,
       coalesce(max(event ->> 'writer') FILTER (WHERE event ->> 'number' = '1'),
                max(event ->> 'writer') FILTER (WHERE kind = 'outcome')) AS writer,
       coalesce(max(event ->> 'status') FILTER (WHERE event ->> 'status' <> 'parked'),
                max(event ->> 'status'), 'unfinished') AS status,
       max(event ->> 'mode') FILTER (WHERE event ->> 'status' = 'accepted') AS mode,
       count(*) FILTER (WHERE event ->> 'number' = '1' AND event ->> 'violations' = '[]'
                          AND event ->> 'mode' NOT IN ('human', 'forced')) AS first_pass,
       count(*) FILTER (WHERE event ->> 'regated' = 'false') AS attempts,
       extract(epoch FROM max(event ->> 'at') FILTER (WHERE event ->> 'status' <> 'parked')::timestamptz
                        - max(event ->> 'at') FILTER (WHERE event ->> 'status' = 'parked')::timestamptz) AS wait
FROM gate_events
WHERE kind IN ('attempt', 'yielded', 'outcome')
GROUP BY project, thread, event ->> 'handoff';

CREATE VIEW audit_reviews AS
SELECT project, thread, event ->> 'subject' AS subject, event ->> 'at' AS at,
       event ->> 'gate' AS gate, event ->> 'outcome' AS outcome, event ->> 'reason' AS reason,
       event ->> 'producer' AS producer
FROM gate_events
WHERE kind = 'reviewed' AND event ->> 'gate' <> '';
