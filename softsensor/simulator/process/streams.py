"""Each source of chance has random numbers of its own, so that switching one on changes none of the others."""

from enum import IntEnum


class Stream(IntEnum):
    CAMPAIGN = 0
    LAB = 1
    INSTRUMENTS = 2
    FEED_LAB = 3
    ANALYSER = 4
    GRADE_CHANGES = 5
    GRADES = 6
