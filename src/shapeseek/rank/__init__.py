"""Ranking methods on plain arrays, in scikit-learn's manner. They know nothing of files or labels."""
