"""Limits that the model shares with the rules around it."""

# No instrument or lab measures anything this large. Such a number is a system's marker for "no value".
ABSURD = 1e15
# One or two late assays are routine. After this many usual intervals with none, the estimate is going unchecked.
OVERDUE_INTERVALS = 3
