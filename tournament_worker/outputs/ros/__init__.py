"""What ROS is shown of a race, for the live nodes and for bags. Nothing here imports ROS."""
