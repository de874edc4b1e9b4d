import { GUEST_OWNER } from "../../protocol/file-calls.ts";
import { host, load } from "../kernel.ts";
import { withLazy } from "./shared/lazy.ts";
import { refusing } from "./shared/refusing.ts";

const HOME = "/home/sandbox";
const process = (): NodeJS.Process => load("node/process");

/** Every sandbox is the same small machine. Nothing here describes the real one. */
const os = withLazy(
  {
    EOL: "\n",
    devNull: "/dev/null",
    tmpdir(): string {
      const { TMPDIR, TMP, TEMP } = process().env;
      return (TMPDIR || TMP || TEMP || "/tmp").replace(/(?<=.)\/$/, "");
    },
    homedir: (): string => process().env.HOME ?? HOME,
    hostname: (): string => "sandbox",
    platform: (): string => "linux",
    type: (): string => "Linux",
    release: (): string => "0.0.0",
    version: (): string => "sandbox",
    arch: (): string => "x64",
    machine: (): string => "x86_64",
    endianness: (): string => "LE",
    availableParallelism: (): number => 1,
    cpus: (): object[] => [{ model: "sandbox", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
    loadavg: (): number[] => [0, 0, 0],
    networkInterfaces: (): object => ({}),
    totalmem: (): number => process().constrainedMemory(),
    freemem: (): number => process().availableMemory(),
    uptime: (): number => process().uptime(),
    userInfo(options?: { encoding?: string }): object {
      const asBytes = options?.encoding === "buffer";
      const [username, homedir] = ["sandbox", HOME].map((text) =>
        asBytes ? load<typeof import("node:buffer")>("node/buffer").Buffer.from(text) : text,
      );
      return { uid: GUEST_OWNER, gid: GUEST_OWNER, username, homedir, shell: null };
    },
    getPriority: (): number => 0,
    setPriority: refusing("os.setPriority", "Leave the call out."),
  },
  { constants: () => host("codec", "table", "os") },
);

export default Object.defineProperties(os, { EOL: { writable: false }, devNull: { writable: false } });
