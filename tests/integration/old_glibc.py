"""An older glibc, with the gcc of its time, as tools/deps.sh installs them from conda-forge."""

from pathlib import Path

TRIPLET = "x86_64-conda-linux-gnu"
HEADER = Path(__file__).resolve().parents[1] / "programs" / "old_glibc.h"


class OldGlibc:
    def __init__(self, prefix):
        prefix = Path(prefix).resolve()
        gcc, = (prefix / "lib" / "gcc" / TRIPLET).iterdir()
        self.sysroot = prefix / TRIPLET / "sysroot"
        self.libraries = self.sysroot / "lib64"
        self.loader = self.libraries / "ld-linux-x86-64.so.2"
        self.version = prefix.name.removeprefix("glibc-")
        # Unlike RUNPATH, a program's RPATH also serves the agent and what that loads. Unlike
        # LD_LIBRARY_PATH, it leaves the system's own programs alone.
        self.clang_flags = [
            f"--target={TRIPLET}", f"--sysroot={self.sysroot}", f"--gcc-install-dir={gcc}",
            "-include", HEADER, "-Qunused-arguments", f"-L{prefix}/{TRIPLET}/lib", "-ldl",
            f"-Wl,--dynamic-linker={self.loader}", "-Wl,--disable-new-dtags",
            f"-Wl,-rpath,{self.libraries}", f"-Wl,-rpath,{prefix}/{TRIPLET}/lib"]
