-- The format of the rows; see samples/blocks.py. Rows that are already stored keep format 1, and are not rewritten.
ALTER TABLE recent ADD COLUMN row_format INTEGER NOT NULL DEFAULT 1;
ALTER TABLE blocks ADD COLUMN row_format INTEGER NOT NULL DEFAULT 1;
