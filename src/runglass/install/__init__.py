"""Putting hooks into agents' settings, taking them out, and checking that all is well."""
