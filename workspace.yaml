# Set EVERTAG_PROJECT to a project's folder. Without it, the two shipped tracks are shown.
load_from:
  - python_module:
      module_name: pipelines.definitions
      location_name: evertag
