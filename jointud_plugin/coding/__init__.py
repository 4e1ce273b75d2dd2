"""Words to arrays, and scores to annotation, in NumPy."""
