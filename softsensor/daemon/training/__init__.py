"""Runs retunes in a child process."""
