"""From a column of text to numbers, words, units and times."""
