"""Tables that come in parts: from a file too large for memory, or on a Dask cluster."""
