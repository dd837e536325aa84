"""`python -m runglass.daemon`, as `launch.py` starts it."""

from runglass.bytecode import survive_torn_caches


def main() -> None:
    survive_torn_caches()
    from runglass.daemon.process import run

    run()


if __name__ == "__main__":
    main()
