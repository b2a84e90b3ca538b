"""Run calls on a Dask cluster whose workers may come late, or go."""

from collections.abc import Callable, Generator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any
from uuid import uuid4

from srdgene.errors import InputError
from srdgene.messages import logger

WORKER_WAIT = 15 * 60.0  # seconds; a batch queue may take minutes to start one
_RESUMES = "What was finished is kept, and the same call resumes from there."


def on_cluster(
    client: Any, function: Callable[[Any, Any], Any], data: Any, batches: list[Any]
) -> Generator[Any, None, None]:
    """Yield `function(data, batch)` for each batch, in the order in which they finish."""
    from distributed import KilledWorker, as_completed
    from distributed.client import ClosedClientError

    try:
        while batches:
            # Scattered data cannot be recomputed: if its last holder dies, send it again.
            remote = _scatter(client, data)
            futures = {client.submit(function, remote, b, key=_key()): b for b in batches}
            batches = []
            try:
                for future in as_completed(futures, loop=client.loop):
                    try:
                        result = future.result()
                    except CancelledError:
                        batches.append(futures[future])
                    else:
                        yield result
            finally:
                with suppress(OSError, ClosedClientError):
                    client.cancel([*futures, remote])
    except KilledWorker as error:
        raise InputError(
            f"Several Dask workers died on one fit, most likely for want of memory. {_RESUMES}"
        ) from error
    except (OSError, ClosedClientError, CancelledError) as error:
        raise InputError(f"The Dask scheduler no longer answers ({error}). {_RESUMES}") from error


def _key() -> str:
    return f"srdgene-{uuid4().hex}"


def _scatter(client: Any, data: Any) -> Any:
    while True:
        # An adaptive cluster starts a worker only for a task, and keeps it while it holds a result.
        probe = client.submit(int, key=_key())
        if not client.nthreads():
            logger.warning(
                "The Dask cluster has no worker; waiting up to %.0f minutes for one.",
                WORKER_WAIT / 60,
            )
            try:
                probe.result(timeout=WORKER_WAIT)
            except TimeoutError:
                raise InputError(
                    f"No Dask worker came. Start one, or run without the cluster. {_RESUMES}"
                ) from None
        with suppress(TimeoutError):  # the worker has gone again
            return client.scatter([data], broadcast=True, hash=False)[0]
