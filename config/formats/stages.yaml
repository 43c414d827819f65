# Stages in a chain. Each one's standings seed the next.
name: Club championship
track: kidney
video: final
race:
  laps: 2
stages:
  - name: Qualifying
    format: time_trial
    rank_by: best_lap
    advance: 5
  - name: League
    format: round_robin
    advance: 4
  - name: Play-offs
    format: knockout
    third_place: true
    track: oval                     # A stage may have its own tracks,
    race: {laps: 1, obstacles: 2}   # and change any key of `race`.
entrants:
  - {name: Amber, model: "builtin:centerline", options: {speed: 1.0}}
  - {name: Birch, model: "builtin:centerline", options: {speed: 1.1}}
  - {name: Cedar, model: "builtin:centerline", options: {speed: 1.2}}
  - {name: Delta, model: "builtin:centerline", options: {speed: 1.3}}
  - {name: Ember, model: "builtin:centerline", options: {speed: 1.4}}
  - {name: Flint, model: "builtin:centerline", options: {speed: 1.5}}
