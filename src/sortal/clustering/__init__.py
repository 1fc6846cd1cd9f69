"""Conceptual clustering by the Star method, and the appraisal of any groups."""
