"""Drawn trees, phantoms and runs, for the demo, the tests and training alike."""
