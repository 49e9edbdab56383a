"""Trials of the search against labels, with criteria, tables and plots. The criteria work on arrays."""
