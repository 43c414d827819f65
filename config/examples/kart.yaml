# A vehicle of your own: larger and faster than DeepRacer's, with a camera that looks back.
extends: v6
control_rate_hz: 30
physics_substeps: 5

body:
  length_m: 0.45
  width_m: 0.26
  front_axle_m: 0.14
  rear_axle_m: -0.14
  front_track_m: 0.22
  rear_track_m: 0.22
  front_point_m: 0.2

limits: {min_speed_mps: -1, max_speed_mps: 6}
dynamics: {top_speed_mps: 6, gyration_m: 0.15}

cameras:
  rear: {width: 80, height: 60, field_rad: 1.5, ahead_m: -0.23, up_m: 0.15, yaw_rad: 3.1416}
  topdown: none

lidars:
  nose: {rays: 90, sweep_rad: 3.14, max_m: 10, noise_m: 0.01, ahead_m: 0.2, up_m: 0.1}
