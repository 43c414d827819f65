# DeepRacer's car for models of versions 3 and 4. docs/vehicles.md explains each key.
extends: v5

dynamics:
  # Fitted to DeepRacer's simtraces by scripts/fit_car.py.
  delay_s: 0.0014
  steering_lag_s: 0.443
  steering_gain: 0.84
  steering_offset_rad: 0.0136
  drive_lag_s: 0.00242
  slow_surplus: 0.0351
  grip: 0.311
  side_grip: 0.323
  slip_mps: 0.373
  side_slip_factor: 0.0398
  front_slip_factor: 0.364
  front_side_slip_factor: 0.148
  gyration_m: 0.0906
