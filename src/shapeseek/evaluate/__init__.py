"""Label files, criteria, tables and plots. The criteria work on arrays alone."""
