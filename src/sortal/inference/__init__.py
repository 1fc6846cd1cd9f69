"""Predict any column from any others, by mixing the concepts of a hierarchy."""
