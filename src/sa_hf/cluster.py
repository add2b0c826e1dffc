"""Tagging on a Ray cluster. This process reads and writes, so workers need no access to its files."""

import json
import logging
import os
import secrets
import site
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pyarrow

from sa_hf.errors import InputError
from sa_hf.rows import Row, plain
from sa_hf.tagging import Tagger, thread_batches
from sa_hf.thread import Thread


class Worker:
    def __init__(self, checkpoint: Any, device: str) -> None:
        import ray

        with tempfile.TemporaryDirectory(prefix="sa-hf-") as folder:
            for name, content in ray.get(checkpoint).items():
                Path(folder, name).write_bytes(content)
            self.tagger = Tagger.load(folder, device)

    def __call__(self, block: pyarrow.Table) -> pyarrow.Table:
        return _as_block(self._tag(json.loads(batch)) for batch in block["json"].to_pylist())

    def _tag(self, threads: list[Thread]) -> list[list[Row]] | str:
        try:
            return self.tagger.tag(threads)
        except InputError as error:
            return str(error)  # Raised here, it would reach the user inside Ray's tracebacks.


def _as_block(values: Iterable[Any]) -> pyarrow.Table:
    return pyarrow.table(
        {"json": pyarrow.array([json.dumps(value, default=plain) for value in values], pyarrow.large_string())}
    )


def tag_on_ray(tagger: Tagger, threads: Iterable[Thread], address: str, use_gpus: bool = True) -> Iterator[list[Row]]:
    """Each thread's rows, in order. Ray redoes a dead worker's blocks, and hands over each block once."""
    with _connected(address) as ray:
        # The same batches as in one process, so the same rounding. Ray moves them to disk when memory is short.
        blocks = [ray.put(_as_block([batch])) for batch in thread_batches(threads)]
        if not blocks:
            return
        resources = ray.cluster_resources()
        kind = "GPU" if use_gpus and resources.get("GPU") else "CPU"
        workers = max(min(int(resources.get(kind, 1)), len(blocks)), 1)
        tagged = ray.data.from_arrow_refs(blocks).map_batches(
            Worker,
            fn_constructor_args=(ray.put(_checkpoint_files(tagger)), "cuda" if kind == "GPU" else "cpu"),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            batch_size=None,
            batch_format="pyarrow",
            **{f"num_{kind.lower()}s": 1},
        )
        for block in tagged.iter_batches(batch_size=None, batch_format="pyarrow"):
            for result in map(json.loads, block["json"].to_pylist()):
                if isinstance(result, str):
                    raise InputError(result)
                yield from result


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    with _kept_to_this_machine() if address == "local" else nullcontext():
        import ray.data  # Only now, since it reads the environment.

        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"can't reach Ray at {address}: {error}") from error
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        try:
            yield ray
        finally:
            ray.shutdown()


@contextmanager
def _kept_to_this_machine() -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="sa-hf-") as home:
        # Even with usage reports off, Ray asks cloud metadata services where it runs, unless its home has this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HOME": home,
            "USERPROFILE": home,
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_BACKEND_LOG_LEVEL": "fatal",  # Ray Data's own workers set off a false alarm about restarts.
            "RAY_worker_niceness": "0",  # Ray's default all but stops them on a busy machine.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this makes its address the loopback.
        }
        with patch.dict(os.environ, settings):
            yield


def _checkpoint_files(tagger: Tagger) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="sa-hf-") as folder:
        tagger.save(folder)
        return {file.name: file.read_bytes() for file in Path(folder).iterdir()}
