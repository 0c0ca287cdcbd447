"""One command's exchange with a model. Each call is recorded, and a recorded one is never made again."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Raw

from planbus.core.calls import Call
from planbus.core.codec import decode, encode, short_hash
from planbus.core.expressions import spell
from planbus.core.plans import Usage
from planbus.dates import local_time
from planbus.dates.telling import dates_in, usual_ranges
from planbus.errors import PlanbusError
from planbus.models.images import lift_images, may_hold_images
from planbus.models.messages import Message
from planbus.worker.budgets import BudgetSpentError, Reservation, meters_for
from planbus.worker.runs import Run

if TYPE_CHECKING:
    from planbus.models.client import Endpoint
    from planbus.streams import TokenStream

Json = dict[str, Any]

BYTES_PER_TOKEN = 3
TOKENS_PER_IMAGE = 1000
_decode_message = msgspec.json.Decoder(Message).decode


def _written(request: Json, prompt: list[Any] | None) -> str:
    if prompt is None:
        return encode(request).decode()
    return spell([request, "\n\n", *prompt] if request else prompt)


class Chat:
    """`request` goes to the model as JSON, then the pieces of a `prompt`. Dates in `asked` and `data` are resolved."""

    def __init__(
        self, run: Run, model: str, system: str, request: Json, *,
        asked: Iterable[str] = (), data: Iterable[object] = (), earlier: Iterable[Json] = (),
        prompt: list[Any] | None = None,
    ) -> None:  # fmt: skip
        self.run = run
        self.stream: TokenStream | None = None
        self.name = run.resolve("model", model)
        self.model = run.pack.models[self.name]
        self._calls = 0
        self._input_tokens = 0
        self.messages: list[Json] = []
        self._unrecorded: list[Json] = []
        # What is the same for every task comes first, where a provider's prefix cache finds it, and then the day.
        if (calendar := run.pack.dates).tell_models:
            today = local_time(run.command.at, calendar).date()
            system = f"{system}\n{usual_ranges(today, calendar)}"
            if dates := dates_in(asked, data, today, calendar):
                request = request | {"dates": dates}
        self.add({"role": "system", "content": system})
        for message in earlier:
            self.add(message)
        self._add_request(request, prompt)

    def add(self, message: Json) -> None:
        self.messages.append(message)
        self._unrecorded.append(message)

    def add_own(self, message: Json) -> None:
        """Something that the model wrote, which the record holds already as its output."""
        self.messages.append(message)
        self._input_tokens += len(encode(message)) // BYTES_PER_TOKEN

    def _add_request(self, request: Json, prompt: list[Any] | None) -> None:
        text = _written(request, prompt)
        images: list[str] = []
        if may_hold_images(text):
            text = _written(*lift_images(decode(encode([request, prompt])), images, vision=self.model.vision))
        if not images:
            self.add({"role": "user", "content": text})
            return
        parts = [{"type": "image_url", "image_url": {"url": image}} for image in images]
        self.messages.append({"role": "user", "content": [{"type": "text", "text": text}, *parts]})
        # History has each image once already, in the task's context.
        self._unrecorded.append({"role": "user", "content": text, "images": [short_hash(i.encode()) for i in images]})
        self._input_tokens += TOKENS_PER_IMAGE * len(images)

    async def next(self, schema: Json | None, tools: list[Json]) -> Message:
        run = self.run
        self._calls += 1
        added, self._unrecorded = encode(self._unrecorded), []
        self._input_tokens += len(added) // BYTES_PER_TOKEN
        call = run.recorded.get(f"m{self._calls}")
        if call is None or call.status != "done":
            call = Call(f"m{self._calls}", "model", self.name, "unknown", input=Raw(added))
            await self._make(call, schema, tools)
        if call.status == "refused":
            raise PlanbusError(f"model {self.name} refused the request: {call.error}")
        return _decode_message(call.output)

    def _connect(self) -> "Endpoint":
        with self.run.waiting():
            from planbus.models.client import Endpoint  # `openai` takes a second to import, and many packs need none

            return Endpoint(self.model)

    async def _make(self, call: Call, schema: Json | None, tools: list[Json]) -> None:
        run, model = self.run, self.model
        endpoint = run.host.shared((run.command.revision, self.name), self._connect, lambda endpoint: endpoint.close())
        request: Json = {"model": endpoint.model, "messages": self.messages, **model.parameters}
        if tools:
            request["tools"] = tools  # with a response format as well, several servers would never call one
        elif schema and model.response_format == "json_schema":
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": schema["title"], "schema": schema},
            }
        elif schema and model.response_format == "json_object":
            request["response_format"] = {"type": "json_object"}
        if model.max_tokens:
            request[endpoint.max_tokens_parameter] = model.max_tokens

        async def send(call: Call) -> None:
            completion = await (endpoint.stream(request, self.stream) if self.stream else endpoint.complete(request))
            choice, counts = completion.choices[0], completion.usage
            choice.message.cut_off = choice.finish_reason == "length"
            call.output, call.version = Raw(encode(choice.message)), completion.model or endpoint.model
            tokens = (counts.prompt_tokens or 0, counts.completion_tokens or 0) if counts else (0, 0)
            call.usage = Usage(*tokens, (tokens[0] * model.price.input + tokens[1] * model.price.output) / 1e6)

        meters = meters_for(run.host.space.settings, run.command, run.task_type.budget, model.price)
        if not meters:
            await run.make(call, send)
            return
        reservation = Reservation(run.host.holds, meters)
        estimate = self._input_tokens + len(encode(tools)) // BYTES_PER_TOKEN
        try:
            with run.waiting():
                request[endpoint.max_tokens_parameter] = await reservation.make(estimate, model.max_tokens)
            await run.make(call, send)
            if usage := call.usage:  # a server that counts nothing is charged the estimate
                reservation.pay(
                    usage.input_tokens or estimate, usage.output_tokens or len(call.output) // BYTES_PER_TOKEN
                )
        except BudgetSpentError as error:
            run.halt(run.failure("budget", str(error)))
        finally:
            reservation.release()
