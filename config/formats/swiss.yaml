# For a field too large for a round robin: each round pairs like scores, with no rematch.
name: Swiss
track: oval
format: swiss
rounds: 3                       # By default, as many as a knockout would take.
tie_breaks: [time, opponents]   # `opponents` favours whoever met the stronger field.
video: none
race:
  laps: 1
entrants:
  - {name: Amber, model: "builtin:centerline", options: {speed: 0.9}}
  - {name: Birch, model: "builtin:centerline", options: {speed: 1.0}}
  - {name: Cedar, model: "builtin:centerline", options: {speed: 1.1}}
  - {name: Delta, model: "builtin:centerline", options: {speed: 1.2}}
  - {name: Ember, model: "builtin:centerline", options: {speed: 1.3}}
  - {name: Flint, model: "builtin:centerline", options: {speed: 1.4}}
  - {name: Grove, model: "builtin:centerline", options: {speed: 1.5}}
