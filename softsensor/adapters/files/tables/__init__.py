"""From a grid to tables, and from a table to one trace for each tag."""
