# One entrant against each of the others: is the new checkpoint better than the old ones?
name: Gauntlet
track: kidney
format: gauntlet
challenger: New
until: {confidence: 0.95, max_repeats: 20}   # Each pairing stops as soon as it is decided.
video: none
race:
  laps: 1
entrants:
  - {name: New, model: "builtin:centerline", options: {speed: 1.5}}
  - {name: Older, model: "builtin:centerline", options: {speed: 1.4}}
  - {name: Oldest, model: "builtin:centerline", options: {speed: 1.2}}
  # A whole folder of opponents takes one line:
  # - {model: checkpoints/*}
