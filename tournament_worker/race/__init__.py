"""The race loop, the referee and the heat record."""
