"""The build backend: maturin, plus the `gfxas` program.

maturin puts either an extension module or a program in a wheel. A console script would start
Python on every call, which takes ten times as long as assembling a small kernel. So this builds
the program first, and leaves it in the data folder that maturin copies into the wheel.
"""

import argparse
import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import maturin
from maturin import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = Mapping[str, object] | None


def build_program(settings: Settings) -> Path:
    """Builds the program with the profile and for the target that the module gets."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", default=maturin.get_config()["profile"])
    parser.add_argument("--target")
    chosen, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(settings))
    command = ["cargo", "build", "--bin", "gfxas", "--profile", chosen.profile]
    # Naming the module's package too gives both builds the same features, so they share the work.
    command += ["--package", "gfxas", "--package", "gfxas-python"]
    command += ["--features", "gfxas-python/extension"]
    command += ["--target", chosen.target] if chosen.target else []
    command += ["--message-format", "json-render-diagnostics"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return next(Path(path) for line in lines if (path := json.loads(line).get("executable")))


@contextmanager
def program_in_data_folder(settings: Settings) -> Iterator[None]:
    data = Path(f"{maturin.get_config()['module-name']}.data")
    (data / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        shutil.copy(build_program(settings), data / "scripts")
        yield
    finally:
        shutil.rmtree(data)


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with program_in_data_folder(config_settings):
        return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with program_in_data_folder(config_settings):
        return str(maturin.build_editable(wheel_directory, config_settings, metadata_directory))
