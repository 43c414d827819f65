"""Tests of the installation, each by doing the real thing."""
