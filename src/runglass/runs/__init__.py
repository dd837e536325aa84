"""Runs, as a pure function of a session's facts."""
