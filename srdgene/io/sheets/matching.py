"""Which of a sheet's ids each sample of a matrix goes by. A row of -1 means none."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from srdgene.io.names import loose_id

Matcher = Callable[[Sequence[str], Sequence[str]], np.ndarray]
Words = tuple[str, ...]
_WORD = re.compile(r"\d+|[^\W\d_]+")
_MAX_WORDS = 40  # a longer cell is a sentence


def whole_matches(samples: Sequence[str], ids: Sequence[str]) -> np.ndarray:
    """Match exactly, and what is left by loose spelling where that is one to one."""
    exact = {name: row for row, name in reversed(list(enumerate(ids))) if name}
    rows = np.array([exact.get(name, -1) for name in samples], dtype=np.intp)
    if left := {name: loose_id(name) for name in set(samples) - exact.keys()}:
        spare = {name: loose_id(name) for name in exact.keys() - set(samples)}
        n_left, n_spare = Counter(left.values()), Counter(spare.values())
        loose = {
            key: exact[name] for name, key in spare.items() if n_spare[key] == 1 == n_left[key]
        }
        for i in np.flatnonzero(rows < 0).tolist():
            rows[i] = loose.get(left[samples[i]], -1)
    return rows


def part_matches(samples: Sequence[str], ids: Sequence[str]) -> np.ndarray:
    """Match where one id starts or ends with the other, in whole words and numbers.

    Only a start that is the sheet's id, such as a patient's, may stand for several samples. No
    sample is matched unless most of the shorter list is, since a few ids agree by chance.
    """
    ours = {name: _words(name) for name in samples}
    theirs = {name: _words(name) for name in ids if name}
    by_words: dict[Words, list[str]] = defaultdict(list)
    by_part: dict[Words, list[str]] = defaultdict(list)
    for name, words in theirs.items():
        by_words[words].append(name)
        for part in set(_ends(words)):
            by_part[part].append(name)
    found = {}
    for sample, words in ours.items():
        longest = next((part for part in _ends(words) if part in by_words), None)
        if len(options := by_words[longest] if longest else by_part.get(words, [])) == 1:
            found[sample] = options[0]
    uses = Counter(found.values())
    found = {
        sample: name
        for sample, name in found.items()
        if uses[name] == 1 or ours[sample][: len(theirs[name])] == theirs[name] != ours[sample]
    }
    n_used = len(set(found.values()))
    if n_used < 2 or 2 * n_used < min(len(ours), len(theirs)):
        found = {}
    row_of = {name: row for row, name in reversed(list(enumerate(ids)))}
    return np.array([row_of[found[s]] if s in found else -1 for s in samples], dtype=np.intp)


def _words(name: str) -> Words:
    words = tuple(_WORD.findall(loose_id(name)))
    return words if len(words) <= _MAX_WORDS else ()


def _ends(words: Words) -> Iterator[Words]:
    """Starts and endings, longest first. The 1 of `s1` alone would be a join by position."""
    for n in range(len(words), 0, -1):
        yield words[:n]
        if not all(word.isdigit() for word in words[-n:]):
            yield words[-n:]


def is_enough(rows: np.ndarray, ids: Sequence[str]) -> bool:
    """Whether most of the samples, or of the ids, were matched."""
    return 2 * int((rows >= 0).sum()) >= max(min(len(rows), len(set(ids))), 1)


def find_in_sheet(names: Sequence[str], columns: Sequence[Sequence[str]]) -> list[str]:
    """The id that each name has in the column that lists most of them, or ""."""
    for matcher in (whole_matches, part_matches):
        tries = [(matcher(names, ids), ids) for ids in columns]
        if tries := [(rows, ids) for rows, ids in tries if is_enough(rows, ids)]:
            rows, ids = max(tries, key=lambda pair: int((pair[0] >= 0).sum()))
            return [ids[row] if row >= 0 else "" for row in rows]
    return [""] * len(names)
