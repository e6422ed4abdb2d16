-- Every statement of an assay's result. Rows are only ever added.
CREATE TABLE revisions (
    seq INTEGER PRIMARY KEY,
    sensor TEXT NOT NULL,
    at REAL NOT NULL,
    who TEXT NOT NULL,
    id INTEGER NOT NULL,
    drawn_at REAL NOT NULL,
    reported_at REAL NOT NULL,
    value REAL NOT NULL,
    source TEXT NOT NULL,
    sample_id TEXT NOT NULL,
    decision TEXT NOT NULL
);
CREATE INDEX revisions_by_assay ON revisions (sensor, id);
CREATE INDEX revisions_by_draw ON revisions (sensor, drawn_at);
CREATE VIEW assays AS SELECT * FROM revisions AS r
    WHERE seq = (SELECT max(seq) FROM revisions WHERE sensor = r.sensor AND id = r.id);

CREATE TABLE windows (
    sensor TEXT, id INTEGER, inputs TEXT NOT NULL, step REAL NOT NULL, cells BLOB NOT NULL, PRIMARY KEY (sensor, id)
);
CREATE TABLE outcomes (
    sensor TEXT, id INTEGER, state TEXT NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (sensor, id)
) WITHOUT ROWID;
CREATE TABLE retired (sensor TEXT, id INTEGER, PRIMARY KEY (sensor, id)) WITHOUT ROWID;

CREATE TABLE models (sensor TEXT, version INTEGER, json TEXT NOT NULL, PRIMARY KEY (sensor, version));
CREATE TABLE activations (
    seq INTEGER PRIMARY KEY, sensor TEXT NOT NULL, at REAL NOT NULL, version INTEGER NOT NULL, reason TEXT NOT NULL
);
CREATE INDEX activations_by_sensor ON activations (sensor);
CREATE TABLE events (sensor TEXT, id INTEGER, json TEXT NOT NULL, PRIMARY KEY (sensor, id)) WITHOUT ROWID;
CREATE TABLE state (sensor TEXT, key TEXT, json TEXT NOT NULL, PRIMARY KEY (sensor, key));

CREATE TABLE audit (
    seq INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    who TEXT NOT NULL,
    sensor TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL,
    why TEXT NOT NULL
);
CREATE INDEX audit_by_sensor ON audit (sensor);
CREATE TABLE tokens (name TEXT PRIMARY KEY, role TEXT NOT NULL, hash TEXT NOT NULL) WITHOUT ROWID;

-- Points that InfluxDB has yet to acknowledge. A further change replaces the row, so the table stays bounded.
CREATE TABLE unsent (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    sensor TEXT NOT NULL,
    id INTEGER NOT NULL,
    at REAL NOT NULL,
    UNIQUE (kind, sensor, id, at) ON CONFLICT REPLACE
);

-- The last change that each process made to each sensor's assays.
CREATE TABLE touches (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    sensor TEXT NOT NULL,
    writer TEXT NOT NULL,
    UNIQUE (sensor, writer) ON CONFLICT REPLACE
);
