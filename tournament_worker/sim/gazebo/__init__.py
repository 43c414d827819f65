"""The Gazebo simulator. docs/gazebo.md explains its two worlds."""
