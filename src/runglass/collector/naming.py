"""Turns a sighting's working folder into what may be kept of it: a project, a branch and a commit."""

import os
from typing import NamedTuple

from runglass import projects
from runglass.capture.policy import Policy
from runglass.collector import repositories
from runglass.config import Config
from runglass.facts.events import Event
from runglass.facts.model import Facts, Observed
from runglass.facts.refusal import Refusal


class _Place(NamedTuple):
    project: str
    matches: tuple[str, ...]
    excluded: bool


class Naming:
    def __init__(self, config: Config, policy: Policy) -> None:
        self._config, self._policy = config, policy
        self._places: dict[str, _Place] = {}

    def named(self, seen: Observed) -> Facts | Refusal:
        """A session that enters an excluded project is refused from then on: its context holds that work."""
        facts, name = seen.facts, self._policy.name
        if seen.folder:
            place = self._places.get(seen.folder) or self._look_at(seen.folder)
            if place.excluded:
                return Refusal((facts.session.id,), since=facts.session.at)
            facts.session.project, facts.session.matches = place.project, place.matches
            facts.events += self._checkouts(facts, seen.folder)
        branches = {branch: branch and name(branch) for branch in {each.branch for each in facts.requests}}
        for request in facts.requests:
            request.branch = branches[request.branch]
        for event in facts.events:
            if event.branch or event.commit:
                event.branch = event.branch and name(event.branch)
                event.commit = event.commit and name(event.commit)
        return facts

    def _look_at(self, folder: str) -> _Place:
        folder_known = folder.replace("\0", "")
        project = repositories.project_of(folder_known)
        folders = {folder_known, os.path.realpath(folder_known), repositories.top_of(folder_known)}
        matched = [p for p in projects.patterns_in(self._config) if projects.matches(p, project, folders)]
        place = self._places[folder] = _Place(
            self._policy.name(project),
            tuple(sorted(set(map(self._policy.hashed, matched)))),
            any(projects.matches(pattern, project, folders) for pattern in self._config.exclude),
        )
        return place

    @staticmethod
    def _checkouts(facts: Facts, folder: str) -> list[Event]:
        """Where the repository stood at each live prompt and stop, and after each git command."""
        moments = [(e.key, e.at) for e in facts.events if e.hook and e.kind in ("prompt", "stop")]
        moments += [
            (c.key, c.ended_at) for c in facts.tools if c.hook and c.ended_at and c.command_class == "git"
        ]
        found = ((key, at, *repositories.checkout_at(folder, at)) for key, at in moments)
        # The key sorts before a stop's of the same time, so that the run is still open for it.
        return [
            Event(f"+checkout:{key}", at, "checkout", True, branch=branch, commit=commit)
            for key, at, branch, commit in found
            if branch or commit
        ]
