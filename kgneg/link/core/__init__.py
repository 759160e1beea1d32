"""The graph as integer arrays, and the compiled path searches over it."""
