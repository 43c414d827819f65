# DeepRacer's car for models of versions up to 4. docs/vehicles.md explains each key.
extends: v5

dynamics:
  # Fitted to DeepRacer's simtraces by scripts/fit_car.py.
  delay_s: 0.00786
  steering_lag_s: 0.481
  steering_gain: 1.19
  drive_lag_s: 0.16
  acceleration_mps2: 3.87
  grip: 0.243
  side_grip: 0.331
  slip_mps: 0.134
  gyration_m: 0.117
