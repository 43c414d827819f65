"""The size of every video, in pixels."""

WIDTH, HEIGHT = 640, 480
