"""The command group. A command's module is imported only when it is run."""

import gc
import os
import sqlite3
import sys
from importlib import import_module

import click

from runglass.errors import UserError
from runglass.install import launcher
from runglass.version import __version__

# Heading to the commands under it, each as `module:attribute`.
SECTIONS = {
    "Start": {
        "demo": "demo:demo",
        "setup": "setup:setup",
        "remove": "setup:remove",
        "doctor": "doctor:doctor",
    },
    "Live": {
        "status": "live:status",
        "top": "live:top",
        "wait": "live:wait",
        "statusline": "live:statusline",
    },
    "Reports": {
        "usage": "usage:usage",
        "runs": "lists:runs",
        "sessions": "lists:sessions",
        "tools": "lists:tools",
        "files": "lists:files",
        "eval": "eval:evaluate",
        "prices": "prices:prices",
    },
    "Your data": {
        "import": "data:import_",
        "export": "data:export",
        "backup": "data:backup",
        "forget": "data:forget",
        "pause": "data:pause",
        "resume": "data:resume",
    },
    "Reporters": {"reporters": "reporters:reporters", "flush": "reporters:flush"},
    "Teams": {
        "login": "login:login",
        "logout": "login:logout",
        "shared": "login:shared",
        "serve": "team:serve",
        "team": "team:team",
    },
    "Plumbing": {"collector": "collector:collector", "emit": "setup:emit"},
}
COMMANDS = {name: place for section in SECTIONS.values() for name, place in section.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, attribute = COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"runglass.cli.{module}"), attribute)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:  # click suggests only among commands that have been imported.
            raise click.NoSuchCommand(args[0], possibilities=COMMANDS, ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(heading):
                formatter.write_dl([(n, c.get_short_help_str(64)) for n, c in commands.items() if c])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly.
        except OSError as error:
            raise click.ClickException(
                f"{error.filename or 'runglass'}: {error.strerror or error}"
            ) from error
        except sqlite3.DatabaseError as error:
            from runglass.collector.recovery import explain
            from runglass.home import Home

            raise click.ClickException(explain(Home.find(), error)) from error


@click.group(
    cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option("--no-browser", is_flag=True, help="Print the dashboard's address without opening it.")
@click.version_option(__version__, prog_name="runglass")
@click.pass_context
def cli(ctx: click.Context, no_browser: bool) -> None:
    """See what your coding agent is doing, when it will finish and what it costs.

    With no command: imports your history, starts the collector and opens the dashboard.
    """
    launcher.refresh()
    if ctx.invoked_subcommand is None:
        from runglass.cli.collector import open_dashboard
        from runglass.home import Home

        open_dashboard(Home.find(), browser=not no_browser)


def run() -> None:
    if os.name != "posix":
        sys.exit("runglass needs Linux or macOS. On Windows, run it and your agent in WSL.")
    gc.set_threshold(50_000)  # Or a long report's rows are walked again and again while they are made.
    try:
        cli(prog_name="runglass")
    finally:
        try:
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
