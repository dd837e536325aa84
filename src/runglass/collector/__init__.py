"""Gathers facts from the spool and the transcripts."""
