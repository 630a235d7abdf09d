import os
import signal
import subprocess
import sys
from dataclasses import dataclass

import psutil
import pytest
from typer.testing import CliRunner

import metafs
from metafs.cli import app


def test_two_cores_give_the_same_results_with_local_plugins(gated, same):
    @metafs.register("by-call")
    @dataclass(frozen=True, kw_only=True)
    class Mirror(metafs.Operator):
        def propose(self, population, context):
            return metafs.Jump(1 - population.positions)

    methods = [{"name": name, "recipe": {"search": name}} for name in ("by-call", "gated")]
    one, two = (metafs.compare(gated.study, methods=methods, n_jobs=n) for n in (1, 2))
    assert two.failures.empty
    same(one, two)


def test_a_crash_fails_its_own_unit_only(gated):
    gated.gate.write_text("crash")
    methods = [{"recipe": {"search": "gated"}}, "tlbo"]
    comparison = metafs.compare(problems="sphere", methods=methods, repeats=1, n_jobs=2)
    assert comparison.failures.method.tolist() == ["recipe"]
    assert "died" in comparison.failures.error[0]
    assert comparison.summary.complete.tolist() == [False, True, True]


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["Ctrl-C", "kill -9"])
def test_a_stopped_command_resumes(gated, start, until, same, stop):
    gated.gate.write_text("wait")
    arguments = ["compare", gated.study, "--out", gated.out, "--plugin", gated.plugin]
    process = start(
        "metafs",
        *arguments,
        "--jobs=2",
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # Tests run as a background job would pass on their ignoring of Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    until(lambda: len(gated.waiting()) == 2 and len(list(gated.out.glob("units/*.json"))) == 4)
    workers = list(map(psutil.Process, gated.waiting()))
    with pytest.raises(metafs.InputError, match="Another run is using"):
        metafs.compare(gated.study, out=gated.out)

    if stop == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
        message = process.communicate(timeout=60)[1]
        assert process.returncode == 130
        assert "the same command resumes" in message
        assert "Traceback" not in message
    else:
        process.kill()
        process.wait()
    until(lambda: all(map(has_ended, workers)))

    gated.gate.unlink()
    totals = set()
    resumed = metafs.compare(
        gated.study, out=gated.out, n_jobs=1, progress=lambda done, total: totals.add(total)
    )
    assert totals == {12 - 2}
    same(resumed, metafs.compare(gated.study, n_jobs=1))


def test_the_command_prints_results_and_failures_and_writes_the_report(gated, monkeypatch):
    monkeypatch.chdir(gated.study.parent)
    gated.gate.write_text("fail")
    result = CliRunner().invoke(app, ["compare", "study.toml", "--jobs=1", "--repeats=2"])
    assert result.exit_code == 1
    assert "60 samples, 12 features" in result.stderr
    assert "gated on table (x6): RuntimeError: told to fail" in result.stderr
    score = metafs.Comparison.load("study-results").summary.score[0]
    assert f"ga {score:.3f}" in " ".join(result.stdout.split())
    assert "gated failed" in " ".join(result.stdout.split())
    assert (gated.study.parent / "study-results" / "report.html").stat().st_size


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
