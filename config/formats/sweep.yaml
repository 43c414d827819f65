# For `tournament sweep`: how little grip can each entrant cope with?
name: Grip sweep
track: kidney
sweep:
  parameter: grip   # Any key of `conditions`.
  min: 0.1
  max: 1.1
  step: 0.2         # Five buckets. Each episode draws its grip from within its bucket.
  episodes: 8       # For each entrant and bucket.
race:
  laps: 1
  max_resets: 0     # The first incident ends the episode, so completion shows how far it got.
entrants:
  - {name: Amber, model: "builtin:centerline", options: {speed: 0.9}}
  - {name: Birch, model: "builtin:centerline", options: {speed: 1.2}}
  - {name: Cedar, model: "builtin:centerline", options: {speed: 1.5}}
