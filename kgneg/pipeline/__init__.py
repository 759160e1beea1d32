"""The steps from sources to negations, as plain functions. `run.py` lists them in order."""
