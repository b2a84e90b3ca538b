"""Stored sentences, for a reader who has the page and cannot run anything."""

import re

_QUOTED = re.compile(r"""(?<!\w)('.*?'|".*?")(?!\w)""")  # users' names, which may hold anything
_OPTION = re.compile(r"(?<!\S)(--[a-z]|[a-z_]+=)")  # as `messages.option` spells one
_SENTENCE = re.compile(r".+?(?:\.(?= )|$)", re.DOTALL)
_CLAUSE_START = re.compile(r"; |, and ")


def without_options(text: str) -> str:
    """Each sentence ends before its first clause that names an option, and so may go wholly."""
    masked = _QUOTED.sub(lambda name: "'" * len(name[0]), text)
    kept = []
    for sentence in _SENTENCE.finditer(masked):
        start, end = sentence.span()
        if not (option := _OPTION.search(masked, start, end)):
            kept.append(text[start:end])
        elif clauses := list(_CLAUSE_START.finditer(masked, start, option.start())):
            kept.append(text[start : clauses[-1].start()] + ".")
    return "".join(kept).strip()
