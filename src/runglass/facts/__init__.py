"""The vocabulary: sessions, events, tool calls and requests, and how two sightings merge."""
