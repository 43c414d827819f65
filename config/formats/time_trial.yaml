# Everyone runs alone, on the same seeds.
name: Time trial
track: [oval, kidney]        # The times on all tracks are added up.
format: time_trial
rank_by: consecutive_laps    # Or total_time, the default, or best_lap.
consecutive_laps: 2
repeats: 2                   # Runs on each track. The lap rules count the better one.
video: none
race:
  laps: 3
entrants:
  - {name: Amber, model: "builtin:centerline", options: {speed: 0.9}}
  - {name: Birch, model: "builtin:centerline", options: {speed: 1.2}}
  - {name: Cedar, model: "builtin:centerline", options: {speed: 1.5}}
