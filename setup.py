"""Build description, read by both pip and colcon."""

from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "tournament_worker"
NODES = ("orchestrator", "simulator", "policy", "recorder", "writer")


def shared(folder: str) -> list[tuple[str, list[str]]]:
    """Install a folder's files under share/, where ROS tools look for them."""
    return [
        (f"share/{PACKAGE}/{path.parent.as_posix()}", [path.as_posix()])
        for path in sorted(Path(folder).rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    ]


setup(
    name=PACKAGE,
    version="0.1.0",
    description="Fair, repeatable racing tournaments between trained policies, on ROS 2",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={"": ["py.typed", "*.json", "*.yaml", "*.html", "*.css", "*.js", "*.sdf"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        *shared("launch"),
        *shared("config"),
    ],
    install_requires=[
        "ai-edge-litert>=2.1",
        "aiohttp>=3.12",
        "av>=14",
        "boto3>=1.36",
        "choix>=0.4",
        "filelock>=3.13",
        "llvmlite>=0.44",
        "matplotlib>=3.8",
        "numba>=0.61",
        "numpy>=1.26",
        "onnx>=1.17",
        "onnxruntime>=1.20",
        "opencv-python-headless>=4.10",
        "pillow>=10.1",
        "platformdirs>=4",
        "psutil>=5.9.4",
        "pycollada>=0.8",
        "pydantic>=2.12",
        "pyyaml>=6.0.1",
        "rich>=13",
        "rosbags>=0.11",
        "scipy>=1.11.2",
        "shapely>=2.0.2",
        "tenacity>=8.2",
        "tensorboard>=2.18",  # For TensorFlow's protobuf definitions.
        "torch>=2.6",
        "webencodings>=0.5",
    ],
    extras_require={
        "learning": [
            "grpcio>=1.66",
            "gymnasium>=1.4",
            "msgpack>=1.1",
            "pettingzoo>=1.28",
            "protobuf>=5.28",
            "pygame-ce>=2.5",
            "pyzmq>=26",
            "sb3-contrib>=2.9",
            "stable-baselines3>=2.9",
        ],
        # Only for machines without ROS 2: these wheels would shadow a sourced installation.
        "ros": [
            "ros-rclpy[fastrtps]",
            "ros-diagnostic-msgs",
            "ros-geometry-msgs",
            "ros-nav-msgs",
            "ros-rosgraph-msgs",
            "ros-sensor-msgs",
            "ros-std-msgs",
            "ros-std-srvs",
            "ros-visualization-msgs",
        ],
        "ray": ["ray>=2.40"],
        "test": [
            "boto3-stubs[s3]",
            "build",
            "colcon-bash",
            "colcon-core",
            "colcon-python-setup-py",
            "colcon-ros",
            "deepracer-utils",
            "hypothesis",
            "import-linter",
            "mcap-ros2-support",
            "mypy",
            "playwright",
            "psutil",
            "pytest",
            "pytest-timeout",
            "pytest-xdist",
            "ruff",
            "types-psutil",
            "types-PyYAML",
        ],
    },
    entry_points={
        "console_scripts": [
            f"tournament = {PACKAGE}.__main__:main",
            *(f"{node}_node = {PACKAGE}.nodes.start:{node}" for node in NODES),
        ],
    },
)
