"""Every limit and threshold, each with its reason. `emit` imports this, so it imports nothing."""

# ruff: noqa: F403
from runglass.limits.agents import *
from runglass.limits.capture import *
from runglass.limits.core import *
from runglass.limits.forecast import *
from runglass.limits.live import *
from runglass.limits.reporters import *
from runglass.limits.reports import *
from runglass.limits.team import *
from runglass.limits.web import *
