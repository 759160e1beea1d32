"""When two pieces of text mean the same: spellings, numbers and dates."""
