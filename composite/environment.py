"""Put suregate and its hash-pinned dependencies in a Python environment. It needs only pip.

`environment.py VENV` fills a virtual environment, and leaves each large library that few steps use to its first import.
`environment.py` alone installs everything beside the Python that runs it, as the image does.

A copy of this file stays in the virtual environment, where every start imports it; hence the imports in functions.
"""

import os
import sys

MODULE = "suregate_environment"
ON_FIRST_IMPORT = {
    "scipy": ("scipy",),
    "duckdb": ("duckdb",),
    "zstandard": ("zstandard",),
    "rich": ("rich", "markdown-it-py", "mdurl", "pygments"),
}
"""Each module, with the packages that only it needs. Any package that is not named here is installed at once."""
CANNOT_INSTALL = "pip could not install {}. Check the log and the runner's access to a package index."


class Installer:
    """`python` has pip. As the last of `sys.meta_path`, this is asked only for modules that are not installed."""

    def __init__(self, python: str, site: str) -> None:
        self.python, self.site = python, site

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in ON_FIRST_IMPORT:
            return None
        from importlib.machinery import PathFinder

        if not self.install(ON_FIRST_IMPORT[name]):
            refuse(CANNOT_INSTALL.format(f"{name}, which this step needs"))
        PathFinder.invalidate_caches()
        return PathFinder.find_spec(name)

    def pins(self) -> list[tuple[str, str]]:
        """Each requirement's package, and its lines."""
        import re
        from pathlib import Path

        text = Path(self.site, f"{MODULE}.txt").read_text(encoding="utf-8")
        return [(pin[1], pin[0]) for pin in re.finditer(r"^([\w.-]+)==(?:.*\\\n)*.*\n", text, re.MULTILINE)]

    def install(self, packages: tuple[str, ...]) -> bool:
        """pip unpacks into a folder of its own, so that several can run at once and a failed one leaves nothing."""
        import subprocess
        import tempfile
        from pathlib import Path

        with tempfile.TemporaryDirectory(dir=self.site, ignore_cleanup_errors=True) as scratch:
            wanted, target = Path(scratch, "requirements.txt"), Path(scratch, "target")
            wanted.write_text("".join(lines for package, lines in self.pins() if package in packages), encoding="utf-8")
            command = [self.python, "-I", "-c", _PIP, "install", "--quiet", "--disable-pip-version-check"]
            command += ["--require-hashes", "--only-binary=:all:", "--no-deps", "--no-compile"]
            command += [f"--requirement={wanted}", f"--target={target}"]
            inherited = {name: value for name, value in os.environ.items() if not name.startswith(_INPUTS)}
            if subprocess.run(command, env=inherited | _PIP_SETTINGS | {"TMPDIR": scratch}, stdout=2).returncode:
                return False
            for entry in list(target.iterdir()):
                if entry.name != "bin":
                    entry.rename(Path(self.site, entry.name))
        return True


_INPUTS = ("INPUT_", "SUREGATE_INPUTS")
"""The step's token is among them."""
_PIP_SETTINGS = {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_ROOT_USER_ACTION": "ignore"}
_PIP = "import gc, runpy; gc.disable(); runpy.run_module('pip', run_name='__main__')"
"""`python -m pip`, without the time that it spends on collecting cycles."""


def refuse(problem: str) -> None:
    """End the step as an error. No handler in the gate catches an exit, so no verdict rests on a missing library."""
    from pathlib import Path

    written = {
        "GITHUB_OUTPUT": "verdict=error\nexit-code=4\n",
        "GITHUB_STEP_SUMMARY": f"## suregate: error\n\n{problem}\n",
    }
    for variable in written.keys() & os.environ.keys():
        with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
            file.write(written[variable])
    print(f"::error title=suregate error::{problem}")
    sys.exit(4)


def copy_package(source: str, site: str) -> None:
    """What a wheel would hold. Building one takes as long as installing the dependencies."""
    import shutil
    import tomllib
    from pathlib import Path

    for folder, place in (("gate", "gate"), ("templates", "gate/templates")):
        shutil.copytree(Path(source, folder), Path(site, place), ignore=shutil.ignore_patterns("__pycache__"))
    version = tomllib.loads(Path(source, "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    described = Path(site, f"suregate-{version}.dist-info")
    described.mkdir()
    (described / "METADATA").write_text(f"Metadata-Version: 2.1\nName: suregate\nVersion: {version}\n")
    shutil.copy(Path(source, "LICENSE"), described)


def main(venv: str | None = None) -> None:
    import shutil
    import sysconfig
    from concurrent.futures import ThreadPoolExecutor
    from pathlib import Path

    source = Path(__file__).resolve().parent.parent
    site = sysconfig.get_path("purelib", "venv", {"base": venv}) if venv else sysconfig.get_path("purelib")
    shutil.copy(source / "requirements.txt", Path(site, f"{MODULE}.txt"))
    installer = Installer(sys.executable, site)
    later = {package for packages in ON_FIRST_IMPORT.values() for package in packages}
    packages = {package for package, _ in installer.pins()} - (later if venv else set())
    # Unpacking one of these keeps a pip as busy as all the small packages do.
    large = packages & {"numpy", "scipy", "duckdb"}
    with ThreadPoolExecutor() as pool:
        installed = pool.map(installer.install, [tuple(packages - large), *((package,) for package in large)])
        copy_package(str(source), site)
    if not all(installed):
        refuse(CANNOT_INSTALL.format("suregate's dependencies"))
    if venv:
        shutil.copy(__file__, Path(site, f"{MODULE}.py"))
        hook = f"import sys, {MODULE}; sys.meta_path.append({MODULE}.Installer({sys.executable!a}, {site!a}))\n"
        Path(site, f"{MODULE}.pth").write_text(hook)


if __name__ == "__main__":
    main(*sys.argv[1:])
