"""True duplicates: candidates come from the stored signatures, and aligning the geometry decides."""
