"""What srdgene tells its user: notes, warnings, and options spelled as the user would type them."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

logger = logging.getLogger("srdgene")
NO_VALUE: Any = object()
Speller = Callable[[str, Any], str]


def _in_python(name: str, value: Any) -> str:
    return f"{name}=" if value is NO_VALUE else f"{name}={value!r}"


_speller: ContextVar[Speller] = ContextVar("speller", default=_in_python)


def option(name: str, value: Any = NO_VALUE) -> str:
    """A keyword of the Python interface, for a message: `genes_in='rows'`, or the CLI's flag."""
    return _speller.get()(name, value)


@contextmanager
def spelling_options(speller: Speller) -> Iterator[None]:
    token = _speller.set(speller)
    try:
        yield
    finally:
        _speller.reset(token)


def listed(names: Iterable[object], limit: int = 8) -> str:
    """Name the first few of `names` in a message, and count the rest."""
    texts = [str(name) for name in names]
    shown = ", ".join(repr(text[:80]) for text in texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit:,} more"


class Decision(NamedTuple):
    """Something that was settled for the user."""

    topic: str
    decision: str
    reason: str
    option: str  # that settles it otherwise

    @property
    def sentence(self) -> str:
        return f"{self.decision} {self.reason}"


@dataclass
class Notes:
    """What one call decided and saw. Each sentence is shown once, and kept for the summary."""

    sentences: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # those of the sentences that are
    shown: bool = True
    decisions: list[Decision] = field(default_factory=list)

    def decide(self, topic: str, decision: str, reason: str, option: str) -> None:
        """Kept among the sentences too, but shown with the others, by `show_decisions`.

        It replaces an earlier decision on its topic.
        """
        made = Decision(topic, decision, reason, option)
        for earlier in [one for one in self.decisions if one.topic == topic and one != made]:
            self.decisions.remove(earlier)
            self.sentences.remove(earlier.sentence)
        if made not in self.decisions:
            self.decisions.append(made)
            self.sentences.append(made.sentence)

    def show_decisions(self) -> None:
        if self.shown and self.decisions:
            width = max(len(made.topic) for made in self.decisions)
            rows = (f"{d.topic:{width}}  {d.sentence}  [{d.option}]" for d in self.decisions)
            logger.info("\n".join(rows), extra={"decisions": self.decisions})

    def note(self, sentence: str) -> None:
        self._add(sentence, logging.INFO)

    def warn(self, sentence: str) -> None:
        """For what drops data, or limits what the result means."""
        self._add(sentence, logging.WARNING)

    def _add(self, sentence: str, level: int) -> None:
        if sentence in self.sentences:
            return
        self.sentences.append(sentence)
        if level == logging.WARNING:
            self.warnings.append(sentence)
        if self.shown:
            logger.log(level, sentence)


@contextmanager
def only_warnings(quiet: bool) -> Iterator[None]:
    level = logger.level
    logger.setLevel(max(level, logging.WARNING) if quiet else level)
    try:
        yield
    finally:
        logger.setLevel(level)


def printable(text: str) -> str:
    """Names come from users' files, and must not pass for terminal escapes."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


class _UnlessHandled(logging.Handler):
    """Prints what no handler of the program's own would, so that a note is seen exactly once."""

    def emit(self, record: logging.LogRecord) -> None:
        handlers = [*logger.handlers, *(logging.root.handlers if logger.propagate else ())]
        if any(other is not self and other.level <= record.levelno for other in handlers):
            return
        stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # notebooks redden stderr
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage()), file=stream)


logger.addHandler(_UnlessHandled())
logger.setLevel(logger.level or logging.INFO)
