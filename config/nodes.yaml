# The nodes' ROS parameters, at their defaults. None of them changes the result of a heat in which
# every entrant answers. To use a copy, set TOURNAMENT_PARAMS_FILE or launch with params_file:=FILE.
# `/**/simulator` is that node in any namespace; plain `simulator` is only the one in `/`.
/**/simulator:
  ros__parameters:
    time_scale: 0.0          # 1 is real time; 0 is as fast as possible
    startup_timeout_s: 60.0  # for an entrant's own node to give a trial's first answer

/**/orchestrator:
  ros__parameters:
    silence_s: 120.0         # a node that goes unheard for this long fails the tournament
