"""Peers, candidates, ranking and confidence, on integer arrays. Nothing here reads or writes."""
