-- A sensor's input names (JSON), in the order of the cells that refer to the layout.
CREATE TABLE layouts (id INTEGER PRIMARY KEY, sensor TEXT NOT NULL, inputs TEXT NOT NULL, UNIQUE (sensor, inputs));

-- Samples that are not yet packed. An index by sensor would make each tick write a page for every sensor.
CREATE TABLE recent (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    layout INTEGER NOT NULL,
    at REAL NOT NULL,
    unsent INTEGER NOT NULL DEFAULT 1,
    reason TEXT NOT NULL,
    cells BLOB NOT NULL
);
CREATE INDEX recent_unsent ON recent (seq) WHERE unsent;

CREATE TABLE blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sensor TEXT NOT NULL,
    layout INTEGER NOT NULL REFERENCES layouts,
    kind TEXT NOT NULL,  -- live, imported, or staged until its import is whole
    first REAL NOT NULL,
    last REAL NOT NULL,
    bytes INTEGER NOT NULL,
    unsent INTEGER NOT NULL,  -- so many rows at its end wait for InfluxDB
    aged_from REAL  -- retention counts from here
);
CREATE INDEX blocks_by_time ON blocks (sensor, kind, last, first);
CREATE INDEX blocks_by_age ON blocks (aged_from);
CREATE INDEX blocks_unsent ON blocks (id, unsent, bytes) WHERE unsent > 0;
CREATE TABLE contents (id INTEGER PRIMARY KEY REFERENCES blocks ON DELETE CASCADE, data BLOB NOT NULL);

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO counters VALUES ('lost', 0), ('set_aside', 0), ('delivering', 0);
