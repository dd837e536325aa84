"""The geometry of what pages draw as SVG: bars over time, and a session's timeline."""
