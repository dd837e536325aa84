"""See what your coding agent is doing, when it will finish and what it costs."""
