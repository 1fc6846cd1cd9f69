"""A short, checked rule for any set of rows."""
