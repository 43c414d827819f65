# A ROS node of your own against a built-in car, once from each side of the grid.
#   scripts/tournament run config/examples/ros_entrant.yaml --out out/ros_entrant --allow-code
name: Your own node
track: oval
video: none
race:
  laps: 1
entrants:
  - name: Pursuit
    model: "ros:"
    options:
      sensors: [state]
      command: python3 pursuit_node.py
  - {name: Pace car, model: "builtin:centerline", options: {speed: 0.8}}
