"""From traces to what a caller asked for: tags, assays or one series."""
