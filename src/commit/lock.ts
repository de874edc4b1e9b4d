import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { isBusy, lockFile } from "../ledger/database.ts";
import type { Workspace } from "../workspace/types.ts";
import { errorCode } from "./faults.ts";

const POLL_MS = 15;
/** macOS and the BSDs lock what they open with this flag, which Node passes on but does not name. */
const O_EXLOCK = 0x20;

const lockedVolumes = new WeakSet<object>();

/** Takes the right to change the workspace, or gives nothing if another holder keeps it for `waitMs`. */
export async function lockWorkspace(
  { workspace, state }: { workspace: Workspace; state: string },
  waitMs: number,
): Promise<Disposable | undefined> {
  for (const deadline = performance.now() + waitMs; ; await setTimeout(POLL_MS * (0.5 + Math.random()))) {
    const lock = workspace.volume ? lockVolume(workspace.volume) : await lockDisk(workspace.root, state);
    if (lock || performance.now() >= deadline) return lock;
  }
}

/** Only this process has a volume, but it may give one to several runtimes. */
function lockVolume(volume: object): Disposable | undefined {
  if (lockedVolumes.has(volume)) return undefined;
  lockedVolumes.add(volume);
  return { [Symbol.dispose]: () => lockedVolumes.delete(volume) };
}

/**
 * Two locks, both the operating system's, so they end with their process: one shuts out those who use another state
 * folder, and one those who share the ledger from another container.
 */
async function lockDisk(root: string, state: string): Promise<Disposable | undefined> {
  using locks = new DisposableStack();
  try {
    locks.use(lockFile(path.join(state, "commit.lock")));
    locks.defer(await lockFolder(root));
    return locks.move();
  } catch (error) {
    if (isBusy(error) || ["EADDRINUSE", "EAGAIN"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Node has no `flock`. A socket with no file behind it serves as well: only one process can hold its name. */
async function lockFolder(root: string): Promise<() => void> {
  if (process.platform !== "linux") {
    const folder = fs.openSync(root, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | O_EXLOCK);
    return () => fs.closeSync(folder);
  }
  const { dev, ino } = fs.statSync(root, { bigint: true });
  const name = `\0safeworld-commit-${dev}-${ino}`;
  const server = net.createServer((socket) => socket.destroy()).unref();
  await once(server.listen({ path: name, exclusive: true }), "listening");
  return () => server.close();
}
