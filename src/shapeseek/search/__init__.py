"""Serving searches: what a query is, which ranker answers it, and how scores become hits."""
