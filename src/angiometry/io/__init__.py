"""Files to runs; masks and tables to files."""
