"""Runs the pipeline on a Dask cluster."""

from kgneg.cluster.inferring import Written, infer

__all__ = ["Written", "infer"]
