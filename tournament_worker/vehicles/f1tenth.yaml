# The F1TENTH (RoboRacer) car, with the figures of f1tenth_gym. docs/f1tenth.md describes it.
control_rate_hz: 40
physics_substeps: 5
rules: roboracer
odometry: true

body:
  length_m: 0.58
  width_m: 0.31
  mass_kg: 3.74
  front_axle_m: 0.15875
  rear_axle_m: -0.17145
  front_point_m: 0
  # The height and the wheels are drawn, and take no part in the motion.
  height_m: 0.2
  front_track_m: 0.26
  rear_track_m: 0.26
  wheel_radius_m: 0.052
  wheel_width_m: 0.045

limits:
  max_steering_deg: 24.0012  # 0.4189 rad
  min_speed_mps: -5
  max_speed_mps: 20

dynamics:
  model: single_track
  grip: 1.0489
  front_stiffness: 4.718
  rear_stiffness: 5.4562
  yaw_inertia_kgm2: 0.04712
  mass_height_m: 0.074
  steering_rate_radps: 3.2
  steering_delay_substeps: 2
  acceleration_mps2: 9.51
  full_power_mps: 7.319
  speeding_gain: 4.755
  slowing_gain: 19.02
  reverse_speeding_gain: 0.951
  reverse_slowing_gain: 3.804

lidars:
  lidar: {rays: 1080, sweep_rad: 4.7, max_m: 30, noise_m: 0.01, up_m: 0.15}
