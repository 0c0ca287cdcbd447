"""`planbus kb`: a pack's knowledge bases."""

from collections.abc import Awaitable, Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer import Argument, Option

from planbus.errors import DependencyError, PlanbusError
from planbus_services.cli.options import AsJson, PackPath, complete, open_pack
from planbus_services.cli.output import complain, note, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from planbus.knowledge.base import Base
    from planbus.knowledge.queries import Query
    from planbus.knowledge.trials import Trial
    from planbus.knowledge.writing import Report

T = TypeVar("T")

app = typer.Typer(help="Add documents to a knowledge base, and search it.", no_args_is_help=True)


class Strategy(StrEnum):
    hybrid = "hybrid"
    keyword = "keyword"
    vector = "vector"


BaseName = Annotated[str, Argument(metavar="BASE", help="One of the pack's `knowledge`.")]
Names = Annotated[list[str], Argument(metavar="DOCUMENT...", help="A document's ID, or the name of its file.")]
Data = Annotated[Path | None, Option(metavar="DIR", help="The data folder of `run` or `up`. By default, .planbus.")]
Top = Annotated[int, Option(metavar="K", min=1, max=1000, help="How many to find.")]


@app.command()
def add(
    pack: PackPath,
    base: BaseName,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Files, or folders of them.")],
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Add Markdown, text, HTML, CSV, Excel, Word, PDF or JSON Lines files, or bring them up to date."""
    from planbus.knowledge.files import given_files

    sources, others = given_files(files)
    if others:
        note(f"left out {len(others)} of a kind that cannot be read, such as {others[0]}")
    with progress_bar(None, "chunks") as progress:
        report = _with_base(pack, base, data, lambda opened: opened.add(sources, progress))
    _print_report(report, as_json)


@app.command()
def search(
    pack: PackPath,
    base: BaseName,
    query: Annotated[str | None, Argument(metavar="QUERY")] = None,
    top: Top = 5,
    queries: Annotated[Path | None, Option(metavar="FILE", help='JSON Lines of {"id", "text"}.')] = None,
    strategy: Strategy = Strategy.hybrid,
    min_score: Annotated[float | None, Option(min=0, max=1, help="0 keeps even what seems irrelevant.")] = None,
    rerank: Annotated[bool, Option(help="Use the base's reranker, if it has one.")] = True,
    where: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Only chunks with this value.")] = None,
    chunks: Annotated[bool, Option("--chunks", help="Find chunks, as an agent does, and not documents.")] = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Find the documents that match a query, each by its best chunk."""
    from planbus.core.limits import clip
    from planbus.core.pack import Search
    from planbus.knowledge.hits import Hit

    asked = read_queries(query, queries)
    if bad := next((pair for pair in where or () if "=" not in pair), None):
        raise PlanbusError(f"--where {bad}: write it as NAME=VALUE")
    values: dict[str, Any] = dict(pair.split("=", 1) for pair in where or ())
    use = Search(base=base, strategy=strategy.value, top_k=top, min_score=min_score, rerank=rerank, where=values)

    async def work(opened: "Base") -> list[list[Hit]]:
        found = await opened.search_many([one.text for one in asked], use, distinct=not chunks)
        if not any(found) and not await opened.documents():
            note(f"the base {base} is empty; fill it with `planbus kb add`, and give both the same --data")
        return found

    results = zip(asked, _with_base(pack, base, data, work), strict=True)
    if as_json:
        print_json(
            {"id": one.id, "hits": hits if chunks else [{"id": hit.document, "score": hit.score} for hit in hits]}
            for one, hits in results
        )
        return
    for one, hits in results:
        if queries:
            say(f"\n{one.id}: {clip(one.text, 200)}")
        for hit in hits:
            say(f"{hit.score:<7.3g} {hit.document}  {hit.heading}".rstrip())
            say(f"        {clip(' '.join(hit.text.split()), 300)}")
        if not hits:
            say("nothing relevant")


@app.command("list")
def list_documents(pack: PackPath, base: BaseName, data: Data = None, as_json: AsJson = False) -> None:
    """List a base's documents."""
    from planbus.knowledge.base import Listed

    async def work(opened: "Base") -> list[Listed]:
        if reason := await opened.needs_reindex():
            note(f"the base {base} needs `planbus kb reindex`: {reason}")
        return await opened.documents()

    documents = _with_base(pack, base, data, work)
    if as_json:
        print_json(documents)
        return
    print_table(
        ("document", "chunks", "state", "from", "title"),
        (
            (d.id, d.chunks, "enabled" if d.enabled else "disabled", "the pack" if d.shipped else d.source, d.title)
            for d in documents
        ),
    )


@app.command()
def show(
    pack: PackPath,
    base: BaseName,
    document: Annotated[str, Argument(metavar="DOCUMENT")],
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Show the chunks that a document was split into."""
    hits = _with_base(pack, base, data, lambda opened: opened.chunks(document))
    if as_json:
        print_json({"id": hit.id, "heading": hit.heading, "text": hit.text, "data": hit.data} for hit in hits)
    else:
        say("\n\n".join(f"[{hit.id}] {hit.heading}\n{hit.text}" for hit in hits))


@app.command()
def disable(pack: PackPath, base: BaseName, names: Names, data: Data = None, as_json: AsJson = False) -> None:
    """Keep documents out of every search, until they are enabled again."""
    _print_count("disabled", _with_base(pack, base, data, lambda opened: opened.set_enabled(names, False)), as_json)


@app.command()
def enable(pack: PackPath, base: BaseName, names: Names, data: Data = None, as_json: AsJson = False) -> None:
    """Let disabled documents be found again."""
    _print_count("enabled", _with_base(pack, base, data, lambda opened: opened.set_enabled(names, True)), as_json)


@app.command()
def remove(pack: PackPath, base: BaseName, names: Names, data: Data = None, as_json: AsJson = False) -> None:
    """Erase documents from a base."""
    _print_count("removed", _with_base(pack, base, data, lambda opened: opened.remove(names)), as_json)


@app.command()
def reindex(pack: PackPath, base: BaseName, data: Data = None, as_json: AsJson = False) -> None:
    """Make every vector again, after a change of embedder."""
    with progress_bar(None, "chunks") as progress:
        report = _with_base(pack, base, data, lambda opened: opened.reindex(progress))
    _print_report(report, as_json)


@app.command("eval")
def evaluate(
    pack: PackPath,
    base: BaseName,
    file: Annotated[Path, Argument(metavar="QUERIES", help='JSON Lines of {"id", "text", "gold": [document IDs]}.')],
    top: Top = 10,
    strategy: Annotated[list[Strategy] | None, Option(help="By default, each that the base can use.")] = None,
    min_score: Annotated[list[float] | None, Option(min=0, max=1, help="Give it several times to compare.")] = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Compare strategies, the reranker and minimum scores on labelled queries."""
    from msgspec import structs

    from planbus.knowledge import queries, trials

    asked = queries.read(file, labelled=True)

    async def work(opened: "Base") -> "list[Trial]":
        gold = {name for one in asked for name in one.gold or ()}
        if absent := gold - {document.id for document in await opened.documents() if document.enabled}:
            note(f"{len(absent)} of the {len(gold)} gold documents cannot be found in the base, such as {min(absent)}")
        return await trials.compare(opened, asked, top, [one.value for one in strategy or ()], min_score or ())

    found = _with_base(pack, base, data, work)
    if as_json:
        print_json(found)
        return
    print_table(
        ("strategy", "reranked", "min score", f"ndcg@{top}", f"recall@{top}", "mrr", "answered", "declined", "ms"),
        ((t.strategy, "yes" if t.reranked else "no", *structs.astuple(t)[2:]) for t in found),
    )


def read_queries(query: str | None, file: Path | None) -> "list[Query]":
    from planbus.knowledge import queries

    if (query is None) == (file is None):
        raise PlanbusError("give either a QUERY or --queries FILE")
    return queries.read(file) if file else [queries.Query("query", str(query).encode(errors="replace").decode())]


def _with_base(pack: Path, name: str, data: Path | None, work: "Callable[[Base], Awaitable[T]]") -> T:
    from planbus.knowledge.library import Library
    from planbus.settings import Settings

    source = open_pack(pack, with_code=False)

    async def opened() -> T:
        async with Library(Settings.load(data)) as library:
            return await work(library.base(source.pack, source.folder, name))

    try:
        return complete(opened())
    except DependencyError as error:
        raise PlanbusError(f"{error}; try again when it is back") from None


def _print_report(report: "Report", as_json: bool) -> None:
    if as_json:
        print_json([report])
    else:
        say(
            f"documents: {report.added} added, {report.changed} changed, {report.unchanged} unchanged, "
            f"{report.removed} removed; chunks: {report.chunks} indexed, {report.embedded} embedded"
        )
    for problem in report.problems:
        complain(problem)
    if report.problems:
        raise typer.Exit(1)


def _print_count(done: str, count: int, as_json: bool) -> None:
    if as_json:
        print_json([{done: count}])
    else:
        say(f"documents: {count} {done}")
