# ML-Agents' own client, which `serve mlagents` is tested with. It refuses any later Python.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10.12
  - pip
  - pip:
      - cloudpickle==3.1.3
      - filelock==4.1.0
      - grpcio==1.48.2
      - gym==0.26.2
      - gym-notices==0.1.0
      - mlagents-envs==1.1.0
      - numpy==1.23.5
      - PettingZoo==1.15.0
      - pillow==12.3.0
      - protobuf==3.20.3
      - PyYAML==6.0.5
      - six==1.17.0
