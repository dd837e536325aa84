"""What happens in the demo: ten weeks of history, and four sessions that are at work now."""

from collections.abc import Generator, Iterator
from itertools import count
from random import Random

from runglass.clock import DAY_MS
from runglass.demo import cast
from runglass.demo.script import BUILD, EDIT, GIT, LOOKING, TEST, Script

DAYS = 70
# The usual number of steps in a task of each category.
LENGTHS = {"implement": 26, "fix": 16, "refactor": 18, "test": 12, "plan": 9, "review": 10, "docs": 7}
READ_ONLY = ("explain", "plan", "review")


def _run(script: Script, category: str, prompt: str) -> None:
    dice = script.dice
    script.ask(category, prompt)
    steps = 1 + int(LENGTHS.get(category, 3) * dice.lognormvariate(-0.2, 0.6))
    if steps > 12 and script.facts.session.agent == "claude_code" and dice.random() < 0.45:
        script.delegate(["Explore", "Plan"][: dice.randint(1, 2)], 7)
    if steps > 8 and dice.random() < 0.15:
        script.question(50)
    if category in READ_ONLY:
        script.work(steps, LOOKING)
    elif category == "git":
        script.work(3, (GIT,), asking=0.3)
        script.commit()
    else:
        script.work(steps, asking=0.15)
    luck = dice.random() - steps / 600
    script.finish("failure" if luck < -0.01 else "interrupt" if luck < 0.06 else "stop")


def _past_session(dice: Random, at: int) -> Script:
    [project] = dice.choices(cast.PROJECTS, [project.weight for project in cast.PROJECTS])
    [(agent, model, _)] = dice.choices(cast.WORKERS, [weight for *_, weight in cast.WORKERS])
    task = dice.choice(project.tasks)
    script = Script(dice, project, task.branch, agent, model, at)
    for category, prompt in [task[1:], *dice.sample(cast.FOLLOW_UPS, dice.randrange(5))]:
        _run(script, category, prompt)
        script.spend(dice.choice((30, 60, 120, 700)))
    script.event("session_end", detail="exit")
    return script


def history(now: int) -> Iterator[Script]:
    dice = Random(7)
    for age in range(DAYS, -1, -1):
        sessions = dice.randint(0, 1) if age % 7 in (3, 4) else dice.randint(2, 4) + (DAYS - age) // 24
        for _ in range(sessions):
            script = _past_session(dice, now - age * DAY_MS - dice.randrange(40, 520) * 60_000)
            if script.at < now:
                yield script


def _asked(dice: Random, project: cast.Project, task: int, agent: str, model: str, at: int) -> Script:
    branch, category, prompt = project.tasks[task]
    script = Script(dice, project, branch, agent, model, at)
    script.ask(category, prompt)
    return script


def _asks_permission(dice: Random, now: int) -> Script:
    script = _asked(dice, cast.CHECKOUT, 1, "claude_code", "claude-opus-5-6", now - 330_000)
    for done in range(4):
        script.plan(done, 5)
        while script.at < now - (4 - done) * 65_000:
            script.work(1)
    script.step(BUILD, False, permission_s=420)
    script.plan(4, 5)
    script.work(4)
    script.plan(5, 5)
    script.finish()
    return script


def _follows_a_plan(dice: Random, now: int) -> Script:
    script = _asked(dice, cast.STOREFRONT, 0, "claude_code", "claude-sonnet-5-6", now - 215_000)
    for done in range(6):
        script.plan(done, 6)
        if done == 2:
            script.delegate(["Explore", "Explore"], 22)
        script.work(7)
    script.plan(6, 6)
    script.finish()
    return script


def _goes_in_circles(dice: Random, now: int) -> Script:
    script = _asked(dice, cast.PIPELINE, 0, "codex", "gpt-5.5", now - 380_000)
    script.work(12, LOOKING)
    while script.at < now + 200_000:
        script.step(EDIT, False)
        script.step(TEST, True)
    script.step(EDIT, False)
    script.step(TEST, False)
    script.finish()
    return script


def _is_nearly_done(dice: Random, now: int) -> Script:
    script = _asked(dice, cast.HANDBOOK, 0, "claude_code", "claude-sonnet-5-6", now - 70_000)
    for done in range(3):
        script.plan(done, 3)
        script.work(5, (*LOOKING, EDIT, EDIT, EDIT))
    script.plan(3, 3)
    script.finish()
    return script


_PARTS = (_asks_permission, _follows_a_plan, _goes_in_circles, _is_nearly_done)


def _repeated(part: int, now: int) -> Generator[Script, int, None]:
    script = _PARTS[part](Random(part), now)
    lead = now - script.facts.session.at
    for turn in count():
        now = yield script
        script = _PARTS[part](Random(f"{part} {turn}"), now + 20_000 + lead)


def live(now: int) -> list[Generator[Script, int, None]]:
    """Each part is under way at `now`. Sent the time of its end, it starts again in a new session."""
    return [_repeated(part, now) for part in range(len(_PARTS))]
