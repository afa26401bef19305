"""A Celery worker's settings. dagster-celery finds this module by name, so copy it into .dagster/, where they start."""

import os
from datetime import timedelta

broker_url = result_backend = os.environ["EVERTAG_REDIS_URL"]
# Dagster fails a run whose state Celery has forgotten, which by default it does after a day.
result_expires = timedelta(days=60)
# Each run gets a new process, which reads evertag.yaml afresh and gives its memory back.
worker_max_tasks_per_child = 1
# A worker that is training must not hold a run that another could start.
worker_disable_prefetch = True
