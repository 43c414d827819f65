"""The cars, as data: one YAML file each."""
