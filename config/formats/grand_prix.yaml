# The whole field on one grid, with a race on each track.
name: Grand prix
track: [oval, kidney, circuit]
format: grand_prix
qualifying: true           # Before each race, a solo run sets the grid by best lap.
points: [10, 6, 4, 3, 2]   # By finishing position.
video: none
race:
  laps: 2
entrants:
  - {name: Amber, model: "builtin:centerline", options: {speed: 1.1}}
  - {name: Birch, model: "builtin:centerline", options: {speed: 1.2}}
  - {name: Cedar, model: "builtin:centerline", options: {speed: 1.3}}
  - {name: Delta, model: "builtin:centerline", options: {speed: 1.4}}
  - {name: Ember, model: "builtin:centerline", options: {speed: 1.5}}
