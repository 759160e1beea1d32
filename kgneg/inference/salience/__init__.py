"""Which negations are worth reading: what is trivial, what is salient, and what repeats."""
