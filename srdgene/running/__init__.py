"""Tasks on threads or on Dask, with checkpoints and progress."""
