"""The probability that an absent statement is really false, learned from the data alone."""
