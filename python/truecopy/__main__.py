"""Runs the `truecopy` command that was installed with this package, whatever is on the PATH."""

import os
import sys
from importlib import metadata
from pathlib import Path
from typing import NoReturn


def _program() -> Path:
    packages = Path(__file__).parent.parent
    # `pip install --target` moves it here after writing the record.
    places = [packages / "bin" / "truecopy"]
    for distribution in metadata.distributions(name="truecopy", path=[str(packages)]):
        places += [packages / file for file in distribution.files or [] if file.name == "truecopy"]
    for place in places:
        if place.is_file():
            return place.resolve()
    raise FileNotFoundError(f"it is not installed with the package in {packages}; install the wheel again")


def _main() -> NoReturn:
    try:
        program = _program()
        # So that `audit python` has this environment's packages, even if it is not activated.
        os.environ.setdefault("TRUECOPY_PYTHON", sys.executable)
        # With no process in between, signals and the exit status are the command's own.
        os.execv(program, [str(program), *sys.argv[1:]])
    except OSError as error:
        print(f"error: cannot run the truecopy command: {error}", file=sys.stderr)
        # Python's usual status of 1 would mean that a bug was found.
        sys.exit(2)


if __name__ == "__main__":
    _main()
