"""Starting DBOS, and keeping its tables small."""

import json
import logging
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS, DBOSConfig, Serializer
from sqlalchemy import Engine, event
from sqlalchemy.engine import ExceptionContext

from calibrant.domain.interrupts import interrupt_deferred
from calibrant.jobs.chunks import CHUNK_QUEUE
from calibrant.jobs.runs import RUN_QUEUE
from calibrant.jobs.tasks import TASK_QUEUE, TASKS_AT_ONCE
from calibrant.store.database import Database
from calibrant.store.failures import is_full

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
    # On SQLite, a file of its own, so that polling the queues never holds up a run's commits.
    address = database.path.with_name(JOBS_FILE) if database.path else database.url
    # Connecting puts the file in WAL mode, and a failure within is explained as the store's are.
    # Launching migrates DBOS's tables, in transactions that Ctrl-C must not leave open.
    with interrupt_deferred(), closing(Database(address)) as jobs, jobs.read():
        _launch(jobs.url.render_as_string(hide_password=False), executor_id)
    event.listen(Engine, "handle_error", _wait_for_room)


def stop_engine() -> None:
    if event.contains(Engine, "handle_error", _wait_for_room):
        event.remove(Engine, "handle_error", _wait_for_room)
    DBOS.destroy()


def _launch(url: str, executor_id: str) -> None:
    config: DBOSConfig = {
        "name": "calibrant",
        "system_database_url": url,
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


def _wait_for_room(context: ExceptionContext) -> None:
    """DBOS tries again only where SQLite says "locked". Any other error strands its workflow."""
    cause, engine = context.original_exception, context.engine
    if is_full(cause) and engine and (engine.url.database or "").endswith(JOBS_FILE):
        cause.args = (f"database is locked until its disk has room ({cause})",)
