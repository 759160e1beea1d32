"""Link prediction: which head, tail or relation is missing from a triple.

>>> from kgneg import link
>>> model = link.train("sample:countries", model="transe", epochs=20)
>>> len(link.predict(model, head="Norway", relation="member of", k=3))
3
"""

from kgneg.link.dataset import Dataset
from kgneg.link.evaluation import LinkEvaluation, evaluate
from kgneg.link.explanation import Path, Paths, paths
from kgneg.link.leaks import Leakage, leakage
from kgneg.link.model import LinkModel, load
from kgneg.link.prediction import Prediction, Predictions, predict
from kgneg.link.training import train

__all__ = [
    "Dataset", "Leakage", "LinkEvaluation", "LinkModel", "Path", "Paths", "Prediction",
    "Predictions", "evaluate", "leakage", "load", "paths", "predict", "train",
]  # fmt: skip
