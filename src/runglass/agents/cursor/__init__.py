"""Cursor: its hooks and its settings. Built from its documentation; it has not been run live."""
