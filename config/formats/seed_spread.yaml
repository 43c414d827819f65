# How much of a time is luck? A deterministic camera entrant races the same laps on 20 seeds.
name: Seed spread
track: kidney
format: time_trial
repeats: 20
video: none
race:
  laps: 3
entrants:
  - {name: Falcon, model: ../models/falcon}
