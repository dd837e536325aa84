"""Prints `docs/commands.md` from the commands' own help. A test checks that the file is current."""

from collections.abc import Iterator

import click

from runglass.cli.main import cli


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for each in command.list_commands(context):
            if (below := command.get_command(context, each)) and not below.hidden:
                yield from sections(below, each, context)


if __name__ == "__main__":
    print("# Commands\n\nWhat `--help` prints. `make reference` writes this page.\n")
    print("\n\n".join(sections(cli, "runglass")))
