"""See what your coding agent is doing, when it will finish and what it costs.

`dispatch` hands an event to reporters. A `Reporter` may raise `RetryLater` or `Refused`.
"""

__all__ = ["Refused", "Reporter", "RetryLater", "dispatch"]

TYPE_CHECKING = False  # Every hook runs this file, so it imports nothing until a name is asked for.
if TYPE_CHECKING:
    from runglass.reporters.dispatching import dispatch
    from runglass.reporters.protocol import Refused, Reporter, RetryLater
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'runglass' has no attribute {name!r}")
        from importlib import import_module

        module = "dispatching" if name == "dispatch" else "protocol"
        return getattr(import_module(f"runglass.reporters.{module}"), name)
