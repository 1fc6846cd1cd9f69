"""The hot loops of conceptual clustering."""
