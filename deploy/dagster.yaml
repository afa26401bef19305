# Dagster on several machines. Copy this over .dagster/dagster.yaml in the shared project; docs/deploy.md has the steps.
storage:
  postgres:
    postgres_url: {env: EVERTAG_POSTGRES_URL}
run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker: {env: EVERTAG_REDIS_URL}
    backend: {env: EVERTAG_REDIS_URL}
    default_queue: dagster
run_coordinator:
  module: dagster
  class: QueuedRunCoordinator
  config:
    max_concurrent_runs: 8  # the workers' slots in all, the night's included
    dequeue_interval_seconds: 1
run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  start_timeout_seconds: 72000  # a run may wait long for the GPU
  max_runtime_seconds: 72000  # Celery never reports a machine that went dark, so its run ends here
telemetry:
  enabled: false
nux:
  enabled: false
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
retention:
  sensor:
    purge_after_days: 7
