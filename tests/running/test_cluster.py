"""Clusters on the loopback interface, with workers in this process."""

import logging

import pytest

from srdgene.errors import InputError
from srdgene.running.cluster import on_cluster

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture
def client():
    cluster = distributed.LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        processes=False,
        dashboard_address="127.0.0.1:0",
        protocol="tcp",
        host="127.0.0.1",
        silence_logs=logging.CRITICAL,
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def test_an_adaptive_cluster_is_asked_for_its_first_worker(client):
    client.cluster.adapt(minimum=0, maximum=1, interval="50ms")
    assert sorted(on_cluster(client, pow, 2, [1, 2, 3])) == [2, 4, 8]


def test_waiting_for_a_worker_is_said_and_ends(client, monkeypatch, caplog):
    monkeypatch.setattr("srdgene.running.cluster.WORKER_WAIT", 0.01)
    with pytest.raises(InputError, match="No Dask worker came"):
        list(on_cluster(client, pow, 2, [1]))
    assert "has no worker; waiting" in caplog.text


def held(base, exponent):
    """All but the first wait until their worker goes."""
    worker = distributed.get_worker()
    worker.n_held = getattr(worker, "n_held", -1) + 1
    while worker.n_held and worker.status.name == "running":
        distributed.Event("never").wait("10ms")
    return base**exponent


def test_losing_the_last_worker_is_a_clear_error(client, monkeypatch):
    client.cluster.scale(1)
    client.wait_for_workers(1)
    monkeypatch.setattr("srdgene.running.cluster.WORKER_WAIT", 0.01)
    finished = on_cluster(client, held, 2, [0, 1, 2, 3])
    assert next(finished) in (1, 2, 4, 8)
    client.sync(client.cluster.workers[0].close, executor_wait=False)
    with pytest.raises(InputError, match="No Dask worker came"):
        list(finished)


def test_losing_the_scheduler_is_a_clear_error(client, monkeypatch):
    def unanswered():  # as Dask does, but at once
        raise OSError("Timed out trying to connect")

    monkeypatch.setattr(client, "nthreads", unanswered)
    with pytest.raises(InputError, match="no longer answers"):
        list(on_cluster(client, pow, 2, [1]))
