# DeepRacer's car for models of versions 3 and 4. docs/vehicles.md explains each key.
extends: v5

dynamics:
  # Fitted to DeepRacer's simtraces by scripts/fit_car.py.
  delay_s: 0.00154
  steering_lag_s: 0.447
  steering_gain: 0.856
  steering_offset_rad: 0.0131
  drive_lag_s: 0.00234
  slow_surplus: 0.0464
  grip: 0.313
  side_grip: 0.321
  slip_mps: 0.381
  side_slip_factor: 0.0405
  front_slip_factor: 0.386
  front_side_slip_factor: 0.157
  gyration_m: 0.0912
