# A bracket. With six entrants, the top two seeds get byes.
name: Knockout
track: oval
format: knockout
seeding: [Flint, Ember]   # Best first. The rest are drawn by lot.
best_of: 3                # Games. Each is a new seed, raced from both sides.
third_place: true
video: none
race:
  laps: 1
entrants:
  - {name: Amber, model: "builtin:centerline", options: {speed: 1.0}}
  - {name: Birch, model: "builtin:centerline", options: {speed: 1.1}}
  - {name: Cedar, model: "builtin:centerline", options: {speed: 1.2}}
  - {name: Delta, model: "builtin:centerline", options: {speed: 1.3}}
  - {name: Ember, model: "builtin:centerline", options: {speed: 1.4}}
  - {name: Flint, model: "builtin:centerline", options: {speed: 1.5}}
