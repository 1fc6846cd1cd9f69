"""The compiled inner loops of the star search."""
