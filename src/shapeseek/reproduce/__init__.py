"""Each paper's experiments from one command, as a self-contained HTML report and CSV files."""
