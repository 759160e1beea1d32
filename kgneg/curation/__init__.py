"""The page on which a person confirms or refutes a store's negations."""
