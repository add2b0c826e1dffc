import json

import pytest
from conftest import ROOT, labelled_threads, run_python, write_jsonl

pytest.importorskip("ray", reason="needs the ray extra")

# Classes of the main script reach Ray's workers whole, so this one can log and die there.
SCRIPT = """
import os, pathlib, signal, sys
import sa_hf.cli, sa_hf.cluster

log = pathlib.Path(sys.argv.pop(1))

class Mortal(sa_hf.cluster.Worker):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.note("loaded")

    def note(self, event):
        import ray
        with log.open("a") as file:
            print(event, os.getpid(), ray.util.get_node_ip_address(), os.environ["RAY_USAGE_STATS_ENABLED"], file=file)

    def __call__(self, block):
        result = super().__call__(block)
        if "fatal" in str(block["json"][0]) and "killed" not in log.read_text():
            self.note("killed")
            os.kill(os.getpid(), signal.SIGKILL)
        self.note("tagged")
        return result

sa_hf.cluster.Worker = Mortal
sys.exit(sa_hf.cli.main())
"""


def test_ray_gives_one_processs_rows_though_a_worker_dies(cli, tmp_path):
    threads = labelled_threads(4000)
    threads[2000]["id"] = "fatal"
    inputs = write_jsonl(tmp_path / "a.jsonl", threads), ROOT / "examples/thread.json"
    assert cli("tag", *inputs, "-o", tmp_path / "one.jsonl").status == 0
    result = run_python(
        "-c", SCRIPT, tmp_path / "log", "tag", *inputs, "--ray", "local", "-o", tmp_path / "ray.jsonl", timeout=300
    )
    assert result.returncode == 0, result.stderr

    one, many = (
        [json.loads(line) for line in (tmp_path / name).read_text().splitlines()] for name in ("one.jsonl", "ray.jsonl")
    )
    # A worker has one thread, and may add in another order.
    assert [row.pop("score") for row in many] == pytest.approx([row.pop("score") for row in one], abs=2e-6)
    assert many == one
    events, workers, addresses, reporting = zip(
        *map(str.split, (tmp_path / "log").read_text().splitlines()), strict=True
    )
    assert events.count("killed") == 1
    assert events.count("loaded") == len(set(workers)) < events.count("tagged") + 2
    assert (set(addresses), set(reporting)) == ({"127.0.0.1"}, {"0"})
