# A bracket. With six entrants, the top two seeds get byes.
name: Knockout
track: oval
format: knockout
seeding: [Flint, Ember]   # Best first. The rest are drawn by lot.
best_of: 3                # Games. Each is a new seed, raced from both sides.
third_place: true
video: final
race:
  laps: 1
entrants:
  - {name: Amber, model: "builtin:centerline", options: {speed: 1.0}}
  - {name: Birch, model: "builtin:centerline", options: {speed: 1.2}}
  - {name: Cedar, model: "builtin:centerline", options: {speed: 1.4}}
  - {name: Delta, model: "builtin:centerline", options: {speed: 1.6}}
  - {name: Ember, model: "builtin:centerline", options: {speed: 1.8}}
  - {name: Flint, model: "builtin:centerline", options: {speed: 2.0}}
