"""The link prediction models. `base` has their interface, and `registry` their names."""
