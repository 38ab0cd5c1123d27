"""Builds and runs a program of tests/programs/xray with LLVM's runtime, or with luge's."""

import harness

WAYS = ["llvm", "linked", "preloaded"]


def with_agent(compiler):
    """The flags that link with libluge.so in place of LLVM's runtime."""
    folder = harness.agent_path().parent
    return [harness.without_runtime(compiler), f"-L{folder}", f"-Wl,-rpath,{folder}",
            "-Wl,--no-as-needed", "-lluge"]


def build(box, source, way, *flags, compiler=harness.DEFAULT_COMPILER):
    link = {"llvm": ["-fxray-modes=xray-basic,xray-fdr,xray-profiling"],
            "linked": with_agent(compiler),
            "preloaded": [harness.without_runtime(compiler)]}[way]
    return box.compile(f"xray/{source}.c", *link, *flags, "-lm", compiler=compiler, output=way)


def run(box, program, *arguments, env=None, **settings):
    """Runs what build() made. Returns luge's trace, which has the run."""
    folder, variables = box.agent_environment(**settings)
    if program.name != "preloaded":
        del variables["LD_PRELOAD"]
    return harness.Trace(box, folder,
                         box.run(program, *arguments, env={**variables, **(env or {})}))


def compare(box, source, *arguments, flags=(), compiler=harness.DEFAULT_COMPILER, **options):
    """Checks that the program prints the same each way. Returns the linked one's trace."""
    llvm, linked, preloaded = (
        run(box, build(box, source, way, *flags, compiler=compiler), *arguments, **options)
        for way in WAYS)
    assert linked.run.stdout == llvm.run.stdout == preloaded.run.stdout
    assert linked.run.stderr == preloaded.run.stderr == ""
    return linked
