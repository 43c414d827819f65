# A round robin of four: each pair races twice, once from each side of the grid.
#   scripts/tournament run config/demo.yaml --out out/demo
name: Demo
seed: 1
track: kidney
format: round_robin
race:
  laps: 2
entrants:
  # Two small networks that drive from the camera alone; scripts/train_demo.py trained them.
  - {name: Falcon, model: models/falcon}
  - {name: Heron, model: models/heron}
  # Two built-in cars that know where they are, and follow the centre line.
  - {name: Hare, model: "builtin:centerline", options: {speed: 1.45}}
  - {name: Pace car, model: "builtin:centerline", options: {speed: 1.15}}
