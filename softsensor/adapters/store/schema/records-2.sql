-- An upload, an import, or one version of a file in the watch folder. The analysis '' is the sensor's product.
CREATE TABLE batches (
    id INTEGER PRIMARY KEY,
    sensor TEXT NOT NULL,
    analysis TEXT NOT NULL,
    at REAL NOT NULL,
    who TEXT NOT NULL,
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    heading TEXT NOT NULL,
    digest TEXT NOT NULL,
    results INTEGER NOT NULL,
    doubt TEXT NOT NULL
);
CREATE INDEX batches_by_digest ON batches (sensor, analysis, digest);

-- Each time that a batch was taken, held for a person or undone. Rows are only ever added.
CREATE TABLE batch_states (
    seq INTEGER PRIMARY KEY, batch INTEGER NOT NULL, at REAL NOT NULL, who TEXT NOT NULL, state TEXT NOT NULL
);
CREATE INDEX batch_states_by_batch ON batch_states (batch);
CREATE VIEW batches_now AS SELECT *,
    (SELECT state FROM batch_states WHERE batch = batches.id ORDER BY seq DESC LIMIT 1) AS state FROM batches;

-- All that the lab and people have said about samples. Only `assay` ever changes: it is worked out from the rest.
-- `replaces` and `apart_from` are claim ids with commas between them.
CREATE TABLE claims (
    id INTEGER PRIMARY KEY,
    sensor TEXT NOT NULL,
    analysis TEXT NOT NULL,
    kind TEXT NOT NULL,
    drawn_at REAL NOT NULL,
    value REAL,
    sample_id TEXT NOT NULL,
    source TEXT NOT NULL,
    origin TEXT NOT NULL,
    who TEXT NOT NULL,
    at REAL NOT NULL,
    reported_at REAL NOT NULL,
    known_at REAL NOT NULL,
    dated REAL,
    replaces TEXT NOT NULL,
    apart_from TEXT NOT NULL,
    batch INTEGER,
    assay INTEGER
);
CREATE INDEX claims_by_draw ON claims (sensor, analysis, drawn_at);
CREATE INDEX claims_by_assay ON claims (sensor, assay);
CREATE INDEX claims_by_batch ON claims (batch) WHERE batch IS NOT NULL;

-- A revision is now what the claims added up to at that time. It is withdrawn if no claim stood behind it any more.
ALTER TABLE revisions ADD COLUMN analysis TEXT NOT NULL DEFAULT '';
ALTER TABLE revisions ADD COLUMN cause TEXT NOT NULL DEFAULT '';
ALTER TABLE revisions ADD COLUMN is_withdrawn INTEGER NOT NULL DEFAULT 0;

-- Noted samples move from the state table, first, as they came before their results.
-- One was answered if an assay had its draw time.
INSERT INTO claims
SELECT NULL, sensor, '', 'noted', drawn_at, NULL, sample_id, 'hand', '', who, drawn_at, drawn_at, drawn_at,
    NULL, '', '', NULL,
    (SELECT id FROM assays WHERE sensor = noted.sensor AND abs(drawn_at - noted.drawn_at) < 0.0005)
FROM (
    SELECT state.sensor, json_extract(draw.value, '$.drawn_at') AS drawn_at,
        json_extract(draw.value, '$.sample_id') AS sample_id, json_extract(draw.value, '$.who') AS who
    FROM (SELECT sensor, json AS draws FROM state WHERE key = 'draws' AND json_valid(json)) AS state,
        json_each(state.draws) AS draw
) AS noted;
DELETE FROM state WHERE key = 'draws';

-- Each revision of schema 1 becomes a claim that replaces those before it. A later revision with no decision came
-- from the lab, even if the first was typed. A retraction that was later overturned is left out, so it stays overturned.
-- A decision is kept apart from the other assays within 12 hours, the longest span of one sample's claims.
INSERT INTO claims
SELECT noted + seq, sensor, '', kind, drawn_at, value, sample_id, origin, CASE kind WHEN 'reported' THEN origin ELSE '' END,
    who, at, CASE WHEN is_first THEN reported_at ELSE at END, reported_at, NULL,
    coalesce((SELECT group_concat(r.noted + seq) FROM revisions WHERE sensor = r.sensor AND id = r.id AND seq < r.seq), ''),
    CASE WHEN decision = 'none' THEN '' ELSE coalesce((
        SELECT group_concat(r.noted + seq) FROM revisions
        WHERE sensor = r.sensor AND id != r.id AND drawn_at BETWEEN r.drawn_at - 43200 AND r.drawn_at + 43200
    ), '') END,
    NULL, id
FROM (
    SELECT *,
        CASE WHEN decision != 'none' THEN decision WHEN is_first AND source = 'hand' THEN 'typed' ELSE 'reported' END
            AS kind,
        CASE WHEN is_first THEN source WHEN decision != 'none' THEN 'hand'
            WHEN who IN ('opcua', 'folder', 'influxdb') THEN who ELSE 'import' END AS origin
    FROM (
        SELECT *, (SELECT count(*) FROM claims WHERE kind = 'noted') AS noted,
            seq = (SELECT min(seq) FROM revisions WHERE sensor = own.sensor AND id = own.id) AS is_first,
            seq = (SELECT max(seq) FROM revisions WHERE sensor = own.sensor AND id = own.id) AS is_last
        FROM revisions AS own
    )
    WHERE decision != 'retracted' OR is_last
) AS r;

-- The answers to recent changes through the API, so that a retry changes nothing more.
CREATE TABLE replies (
    who TEXT NOT NULL,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    request TEXT NOT NULL,
    status INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (who, key)
);
CREATE INDEX replies_by_time ON replies (at);
