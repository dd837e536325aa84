"""The screen of `runglass top`."""

from rich.text import Text
from textual.app import App, ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Footer, Static
from textual.worker import get_current_worker

from runglass.cli import board as view
from runglass.cli.context import Opened
from runglass.cli.output import cut, table_lines
from runglass.errors import shielded
from runglass.live.board import board, new_forecasts
from runglass.live.model import Board

_STYLES = {"waiting": "bold yellow", "stuck": "magenta", "running": "", "failed": "red"}


class Top(App[None]):
    CSS = """
    #summary { text-style: bold; margin: 1 1; }
    VerticalScroll { padding-left: 1; scrollbar-gutter: stable; }
    #limits { margin: 1 1; }
    """
    BINDINGS = [("q,escape,ctrl+c", "quit", "Quit")]
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, store: Opened) -> None:
        super().__init__()
        self.store = store
        self.failure: Exception | None = None  # Raised once the terminal is restored.
        self._shown: dict[str, Text] = {}

    def compose(self) -> ComposeResult:
        yield Static(id="summary")
        with VerticalScroll():
            yield Static(id="runs")
        yield Static(id="limits")
        yield Footer()

    def on_mount(self) -> None:
        self.run_worker(self._follow, thread=True)

    def _follow(self) -> None:
        """In a thread of its own, so that keys work while the store catches up."""
        store, worker = self.store, get_current_worker()
        with shielded(self._fail):
            forecasts = new_forecasts(store.db)
            for now in view.ticks(store.home):
                if worker.is_cancelled:
                    return
                shown = board(store.db, store.config, now, forecasts=forecasts, prices=store.prices)
                self.call_later(self.show, shown)

    def _fail(self, error: Exception) -> None:
        self.failure = error
        self.call_later(self.exit)

    def show(self, shown: Board) -> None:
        cards = shown.cards + shown.ended
        width = self.query_one(VerticalScroll).scrollable_content_region.width
        table = table_lines(view.COLUMNS, [view.row(card, shown.now) for card in cards], width=width)
        header, *rows = (cut(line, width) for line in table)
        lines = [Text(header, "bold underline")]
        lines += [
            Text(row, _STYLES.get(view.state(card), "dim")) for row, card in zip(rows, cards, strict=True)
        ]
        texts = {
            "summary": Text(view.summary(shown, self.store.home)),
            "runs": Text("\n").join(lines)
            if cards
            else Text("A run shows here as soon as it starts.", "dim"),
            "limits": Text("\n".join(view.footer(shown))),
        }
        for name, text in texts.items():
            if text != self._shown.get(name):
                self.query_one(f"#{name}", Static).update(text)
        self._shown = texts
