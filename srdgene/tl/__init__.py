"""Tools on AnnData: select genes, pick a panel, and classify new samples."""

from srdgene.tl._obs import add_to_obs
from srdgene.tl._panel import panel
from srdgene.tl._predict import predict
from srdgene.tl._select import select
from srdgene.tl._validate import validate

__all__ = ["add_to_obs", "panel", "predict", "select", "validate"]
