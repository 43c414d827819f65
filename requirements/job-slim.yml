# The container image without Gazebo. Its versions are those of environment.yml.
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
