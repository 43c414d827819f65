<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>tournament_worker</name>
  <version>0.1.0</version>
  <description>Fair, repeatable racing tournaments between trained policies, on ROS 2</description>
  <maintainer email="maintainers@example.org">The tournament_worker maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <!-- It belongs to Gazebo Classic, and was last released for Jazzy. -->
  <exec_depend condition="$ROS_DISTRO == humble or $ROS_DISTRO == iron or $ROS_DISTRO == jazzy">gazebo_msgs</exec_depend>

  <!-- rosdep has no key for ai-edge-litert, av, choix and onnx, and a system package can be older
       than setup.py asks for. scripts/setup installs both kinds, over a sourced ROS 2. -->
  <exec_depend>python3-boto3</exec_depend>
  <exec_depend>python3-collada</exec_depend>
  <exec_depend>python3-filelock</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numba</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-onnxruntime-pip</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-platformdirs</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-pydantic</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-shapely</exec_depend>
  <exec_depend>python3-tenacity</exec_depend>
  <exec_depend>python3-tensorboard-pip</exec_depend>
  <exec_depend>python3-torch</exec_depend>
  <exec_depend>python3-webencodings</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>python3-pytest-timeout</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
