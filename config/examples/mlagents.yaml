# A trainer configuration for `mlagents-learn`. See docs/mlagents.md.
behaviors:
  Racer:
    trainer_type: ppo
    max_steps: 300000
    time_horizon: 128
    summary_freq: 20000
    checkpoint_interval: 100000
    hyperparameters:
      batch_size: 512
      buffer_size: 4096
      num_epoch: 5
      learning_rate: 0.001
      beta: 0.001
    network_settings:
      normalize: true
      hidden_units: 64
      num_layers: 2
    reward_signals:
      extrinsic:
        gamma: 0.98

environment_parameters:
  grip:
    sampler_type: uniform
    sampler_parameters: {min_value: 0.9, max_value: 1.1}
