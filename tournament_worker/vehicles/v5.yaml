# DeepRacer's car for models of version 5. docs/vehicles.md explains each key.
control_rate_hz: 15  # DeepRacer decides once for each camera frame.
physics_substeps: 10

body:
  length_m: 0.32352
  width_m: 0.1961
  height_m: 0.194
  mass_kg: 7.54
  front_axle_m: 0.082311
  rear_axle_m: -0.081663
  front_track_m: 0.1592
  rear_track_m: 0.1621
  wheel_radius_m: 0.036
  wheel_width_m: 0.034
  front_point_m: 0.14

limits:
  max_steering_deg: 30
  min_speed_mps: 0.1
  max_speed_mps: 4

dynamics:
  # DeepRacer turns a speed into a wheel rate as if the radius were 0.035 m, not 0.036 m.
  speed_gain: 1.0285714285714285
  top_speed_mps: 3.5999999999999996  # Its wheel joints stop at 100 rad/s.
  acceleration_mps2: 100  # The traces show no limit but that of the grip.
  # Fitted to DeepRacer's simtraces by scripts/fit_car.py.
  delay_s: 0.0127
  steering_lag_s: 0.00341
  steering_gain: 0.911
  steering_offset_rad: 0.00527
  drive_lag_s: 0.00804
  slow_surplus: 0.0374
  grip: 0.338
  side_grip: 0.346
  slip_mps: 0.43
  side_slip_factor: 0.159
  front_slip_factor: 0.331
  front_side_slip_factor: 0.327
  gyration_m: 0.122

cameras:
  camera:  # docs/fidelity.md tells how its delay was estimated.
    {width: 160, height: 120, field_rad: 1.13, ahead_m: 0.1453, up_m: 0.1303, pitch_rad: 0.2618,
     delay_s: 0.06}
  stereo:
    {width: 160, height: 120, field_rad: 1.13, ahead_m: 0.1453, up_m: 0.1303, pitch_rad: 0.2618,
     delay_s: 0.06, baseline_m: 0.06}
  topdown:  # A square of 3 m, with the car in its lower half and pointing up.
    {width: 96, height: 96, field_rad: 0.58, ahead_m: 0.75, up_m: 5.0,
     pitch_rad: 1.5707963267948966, sees_own_car: true}

lidars:
  lidar:  # It faces backwards: its sweep starts 30 degrees left of ahead and passes the rear.
    rays: 64
    sweep_rad: 5.23598
    yaw_rad: 3.141592653589793
    min_m: 0.15
    max_m: 12.0
    resolution_m: 0.01
    noise_m: 0.01
    rate_hz: 10
    ahead_m: 0.029
    up_m: 0.185
