# DeepRacer's car for models of version 1. docs/vehicles.md explains each key.
# No trace of it is public, so its tyres and actuators are those of v4, which has its controllers.
extends: v4

body:  # DeepRacer measures this car from its rear axle, which is 0.0975 m behind our origin.
  front_axle_m: 0.0975
  rear_axle_m: -0.0975
  front_track_m: 0.145
  rear_track_m: 0.145
  wheel_radius_m: 0.03
  wheel_width_m: 0.025
  front_point_m: 0.0425

dynamics:
  speed_gain: 1  # A model's speed factor turns its speeds into those of these wheels.
  slow_surplus: 0
  top_speed_mps: 3  # Its wheel joints stop at 100 rad/s.
  steering_offset_rad: 0

cameras:
  camera: {ahead_m: 0.1025, up_m: 0.164}
  stereo: {ahead_m: 0.1025, up_m: 0.164}

lidars:
  lidar: {ahead_m: -0.0216, up_m: 0.2013}
