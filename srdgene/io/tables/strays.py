"""Numbers that stand among the genes and describe the samples: a dose, a code, a total of reads."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from srdgene.io.names import GENE_ID, shape, spread
from srdgene.io.tables.numbers import NUMBER, filled

_MIN_GENES = 10  # fewer have no usual form
_MIN_SAMPLES = 6  # fewer values show no trait
_USUAL = 0.75  # the share of the names that makes a form the usual one
_RARE = 0.1  # the share of the genes below which a trait of the values is unlike theirs
_EDGE_GAP = 3  # this many genes in a row end the columns that were put before or after them
_FAMILY = 20  # this many names with one start, such as ERCC-00002, are features too
_WORD = re.compile(
    r"[a-z]{4}|^[A-Z]?[a-z]{2,}$|(^|[ _.])[a-z]{2,}[ _.][A-Za-z]{2}|[A-Z]{2}[ _][A-Z]{4}"
)
# Each is usual in the gene names of some species or lab, and tells only where it is not.
_HABITS = [re.compile(pattern) for pattern in (r"[ _.]", r"^[a-z]", r"[a-z]{3}|^[A-Z][a-z]")]


def find_strays(
    names: Sequence[str],
    cells_of: Callable[[list[int]], list[list[str]]],
    known_genes: Collection[str],
    *,
    are_columns: bool,
) -> list[int]:
    """The positions in `names` of those that are plainly no genes.

    It takes two of three signs: a name unlike the others', values unlike theirs, and a place
    before or after them. Among rows, one must have such values: the last is often a transgene.
    `cells_of` gives the cells of some samples for each of the positions.
    """
    if len(names) < _MIN_GENES:
        return []
    outside_form, odd = _odd_names(names)
    unusual = outside_form | odd
    ends = [range(len(names))[:100], range(len(names))[::-1][:100]]
    words = {i for end in ends for i in end if _WORD.search(names[i]) and names[i].isalpha()}
    suspects = sorted(i for i in unusual | words if names[i] not in known_genes)
    genes = list(spread([i for i in range(len(names)) if i not in unusual], 100))
    if not suspects or len(genes) < _MIN_GENES:
        return []
    cells = cells_of([*suspects, *genes])
    values = [_numbers(column) for column in cells]
    traits = np.array([_traits(column) for column in values], dtype=float)
    usual = np.nan_to_num(traits[len(suspects) :]).mean(axis=0)
    sizes = np.abs(np.concatenate([*values[len(suspects) :], [0]]))
    # A total is above every gene, and not far below their sum.
    huge = max(3 * sizes.max(), 0.3 * len(names) * sizes.mean())
    unlike, coded = set(), set()
    for k, i in enumerate(suspects):
        has_text = len(values[k]) < len(filled(cells[k]))
        is_huge = len(values[k]) >= _MIN_SAMPLES and np.median(values[k]) > huge
        if (
            (traits[k] * (usual < _RARE)).any()
            or (i in odd and is_huge)
            or (i in unusual and has_text)
        ):
            unlike.add(i)
        if traits[k, 0]:
            coded.add(i)
    odd &= set(suspects)
    strays = unlike & unusual
    at_edge = unlike | (odd & coded)
    if are_columns or strays:
        strays |= odd & outside_form
        at_edge |= odd | {i for i in suspects if i in outside_form and i < genes[0]}
    for end in ends:
        gap = 0
        for i in end:
            gap = 0 if i in strays or i in at_edge else gap + 1
            if gap == _EDGE_GAP:
                break
            strays |= at_edge & {i}
    return sorted(strays)


def _odd_names(names: Sequence[str]) -> tuple[set[int], set[int]]:
    """Those outside a form that the genes share, and those that are words where genes' are not."""
    some = spread(names, 200)
    common = Counter(map(shape, some)).most_common(1)[0][0]
    form = re.compile(GENE_ID.pattern + "|" + re.escape(common).replace("9", r"\d+") + "$")
    outside: set[int] = set()
    if sum(bool(form.match(name)) for name in some) >= _USUAL * len(some):
        starts = {i: re.split(r"[\W\d_]", n)[0] for i, n in enumerate(names) if not form.match(n)}
        sizes = Counter(starts.values())
        outside = {i for i, start in starts.items() if start and sizes[start] < _FAMILY}
        return outside, {i for i in outside if _WORD.search(names[i])}
    rare = [h for h in _HABITS if sum(map(bool, map(h.search, some))) <= (1 - _USUAL) * len(some)]
    words = (i for i, name in enumerate(names) if rare and _WORD.search(name))
    return outside, {i for i in words if any(habit.search(names[i]) for habit in rare)}


def _numbers(cells: list[str]) -> np.ndarray:
    spelled = (cell.replace(",", ".") for cell in cells)
    return np.array([float(cell) for cell in spelled if NUMBER.fullmatch(cell)])


def _traits(values: np.ndarray) -> tuple[bool, bool, bool]:
    """Whether the values are a few codes, whole numbers, or fractions. A silent gene's are none."""
    sizes = np.unique(values, return_counts=True)[1]
    if len(sizes) < 2 or len(values) < _MIN_SAMPLES or (values == 0).mean() > 0.85:
        return False, False, False
    is_whole = bool((values == np.rint(values)).all())
    return bool(len(sizes) <= min(len(values) / 3, 8) and sizes.min() > 1), is_whole, not is_whole
