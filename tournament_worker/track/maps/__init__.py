"""ROS maps as tracks: a YAML file, its image, and a centre line that is given or traced."""
