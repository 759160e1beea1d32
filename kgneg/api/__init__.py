"""The public functions and their results. `kgneg` re-exports them."""
