"""For tests of packs: a scripted model server that speaks the OpenAI protocol over HTTP. It judges nothing."""

from planbus.testing.model_server import HttpError, ModelServer, Request, ToolCall

__all__ = ["HttpError", "ModelServer", "Request", "ToolCall"]
