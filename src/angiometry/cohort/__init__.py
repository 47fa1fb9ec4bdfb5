"""Many cases: finds the runs, gives each a name and a worker, and keeps the table."""
