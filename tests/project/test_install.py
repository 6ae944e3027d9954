"""The project works when it is installed outside the checkout, with no extra."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
PROGRAM = """
import importlib.resources, respwire
from respwire.testing import Reply, ScriptedVendor
from respwire_vendors.openai import Client

overlay = importlib.resources.files("respwire_spec") / "vendors/ollama.yaml"
with ScriptedVendor("one", Reply.value([2]), Reply.vectors([[3]])) as vendor:
    client = vendor.client(vendor=respwire.Vendor.from_file(overlay))
    print(vendor.client(Client).responses.complete(model="m", input="x"))
    print(client.responses.parse(list[int], model="m", input="x").value)
    print(client.embedder("m").embed(["x"]).tolist())
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_a_call(source, tmp_path):
    if source == "wheel":
        run(UV, "build", "--quiet", "--out-dir", tmp_path, cwd=ROOT)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    run(UV, "venv", "--quiet", "--python", sys.executable, "env", cwd=tmp_path)
    run(UV, "pip", "install", "--quiet", "--python", "env", package, cwd=tmp_path)
    assert run("env/bin/python", "-c", PROGRAM, cwd=tmp_path).split() == ["one", "[2]", "[[3.0]]"]
    assert "llama_cpp" in run("env/bin/respwire", "vendors", cwd=tmp_path)
