# DeepRacer's car for models of version 6. docs/vehicles.md explains each key.
extends: v5

dynamics:
  # Fitted to DeepRacer's simtraces by scripts/fit_car.py.
  delay_s: 0.0673
  steering_lag_s: 0.142
  steering_gain: 1.23
  drive_lag_s: 0.00396
  acceleration_mps2: 25.4
  grip: 0.842
  side_grip: 0.853
  slip_mps: 0.454
  gyration_m: 0.107
