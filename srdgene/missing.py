"""Which texts in a column of labels stand for a missing value."""

import re
from collections.abc import Iterable

# As R, pandas, spreadsheets, SPSS, TCGA (in brackets) and the GDC ('--) write it.
_MARK = re.compile(
    r"|[.?]+|'?--+|<?na>?|nan|nat|#?n[/.]a\.?|null|[-–—]|missing|unknown|unk|unlabell?ed|no data"
    r"|not (available|applicable|reported|known|evaluated|determined|collected|provided|specified)"
    r"|\[(not .+|unknown|discrepancy|pending)\]"
)
# North America, a knock-out, a negative test.
_ALSO_WORDS = {"na", "null", "-", "–"}
_GENOTYPE = re.compile(
    r"\b(wt|wild.?type|het\w*|hom\w*zyg\w*|ko|knock.?\w+|flox\w*|mut\w*)\b|[+-]/"
)
# No treatment and a normal diet are classes; among measurements they are none.
_MARKS_AMONG_NUMBERS = {"none", "nd", "n.d."}
_MIN_MEASUREMENTS = 6  # distinct numbers; fewer may be doses or stages


def missing_marks(cells: Iterable[str]) -> set[str]:
    """Those of a column's texts that mark a missing value, judged beside the others.

    >>> sorted(missing_marks(["alive", "dead", "[Not Available]", "null"]))
    ['[Not Available]', 'null']
    >>> missing_marks(["wt", "het", "null"])
    set()
    """
    words = {cell: " ".join(cell.casefold().replace("_", " ").split()) for cell in set(cells)}
    marks = {word for word in words.values() if _MARK.fullmatch(word)}
    classes = set(words.values()) - marks
    measured = classes - _MARKS_AMONG_NUMBERS
    if len(measured) >= _MIN_MEASUREMENTS and all(re.match(r"[-+]?[\d.,]+$", w) for w in measured):
        marks |= _MARKS_AMONG_NUMBERS
    if any(_GENOTYPE.search(word) for word in classes):
        marks.discard("null")
    if any(word.startswith("+") and not word[1:2].isdigit() for word in classes):
        marks -= {"-", "–"}
    if len(set(words.values()) - marks) == 1 == len(marks & _ALSO_WORDS):
        marks -= _ALSO_WORDS  # a column with one value would say nothing
    return {cell for cell, word in words.items() if word in marks}
