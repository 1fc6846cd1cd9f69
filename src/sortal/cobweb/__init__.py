"""COBWEB: an incremental hierarchy of probabilistic concepts."""
