"""Runs a graph in a child process, where a crash, a hang or a want of memory costs it alone."""
