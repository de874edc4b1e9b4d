import fs from "node:fs";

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
