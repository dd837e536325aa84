"""Made-up agents at work, for `runglass demo`."""
