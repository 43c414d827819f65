"""Users' Python files, each run in a child process of its own."""
