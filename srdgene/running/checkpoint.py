"""Finished tasks of a long run, kept in the user's cache folder until the run ends."""

import os
import pickle
import shutil
import time
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any
from uuid import uuid4

import joblib
import numpy as np
import platformdirs
from scipy import sparse

from srdgene.atomic import replacing
from srdgene.messages import logger
from srdgene.running.task import Task
from srdgene.study.study import Study

INTERVAL = 2.0  # seconds; a shorter run writes nothing
_KEPT_FOR = 30 * 24 * 3600.0
_PACKAGE = Path(__file__).parents[1]


class Checkpoint:
    """Named by a hash of the data, the settings, the tasks and the code that runs them."""

    def __init__(self, study: Study, tasks: Sequence[Task]) -> None:
        X = study.X
        identity = (
            [X.shape, X.data, X.indices, X.indptr] if sparse.issparse(X) else X,
            [getattr(study, field.name) for field in fields(study) if field.name != "X"],
            pickle.dumps(tasks),
            [path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py"))],
            np.__version__,
        )
        default = platformdirs.user_cache_path("srdgene") / "checkpoints"
        self._root = Path(os.environ.get("SRDGENE_CHECKPOINTS") or default)
        self._folder = self._root / f"run-{joblib.hash(identity, hash_name='sha1')}"
        self._unsaved: dict[int, Any] = {}
        self._due = time.monotonic() + INTERVAL

    def load(self) -> dict[int, Any]:
        results: dict[int, Any] = {}
        for part in self._folder.glob("[!.]*.pickle"):
            try:
                results |= pickle.loads(part.read_bytes())
            except (OSError, EOFError, pickle.UnpicklingError):
                continue  # cut off by a power failure; its tasks run again
        if results:
            logger.info("Resuming from a checkpoint: %d tasks are done.", len(results))
        return results

    def add(self, number: int, result: Any) -> None:
        self._unsaved[number] = result
        if time.monotonic() < self._due:
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(self._folder / f"{uuid4().hex}.pickle") as draft:
                draft.write_bytes(pickle.dumps(self._unsaved))
            self._unsaved, self._due = {}, time.monotonic() + INTERVAL
        except OSError as error:
            logger.warning("This run cannot keep a checkpoint: %s", error)
            self._due = float("inf")

    def remove(self) -> None:
        """Remove this run's checkpoint, and those of runs that nobody came back to."""
        for folder in self._root.glob("run-" + "[0-9a-f]" * 40):
            if folder == self._folder or _age(folder) > _KEPT_FOR:
                shutil.rmtree(folder, ignore_errors=True)


def _age(folder: Path) -> float:
    try:
        return time.time() - folder.stat().st_mtime
    except FileNotFoundError:  # another run has just removed it
        return 0.0
