"""A service's log: one JSON object a line, with the task and trace that the line is about."""

import logging
import sys

from planbus.core.codec import encode
from planbus.core.views import iso_time
from planbus.telemetry import context
from planbus.telemetry.settings import WatchSettings


class JsonFormatter(logging.Formatter):
    def __init__(self, space: str, service: str) -> None:
        super().__init__()
        self._source = {"space": space, "service": service}

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": iso_time(int(record.created * 1000)),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "logger": record.name,
            **self._source,
        }
        if task_id := getattr(record, "task_id", None) or context.task_id.get():
            line["task_id"] = task_id
        if traceparent := getattr(record, "traceparent", None) or context.traceparent.get():
            _, line["trace_id"], line["span_id"], _ = traceparent.split("-")
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return encode({key: str(text).encode(errors="replace").decode() for key, text in line.items()}).decode()


def start_logging(space: str, service: str) -> None:
    settings, handler = WatchSettings.from_environment(), logging.StreamHandler()
    if (settings.log_format or ("text" if sys.stderr.isatty() else "json")) == "json":
        handler.setFormatter(JsonFormatter(space, service))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[handler], force=True)
    logging.getLogger("planbus").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)
