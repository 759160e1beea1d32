"""The ways of choosing an entity's peers, and counting what they hold."""
