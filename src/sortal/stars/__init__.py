"""Stars: the most general rules that cover some rows and exclude others."""
