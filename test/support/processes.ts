import { spawnSync } from "node:child_process";
import fs from "node:fs";

export const bubblewrapWorks =
  spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]).status === 0;

function read(file) {
  try {
    return fs.readFileSync(file, "utf8");
  } catch {
    // The process ended meanwhile.
    return "";
  }
}

/** The ids of the sandbox processes that serve the workspace `root`, without bubblewrap's own. Linux only. */
export function sandboxProcesses(root) {
  return fs
    .readdirSync("/proc")
    .filter((pid) => {
      const command = /^\d+$/.test(pid) ? read(`/proc/${pid}/cmdline`).split("\0") : [];
      return command[1] === "--no-node-snapshot" && command.includes(`--allow-fs-read=${root}`);
    })
    .map(Number);
}

/** The ids of the sandbox processes that this process has started, whatever they serve. Linux only. */
export function ownSandboxes(parent = process.pid) {
  const children = read(`/proc/${parent}/task/${parent}/children`).split(" ").filter(Boolean).map(Number);
  return children.flatMap((pid) =>
    read(`/proc/${pid}/cmdline`).split("\0")[1] === "--no-node-snapshot" ? [pid] : ownSandboxes(pid),
  );
}

/** Samples the memory of all those together. Returns a way to stop, which gives the most that was seen. */
export function watchSandboxesMb() {
  let peak = 0;
  const timer = setInterval(() => {
    peak = Math.max(
      peak,
      ownSandboxes().reduce((sum, pid) => sum + residentMb(pid), 0),
    );
  }, 5);
  return () => {
    clearInterval(timer);
    return Math.round(peak);
  };
}

/** `VmRSS` is what the process holds now, `VmHWM` the most that it has. 0 once it has ended. */
export function residentMb(pid, field = "VmRSS") {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(read(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;
}

/** Whether any of the process's threads is on a core, or waiting for one. */
export function isRunning(pid) {
  const threads = fs.existsSync(`/proc/${pid}`) ? fs.readdirSync(`/proc/${pid}/task`) : [];
  return threads.some((thread) => /\) R /.test(read(`/proc/${pid}/task/${thread}/stat`)));
}

export function hasAddon(pid) {
  return read(`/proc/${pid}/maps`).includes("isolated-vm");
}
