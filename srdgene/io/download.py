"""GEO records by accession, downloaded once and then read from a cache."""

import os
import re
from pathlib import Path

from srdgene.errors import InputError
from srdgene.io.formats.geo import choose_platform
from srdgene.io.job import Job
from srdgene.io.text import unpacked
from srdgene.messages import logger

_FILES_URL = "https://ftp.ncbi.nlm.nih.gov/geo"
_QUERY_URL = "https://www.ncbi.nlm.nih.gov/geo"
_FOLDERS = {"GSE": "series", "GDS": "datasets", "GPL": "platforms"}
_TIMEOUT_SECONDS = 60


class _NotFoundError(InputError):
    """GEO has no such file."""


def is_accession(source: object, prefixes: str = "GSE|GDS") -> bool:
    """A file or folder of the same name comes first."""
    text = str(source)
    return bool(re.fullmatch(rf"({prefixes})\d+", text, re.IGNORECASE)) and not Path(text).exists()


def fetch_record(accession: str, job: Job) -> Path:
    """The series matrix of a GSE, or the SOFT file of a GDS."""
    accession = accession.upper()
    if accession.startswith("GDS"):
        name = f"{accession}.soft.gz"
        return _fetch(f"{_folder(accession)}/soft/{name}", name)
    # A series has one matrix, or one per platform; only the folder's listing tells.
    folder = f"{_folder(accession)}/matrix/"
    listing = _fetch(folder, f"{accession}_matrix.html")
    pattern = rf"({accession}(?:-(GPL\d+))?_series_matrix\.txt\.gz)"
    files = {gpl: name for name, gpl in re.findall(pattern, listing.read_text("latin-1"))}
    if not files:
        listing.unlink()
        raise InputError(f"GEO lists no series matrix for {accession} at {folder}.")
    name = files[""] if "" in files else files[choose_platform(accession, list(files), job)]
    return _fetch(folder + name, name)


def fetch_platform(accession: str) -> Path:
    """GEO's curated annotation of a platform where there is one, and else the submitter's table."""
    accession = accession.upper()
    submitted = _cache() / f"{accession}.soft"
    if submitted.exists():
        return submitted
    name = f"{accession}.annot.gz"
    try:
        return _fetch(f"{_folder(accession)}/annot/{name}", name)
    except _NotFoundError:
        # The platform's family file holds every sample ever run on it: many gigabytes.
        query = f"query/acc.cgi?targ=self&acc={accession}&form=text&view=data"
        return _fetch(f"{_server(_QUERY_URL)}/{query}", submitted.name)


def _server(default: str) -> str:
    return os.environ.get("SRDGENE_GEO_URL", default).rstrip("/")


def _folder(accession: str) -> str:
    """GSE19161 lies in series/GSE19nnn, and GDS507 in datasets/GDSnnn."""
    prefix, number = accession[:3], accession[3:]
    return f"{_server(_FILES_URL)}/{_FOLDERS[prefix]}/{prefix}{number[:-3]}nnn/{accession}"


def _cache() -> Path:
    import pooch

    return Path(os.environ.get("SRDGENE_CACHE") or pooch.os_cache("srdgene")).expanduser()


def _fetch(url: str, name: str) -> Path:
    import pooch

    if (_cache() / name).exists():
        return _cache() / name
    logger.info("Downloading %s", url)
    # GEO publishes no checksums, and pooch would ask the user to pin the one it computes.
    pooch_log = pooch.get_logger()
    level = pooch_log.level
    pooch_log.setLevel("WARNING")
    try:
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        path = Path(pooch.retrieve(url, None, fname=name, path=_cache(), downloader=downloader))
    except OSError as error:  # which the errors of requests derive from
        if getattr(getattr(error, "response", None), "status_code", None) == 404:
            raise _NotFoundError(
                f"GEO has nothing at {url}. Check the accession; the record may still be private."
            ) from error
        raise InputError(
            f"Could not download {url} ({error}). Try again, or download it and pass the file."
        ) from error
    finally:
        pooch_log.setLevel(level)
    try:
        _check_download(path)
    except InputError:
        path.unlink()  # or every later run would fail on the cached copy
        raise
    return path


def _check_download(path: Path) -> None:
    if path.suffix == ".html":
        return
    with unpacked(path) as file:
        if not file.read(100).lstrip().startswith((b"^", b"!")):
            raise InputError(f"The server sent something other than {path.name}. Try again later.")
        while file.read(2**24):  # gzip checks its sum at the end
            pass
