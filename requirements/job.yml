# The container image with Gazebo. Its versions are those of environment.yml.
name: tournament_worker
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip=26.2.1
  - numpy=2.4.6
  - numba=0.68.0
  - protobuf=6.33.5
  # On OpenBLAS, since MKL takes 0.8 GB.
  - pytorch=2.10.0=cpu_generic*
  - gz-sim=10.1.0
  - gz-sim-python=10.1.0
  - gz-transport-python=15.0.2
  - gz-msgs-python=12.0.1
  - gz-math-python=9.0.0
  - sdformat-python=16.0.1
  - mesalib=26.2.3
