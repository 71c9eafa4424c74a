"""Starting DBOS, and keeping its tables small."""

import json
import logging
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS, DBOSConfig, Serializer

from calibrant.jobs.chunks import CHUNK_QUEUE
from calibrant.jobs.runs import RUN_QUEUE
from calibrant.jobs.tasks import TASK_QUEUE, TASKS_AT_ONCE
from calibrant.store.database import Database

WORKFLOW_VERSION = "1"
"""Recovery replays a workflow's steps, so one whose steps change needs a new name."""
JOBS_FILE = "jobs.db"
HISTORY_KEPT = timedelta(days=1)


class _Json(Serializer):
    """DBOS's default is pickle, which would run whatever code was written to the database."""

    def serialize(self, data: Any) -> str:
        return json.dumps(data, default=repr)

    def deserialize(self, serialized_data: str) -> Any:
        return json.loads(serialized_data)

    def name(self) -> str:
        return "calibrant_json"


def start_engine(database: Database, executor_id: str) -> None:
    config: DBOSConfig = {
        "name": "calibrant",
        "system_database_url": _system_database_url(database),
        "application_version": WORKFLOW_VERSION,
        "executor_id": executor_id,
        "serializer": _Json(),
        "sys_db_pool_size": 5,
        "use_listen_notify": False,
        "log_level": "WARNING",
    }
    # With a handler of ours DBOS adds none, and its messages go where the others do.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
    DBOS(config=config)
    DBOS.launch()
    DBOS.register_queue(RUN_QUEUE, on_conflict="always_update")
    DBOS.register_queue(TASK_QUEUE, worker_concurrency=TASKS_AT_ONCE, on_conflict="always_update")
    DBOS.register_queue(
        CHUNK_QUEUE, worker_concurrency=1, polling_interval_sec=0.15, on_conflict="always_update"
    )


def forget_old_workflows() -> None:
    old = DBOS.list_workflows(
        status=["SUCCESS", "ERROR", "CANCELLED"],
        end_time=(datetime.now(UTC) - HISTORY_KEPT).isoformat(),
        limit=5000,
        load_input=False,
        load_output=False,
    )
    if old:
        DBOS.delete_workflows([workflow.workflow_id for workflow in old])


def _system_database_url(database: Database) -> str:
    if database.path is None:
        return database.url.render_as_string(hide_password=False)
    # A file of its own, so that polling the queues never holds up a run's commits.
    path = database.path.with_name(JOBS_FILE)
    with closing(Database(path)) as jobs, jobs.read():
        pass  # Connecting puts it in WAL mode.
    return f"sqlite:///{path}"
