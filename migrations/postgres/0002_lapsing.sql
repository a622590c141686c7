-- The folders that bundles were exported to after their handoffs, so that an erasure reaches them.
CREATE TABLE exports (
    project TEXT NOT NULL,
    folder  TEXT NOT NULL,
    UNIQUE (project, folder)
);

-- An item can lapse: it is then neither open nor closed.
ALTER TABLE items ADD COLUMN lapsed BIGINT NOT NULL DEFAULT 0;
CREATE INDEX items_lapsed ON items (thread, seq) WHERE lapsed = 1;

-- An item that a person or an agent has reopened is pinned, and never lapses.
-- The JSON is edited as text, since jsonb can't hold a NUL.
UPDATE items SET item = substr(item, 1, length(item) - 1) || ',"pinned":true}'
WHERE (thread, id) IN (
    SELECT thread, substr(line, strpos(line, '"reopens":"') + 11, 26) FROM events
    WHERE kind = 'reopened' AND line NOT LIKE '%"by":"system"%'
);

-- The project whose notes began the thread, where several share a SQLite file.
ALTER TABLE threads ADD COLUMN owner TEXT;

-- Each event of a handoff. Format 1 stored an unreadable reply as one violation of R6.
CREATE VIEW handoff_events AS
SELECT project, thread, kind, event, handoff,
       CASE WHEN kind = 'receipt' THEN 'delivery' ELSE event ->> 'writer' END AS writer,
       CASE WHEN event ->> 'unreadable' IS NOT NULL
              OR event -> 'violations' -> 0 ->> 'detail' LIKE 'the reply %' THEN 1 ELSE 0 END AS unreadable,
       CASE WHEN event ->> 'spend' IS NOT NULL THEN
           least((event -> 'spend' ->> 'tokens_in')::numeric + (event -> 'spend' ->> 'tokens_out')::numeric, 1000000000000) END AS tokens
FROM (
    -- `subject` is indexed, and so a join on `handoff` reads only that handoff's events.
    SELECT t.project, t.name AS thread, e.kind, e.subject AS handoff, replace(e.line, '\u0000', '\ufffd')::jsonb AS event
    FROM events e CROSS JOIN threads t
    WHERE t.id = e.thread AND e.subject IS NOT NULL AND e.kind IN ('attempt', 'yielded', 'outcome', 'receipt')
) stored;

CREATE OR REPLACE VIEW audit_violations AS
SELECT project, thread, handoff, event ->> 'at' AS at, kind AS source,
       event ->> 'from' AS from_engine, event ->> 'to' AS to_engine, event ->> 'phase' AS phase,
       event ->> 'writer' AS writer, v.value ->> 'rule' AS rule, v.value ->> 'item' AS item
FROM handoff_events, jsonb_array_elements(event -> 'violations') v
WHERE kind IN ('attempt', 'receipt') AND unreadable = 0;

CREATE OR REPLACE VIEW audit_attempts AS
SELECT project, thread, handoff, event ->> 'at' AS at,
       event ->> 'from' AS from_engine, event ->> 'to' AS to_engine, event ->> 'phase' AS phase,
       writer, (event ->> 'number')::bigint AS number, event ->> 'mode' AS mode,
       jsonb_array_length(event -> 'violations')::bigint * (1 - unreadable) AS violations, unreadable
FROM handoff_events
WHERE kind = 'attempt';

-- A handoff has at most two outcomes: parked, and then its last. `sort_time` is `at` in a form that
-- sorts as time does, however many decimals it has. Of a handoff's receipts, the best counts.
CREATE OR REPLACE VIEW audit_handoffs AS
SELECT project, thread, handoff,
       coalesce(max(event ->> 'began'), min(event ->> 'at')) AS at,
       max(event ->> 'from') AS from_engine, max(event ->> 'to') AS to_engine, max(event ->> 'phase') AS phase,
       coalesce(max(writer) FILTER (WHERE event ->> 'number' = '1'),
                max(writer) FILTER (WHERE kind = 'outcome')) AS writer,
       coalesce(max(event ->> 'status') FILTER (WHERE event ->> 'status' <> 'parked'),
                max(event ->> 'status'), 'unfinished') AS status,
       max(event ->> 'mode') FILTER (WHERE event ->> 'status' = 'accepted') AS mode,
       count(*) FILTER (WHERE event ->> 'number' = '1' AND event ->> 'violations' = '[]' AND unreadable = 0
                          AND event ->> 'mode' NOT IN ('human', 'forced')) AS first_pass,
       count(*) FILTER (WHERE event ->> 'regated' = 'false') AS attempts,
       extract(epoch FROM max(event ->> 'at') FILTER (WHERE event ->> 'status' <> 'parked')::timestamptz
                        - max(event ->> 'at') FILTER (WHERE event ->> 'status' = 'parked')::timestamptz) AS wait,
       coalesce(min(event ->> 'delivery'), 'pending') AS delivery,
       rtrim(coalesce(max(event ->> 'began'), min(event ->> 'at')), 'Z') COLLATE "C" AS sort_time
FROM handoff_events
GROUP BY project, thread, handoff;

CREATE OR REPLACE VIEW audit_reviews AS
SELECT project, thread, event ->> 'subject' AS subject, event ->> 'at' AS at,
       event ->> 'gate' AS gate, event ->> 'outcome' AS outcome, event ->> 'reason' AS reason,
       event ->> 'producer' AS producer, rtrim(event ->> 'at', 'Z') COLLATE "C" AS sort_time
FROM gate_events
WHERE kind = 'reviewed' AND event ->> 'gate' <> '';

-- A fleet has a thread for each conversation, and each call is about one.
CREATE INDEX conversations_by_thread ON conversations (thread);
