"""The default car, for tests that measure against its figures."""

from tournament_worker.vehicles.library import builtin_vehicle

V5 = builtin_vehicle("v5")
CAMERA, LIDAR = V5.cameras["camera"], V5.lidars["lidar"]
