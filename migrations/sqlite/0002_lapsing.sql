-- The folders that bundles were exported to after their handoffs, so that an erasure reaches them.
CREATE TABLE exports (
    project TEXT NOT NULL,
    folder  TEXT NOT NULL,
    UNIQUE (project, folder)
);

-- An item can lapse: it is then neither open nor closed.
ALTER TABLE items ADD COLUMN lapsed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX items_lapsed ON items (thread, seq) WHERE lapsed = 1;

-- An item that a person or an agent has reopened is pinned, and never lapses.
UPDATE items SET item = substr(item, 1, length(item) - 1) || ',"pinned":true}'
WHERE (thread, id) IN (
    SELECT thread, substr(line, instr(line, '"reopens":"') + 11, 26) FROM events
    WHERE kind = 'reopened' AND line NOT LIKE '%"by":"system"%'
);

-- The project whose notes began the thread, where several share a SQLite file.
ALTER TABLE threads ADD COLUMN owner TEXT;
