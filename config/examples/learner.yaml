# An entrant that learns, against two that do not. It starts afresh against each of them.
#   scripts/tournament run config/examples/learner.yaml --out out/learner --engine local --allow-code
name: Learning on the job
track: circuit
format: gauntlet
challenger: Learner
repeats: 6
video: none
race:
  laps: 1
  contact: none
entrants:
  - {name: Learner, model: learner.py, learns: true}
  - {name: Steady, model: "builtin:centerline", options: {speed: 1.0}}
  - {name: Brisk, model: "builtin:centerline", options: {speed: 1.5}}
