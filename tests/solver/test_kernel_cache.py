import errno

from numba.core.caching import IndexDataCacheFile

from srdgene.solver import kernels


def twice(x):
    return 2 * x


def test_a_full_disk_costs_only_the_cache(monkeypatch, tmp_path):
    refused = []

    def full(self, path):
        refused.append(path)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(kernels, "_CACHE", tmp_path)
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert kernels.kernel(twice)(3) == 6
    assert refused
