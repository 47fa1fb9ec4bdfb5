"""A mask to numbers."""
