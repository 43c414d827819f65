# DeepRacer's car for models of version 6. docs/vehicles.md explains each key.
extends: v5

dynamics:
  # These describe the tyres of Gazebo Classic, and the traces of version 6 show no need of them.
  slow_surplus: 0
  side_slip_factor: 1
  front_slip_factor: 1
  front_side_slip_factor: 1
  # Fitted to DeepRacer's simtraces by scripts/fit_car.py.
  delay_s: 0.0131
  steering_lag_s: 0.154
  steering_gain: 1.2
  steering_offset_rad: 0.00383
  drive_lag_s: 0.00272
  grip: 1.1
  side_grip: 1.13
  slip_mps: 0.536
  gyration_m: 0.0892
