"""The `runglass` command. `emit` and `statusline` run too often to pay for importing click."""

import sys

from runglass.bytecode import survive_torn_caches


def main() -> None:
    survive_torn_caches()
    arguments = sys.argv[1:]
    if arguments[:1] == ["emit"] and "--help" not in arguments:
        from runglass.emit import main as emit

        emit(arguments[1:])
    elif arguments[:1] == ["statusline"] and "--help" not in arguments:
        from runglass.statusline import main as statusline

        statusline(arguments[1:])
    else:
        from runglass.cli.main import run

        run()


if __name__ == "__main__":
    main()
