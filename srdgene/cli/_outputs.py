"""Where output may go. All is checked before the work starts."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from srdgene.errors import InputError

Inputs = Sequence[str | Path | None]


def check_file(target: Path, inputs: Inputs, *, force: bool) -> None:
    _check_not_input(target, inputs)
    if _real(target).is_dir():
        raise InputError(f"{target} is a folder; give the name of a file.")
    if _real(target).exists() and not force:
        raise InputError(f"{target} exists; add --force to replace it.")
    check_writable(target.parent)


def check_h5ad(target: Path, inputs: Inputs, *, force: bool) -> None:
    if target.suffix.lower() != ".h5ad":
        raise InputError(f"{target} must end in .h5ad.")
    check_file(target, inputs, force=force)


def check_folder(folder: Path, own_files: Iterable[str], inputs: Inputs, *, force: bool) -> None:
    folder = folder.expanduser()  # as write_folder does
    if _real(folder).exists() and any(_real(folder).iterdir()) and not force:
        raise InputError(f"{folder} is not empty; --force replaces srdgene's files in it.")
    for name in own_files:
        check_file(folder / name, inputs, force=True)


def new_folder(data: str) -> Path:
    """Make srdgene_<name>, or the next free numbered folder, so that no other run takes it."""
    stem = re.sub(r"(\.[a-z][a-z0-9]{1,4})?(\.(gz|bz2|xz|zip))?$", "", Path(data).name, flags=re.I)
    name = "srdgene_" + (re.sub(r"[^\w.-]+", "_", stem).strip("._")[:100] or "data")
    for number in count(1):
        folder = Path(name if number == 1 else f"{name}_{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def _real(path: Path) -> Path:
    """Where `path` will lead once its folders are made: new/../a is a, even before new exists."""
    return Path(os.path.realpath(path))


def _check_not_input(target: Path, inputs: Inputs) -> None:
    from srdgene.io import expand, files_read

    real = _real(target)
    places = [place for place in (real, *real.parents) if place.exists()]
    paths = (path for given in inputs if given is not None for path in expand(given))
    for read in (file for path in paths for file in files_read(path) if file.exists()):
        if any(map(read.samefile, places)):
            raise InputError(f"{target} is part of the input, which is never replaced.")


def check_writable(folder: Path) -> None:
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {nearest} is not a writable folder.")
