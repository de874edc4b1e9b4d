import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { seccompFilter } from "../../src/sandbox/host/seccomp.ts";
import { bubblewrapWorks, sandboxProcesses } from "../support/processes.ts";
import { setUp } from "../support/runtime.ts";

/** Prints, for each call, whether the kernel refused it outright. None of them reaches anything. */
const PROBE = `
import ctypes, errno, json, os, socket, threading
libc = ctypes.CDLL(None, use_errno=True)
def refused(call):
    try:
        return call() == -1 and ctypes.get_errno() == errno.EPERM
    except PermissionError:
        return True
print(json.dumps({
    "socket": refused(lambda: socket.socket(socket.AF_UNIX)),
    "socketpair": refused(socket.socketpair),
    "fork": refused(lambda: os.fork() or os._exit(0)),
    "ptrace": refused(lambda: libc.ptrace(7, 0, 0, 0)),
    "unshare": refused(lambda: libc.unshare(0)),
    "io_uring": refused(lambda: libc.syscall(425, 0, 0)),
    "thread": refused(lambda: threading.Thread().start()),
}))`;

function probe(...args) {
  // The python3 on PATH may be a script, which would fork.
  const python = execFileSync("python3", ["-c", "import sys; print(sys.executable, end='')"], { encoding: "utf8" });
  const command = ["--unshare-all", "--ro-bind", "/", "/", ...args, python, "-c", PROBE];
  return JSON.parse(spawnSync("bwrap", command, { input: seccompFilter() }).stdout);
}

test.runIf(bubblewrapWorks)("the filter refuses sockets, processes and namespaces, and allows threads", () => {
  expect(probe()).toMatchObject({ socket: false, socketpair: false, fork: false, unshare: false });
  const refused = { socket: true, socketpair: true, fork: true, ptrace: true, unshare: true, io_uring: true };
  expect(probe("--seccomp", "0")).toEqual({ ...refused, thread: false });
});

test.runIf(bubblewrapWorks)("the sandbox process has one filter more than its host", async () => {
  const { runtime, root } = await setUp();
  await runtime.run({ code: "1" });
  const filters = (pid) => Number(/Seccomp_filters:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  expect(filters(sandboxProcesses(root)[0])).toBe(filters(process.pid) + 1);
});
