"""Making exports, judging them, and altering them as someone would who knows the format."""

from hashlib import sha256

from planbus.audit.findings import Problem
from planbus.audit.replaying import Replay
from planbus.audit.verifying import Verifier
from planbus.core.codec import decode, encode
from planbus.signing import Signer
from tests.audit.scenario import KEY
from tests.support.inline import cli

SIGNER = Signer(KEY)


def export(*arguments, env=None):
    return cli("audit", "export", *arguments, env=env).stdout_bytes.split(b"\n")[:-1]


def save(path, lines):
    path.write_bytes(b"".join(line + b"\n" for line in lines))
    return path


def problems(lines, **options):
    return list(Verifier([SIGNER.public_key], **options).check(lines))


def verdict(lines, **options):
    verifier = Verifier([SIGNER.public_key], **options)
    list(verifier.check(lines))
    return verifier.verdict()


def differences(lines):
    return [found for found in Replay().run(lines) if isinstance(found, Problem)]


def records(lines, task_id=None):
    """Each record by its index among the lines."""
    found = {index: decode(line) for index, line in enumerate(lines) if line.startswith(b'{"v"')}
    return {index: record for index, record in found.items() if task_id in (None, record["task_id"])}


def with_new_trailer(lines, signer=None):
    """As an export of a source that had been altered would be, or with no signer, as a forger's."""
    digest = sha256(b"".join(line + b"\n" for line in lines[:-1])).hexdigest()
    trailer = encode({"digest": digest})
    return [*lines[:-1], signer.sign(trailer, f"export:{digest}") if signer else trailer]


def rewritten(lines, task_id, change, signer=None):
    """Lets `change` alter a task's records, and hashes its chain again. With no signer, the old signatures stay."""
    lines, found, previous = list(lines), records(lines, task_id), ""
    change(list(found.values()))
    for index, record in found.items():
        signature = record.pop("signature", None)
        del record["hash"]
        previous = sha256(encode(record := record | {"prev": previous})).hexdigest()
        record["hash"] = previous
        if signature and signer:
            lines[index] = signer.sign(encode(record), previous)
        else:
            lines[index] = encode(record | ({"signature": signature} if signature else {}))
    return with_new_trailer(lines, SIGNER)
