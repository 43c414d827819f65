"""A stored heat as a rosbag2 folder. Nothing here needs ROS."""
