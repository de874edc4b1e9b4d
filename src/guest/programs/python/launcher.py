"""Python's command line, for an interpreter that has already started."""

import asyncio
import builtins
import getopt
import importlib.machinery
import json
import linecache
import os
import pkgutil
import runpy
import sys
import time
import types
import warnings


class Loop(asyncio.BaseEventLoop):
    """Runs timers and tasks. Python's own loop needs sockets, and Pyodide's cannot be waited for."""

    def __init__(self):
        super().__init__()
        self._selector = types.SimpleNamespace(select=lambda timeout: time.sleep(1 if timeout is None else timeout))

    def _process_events(self, events):
        pass

    def _write_to_self(self):
        pass


def adopt(env):
    """Makes the snapshot this process's own."""
    os.environ.clear()
    os.environ.update(env)
    if "random" in sys.modules:
        sys.modules["random"].seed()
    sys.dont_write_bytecode = True
    sys.excepthook = sys.__excepthook__
    sys.path[:] = [entry for entry in sys.path if entry]
    sys.path_importer_cache.pop("", None)
    sys.stdout.reconfigure(line_buffering=False)
    asyncio._set_running_loop(None)
    asyncio.run = asyncio.runners.run
    policy = type("Policy", (asyncio.events._BaseDefaultEventLoopPolicy,), {"_loop_factory": Loop})
    asyncio.events._set_event_loop_policy(policy())
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__builtins__ = builtins
    return main.__dict__


def parse(args):
    """The options, and the rest. The options end at the first -c or -m."""
    # -B, -S, -q and -s change nothing: no bytecode is written, and there is no site folder or prompt.
    for end in range(1, len(args) + 1):
        try:
            options, rest = getopt.getopt(args[:end], "c:m:W:X:BEIOPSVqsu", ["version"])
        except getopt.GetoptError as error:
            if end < len(args) and error.opt in ("c", "m", "W", "X"):
                continue
            print(f"python3: {error}, or not available in the sandbox", file=sys.stderr)
            raise SystemExit(2) from None
        if rest or end == len(args) or (options and options[-1][0] in ("-c", "-m")):
            return options, rest + args[end:]
    return [], []


def run(args, scope):
    options, rest = parse(args)
    given = dict(options)
    if "-V" in given or "--version" in given:
        return print("Python", sys.version.split()[0])
    env = {} if "-E" in given or "-I" in given else os.environ
    sys.path[:0] = [os.path.abspath(entry) for entry in env.get("PYTHONPATH", "").split(":") if entry]
    if "-u" in given or env.get("PYTHONUNBUFFERED"):
        sys.stdout.reconfigure(line_buffering=True, write_through=True)
    filters = env.get("PYTHONWARNINGS", "").split(",") + [value for name, value in options if name == "-W"]
    warnings._processoptions(filter(None, filters))
    if "-O" in given or given.get("-X", "utf8") != "utf8":
        print("python3: -O and -X are not available in the sandbox", file=sys.stderr)
        raise SystemExit(2)

    def begin(argv, folder):
        sys.argv = argv
        sys.orig_argv = ["python3", *args]
        if "-P" not in given and "-I" not in given:
            sys.path.insert(0, folder)

    if "-m" in given:
        begin(["-m", *rest], os.getcwd())
        return runpy._run_module_as_main(given["-m"])
    if "-c" in given:
        begin(["-c", *rest], "")
        name, source = "<string>", given["-c"]
        linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    elif not rest or rest[0] == "-":
        begin(rest or [""], "")
        name, source = "<stdin>", sys.stdin.buffer.read()
        scope["__file__"] = name
    elif pkgutil.get_importer(rest[0]):
        begin(rest, os.path.abspath(rest[0]))
        return runpy._run_module_as_main("__main__", alter_argv=False)
    else:
        name = os.path.abspath(rest[0])
        begin(rest, os.path.dirname(os.path.realpath(name)))
        source = read_script(name)
        scope.update(__file__=name, __loader__=importlib.machinery.SourceFileLoader("__main__", name))
    exec(compile(source, name, "exec", dont_inherit=True), scope)


def read_script(path):
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        print(f"python3: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        raise SystemExit(2) from None


def status_of(args, scope):
    try:
        run(args, scope)
        return 0
    except SystemExit as exit:
        if exit.code is None or isinstance(exit.code, int):
            return exit.code or 0
        print(exit.code, file=sys.stderr)
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
    return 1


def main(setting):
    setting = json.loads(setting)
    return status_of(setting["args"], adopt(setting["env"]))
