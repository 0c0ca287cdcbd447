"""For tests of packs: a scripted model server that speaks the OpenAI protocol over HTTP. It judges nothing."""

from planbus.testing.model_server import Embedder, HttpError, ModelServer, Request, Reranker, ToolCall

__all__ = ["Embedder", "HttpError", "ModelServer", "Request", "Reranker", "ToolCall"]
