"""AQ: covering each class with the best rules of bounded stars."""
