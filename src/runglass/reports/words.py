"""Numbers and names as people read them."""

import unicodedata

UNKNOWN = "—"


def money(usd: float | None, lower_bound: bool = False, unpriced: bool = False) -> str:
    """`$1,234.56`, `<$0.01`, or `≥$3.10` for a lower bound. No price, or no tokens, never reads as free."""
    if usd is None or (unpriced and not usd):
        return "unpriced" if unpriced else UNKNOWN
    if lower_bound or unpriced:
        return ">$0.00" if 0 < usd < 0.005 else f"≥${usd:,.2f}"
    return "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def tokens(count: float | None) -> str:
    """`950`, `12.3k`, `456k`, `7.89M`: at most five characters."""
    if count is None:
        return UNKNOWN
    if count < 999.5:
        return str(round(count))
    value = float(count)
    for suffix in "kMBTP":  # noqa: B007
        value /= 1000
        if value < 999.5:
            break
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}{suffix}"


def duration(seconds: float | None) -> str:
    """`0.4s`, `41s`, `3m 05s`, `2h 07m`, `3d 04h`."""
    if seconds is None:
        return UNKNOWN
    if seconds < 9.95:
        return f"{seconds:.1f}s" if seconds >= 0.05 else "<0.1s" if seconds else "0s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours < 48 else f"{hours // 24}d {hours % 24:02}h"


def percent(share: float | None) -> str:
    """Neither a little nor nearly all is rounded to none or all."""
    if share is None:
        return UNKNOWN
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    """`1 run`, `1,200 runs`."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def plain(text: str) -> str:
    """One line that cannot move a terminal's cursor, change its colours or reorder what follows."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() else " " if c in "\t\n\r" or unicodedata.category(c)[0] == "Z" else "\ufffd"
        for c in text
    )
