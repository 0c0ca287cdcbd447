"""An OTLP/HTTP receiver, which keeps the spans that it is sent."""

import gzip
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

TRACE, UPSTREAM = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
TRACEPARENT = f"00-{TRACE}-{UPSTREAM}-01"


@dataclass
class Span:
    name: str
    service: str
    trace: str
    id: str
    parent: str
    attributes: dict
    failed: bool

    @property
    def traceparent(self):
        return f"00-{self.trace}-{self.id}-01"


def _plain(attributes):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in attributes}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
        self.server.received += body
        for group in ExportTraceServiceRequest.FromString(body).resource_spans:
            service = _plain(group.resource.attributes)["service.name"]
            for span in (span for scope in group.scope_spans for span in scope.spans):
                ids = span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex()
                self.server.spans.append(Span(span.name, service, *ids, _plain(span.attributes), span.status.code == 2))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans, server.received = [], b""
        url = f"http://127.0.0.1:{server.server_port}"
        server.environment = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_BSP_SCHEDULE_DELAY": "50"}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def outline(spans, parent=UPSTREAM):
    """The tree below a span, with siblings in the order of their names."""
    below = [(span.name, outline(spans, span.id)) for span in spans if span.parent == parent]
    return sorted(below)
