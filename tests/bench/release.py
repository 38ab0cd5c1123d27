"""Builds the release that the goals for reading are set against, from the repository's history."""

import shutil
from pathlib import Path

from programs import HERE, BenchError, run

COMMIT = "48e938e4306b778c65f3946d460d7f3fec7cf1a7"
NAME = COMMIT[:7]


def build_release(build_dir: Path) -> Path:
    """Returns its command. The build is kept in `build_dir` for later runs."""
    folder = build_dir / f"release-{NAME}"
    archive, source, build = folder / "source.tar", folder / "source", folder / "build"
    if not (build / "build.ninja").exists():
        shutil.rmtree(folder, ignore_errors=True)
        source.mkdir(parents=True)
        try:
            run(["git", "archive", f"--output={archive}", COMMIT], HERE.parent.parent)
        except BenchError as error:
            raise BenchError(
                f"{str(error).rstrip()}\nThe reading tables need release {NAME} from the git "
                "history. Run them in a full clone (git fetch --unshallow completes a shallow "
                "one), or name the command of a build of that release with --release.") from error
        print(f"Building release {NAME} in {folder}", flush=True)
        run(["tar", "--extract", f"--file={archive}"], source)
        run(["meson", "setup", "-Dtests=disabled", build, source])
    run(["ninja", "-C", build, "tools/luge", "src/libluge.so"])
    return build / "tools" / "luge"
