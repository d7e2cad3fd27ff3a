"""Asks a program what it offers. `keep` stores the replies, and `check` compares them."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
OPTION = re.compile(r"^  (?:(-\w), )?(--[\w-]+)(=?)", re.MULTILINE)
SCRATCH = "sts-compatibility-"
SCRATCH_PATH = re.compile(rf'[^"\s]*/{SCRATCH}\w+/')
ENVIRONMENT = {"LC_ALL": "C.UTF-8", "LANGUAGE": "C", "STS_CUDA_MODULE": ""}


class Program:
    def __init__(self, path, folder):
        self.path, self.folder = Path(path).resolve(), Path(folder)

    @classmethod
    @contextlib.contextmanager
    def among_inputs(cls, path):
        """Runs in a copy of the inputs, whose folder is left out of the answers."""
        with tempfile.TemporaryDirectory(prefix=SCRATCH) as folder:
            shutil.copytree(HERE / "inputs", folder, dirs_exist_ok=True)
            yield cls(path, folder)

    def run(self, command):
        return subprocess.run(
            [self.path, *shlex.split(command)],
            cwd=self.folder,
            env={**os.environ, **ENVIRONMENT},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def read(self, command):
        result = self.run(command)
        if result.returncode != 0:
            raise RuntimeError(f"{command}: exit status {result.returncode}\n{result.stderr}")
        return result.stdout

    def answer(self, command):
        result = self.run(command)
        answer = {"command": command, "status": result.returncode}
        if "--json" in command and result.stdout:
            answer["json"] = json.loads(SCRATCH_PATH.sub("", result.stdout))
        return answer, result.stderr

    def list_options(self):
        """Returns the spellings for each command; those that take a value end in =."""
        commands = re.findall(r"^  stridescope (\w+)", self.read("--help"), re.MULTILINE)
        return {
            command: sorted(
                spelling + equals
                for *spellings, equals in OPTION.findall(self.read(f"{command} --help"))
                for spelling in filter(None, spellings)
            )
            for command in commands
        }
