"""The operator page in real Chromium, against the real daemon and simulator, which the tests of this package share."""
