# A RoboRacer (F1TENTH) competition: a time trial that seeds a head-to-head bracket.
#   scripts/tournament run config/examples/roboracer.yaml --out out/roboracer --engine local
name: RoboRacer cup
track: walled_hall
video: none   # To film a heat afterwards: scripts/tournament render out/roboracer s2-m7-h1
race:
  car: f1tenth
stages:
  - name: Time trial
    format: time_trial
    rank_by: roboracer   # Points for the best lap, and for the longest run of clean laps.
    duration_s: 300
    repeats: 2           # Heats for each team.
  - name: Head to head
    format: knockout
    best_of: 3
    single_heats: true   # The cars swap sides after each heat.
    race: {laps: 3}
entrants:
  - {name: Amber, model: "builtin:gap", options: {speed: 3}}
  - {name: Birch, model: "builtin:gap", options: {speed: 4}}
  - {name: Cedar, model: "builtin:gap", options: {speed: 5}}
  - {name: Delta, model: "builtin:gap", options: {speed: 6}}
  - {name: Ember, model: "builtin:gap", options: {speed: 7}}
