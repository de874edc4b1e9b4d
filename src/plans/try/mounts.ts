import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { readGuard } from "../../gate/guards.ts";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import { misuse } from "../../protocol/errors.ts";

/** What a tried command sees of the machine. All of it is read-only. */

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
const SETTINGS = ["alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "os-release"];
const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"];
/** What a program in PREFIX/bin needs of PREFIX. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include"];
/** Where the running Node appears, since version managers keep it in the home folder. */
const NODE_PREFIX = "/run/node";
/** Containers keep the host's own program here, with its settings and often other tenants' files. */
const SOURCES = "/usr/src";
const SECRETS = readGuard([]);

export interface Places {
  /** The real folder, unless the workspace is in memory. */
  root: string | undefined;
  state: string;
  /** More folders that the caller grants. */
  toolchains: readonly string[];
}

/** Arguments for bubblewrap. */
export function machineView({ root, state, toolchains }: Places): string[] {
  const home = real(os.homedir());
  const guarded = [root, path.dirname(state)].filter((place) => place !== undefined);
  const closed = [...guarded, home].filter((place) => place !== "/");
  // Bubblewrap passes over a folder that is missing, but not over one that is closed to this user.
  const isOpen = (folder: string): boolean =>
    fs.existsSync(folder) && !closed.some((place) => overlap(place, real(folder)));
  const granted = toolchains.map((folder) => grantedFolder(folder, home, [root, state]));
  const onPath = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const tools = onPath
    .filter((folder) => !isIn(SYSTEM, folder))
    .flatMap(withLibraries)
    .filter(isOpen);
  const shown = [...SYSTEM, ...new Set(tools), ...SETTINGS.map((name) => `/etc/${name}`)];
  const bind = (file: string): string[] => ["--ro-bind-try", file, file];
  const nodeFolder = path.dirname(process.execPath);
  const searchPath = onPath.map((folder) => {
    if (root && isIn([root], real(folder))) return path.join(GUEST_ROOT, path.relative(root, real(folder)));
    return real(folder) === nodeFolder && !isIn([...shown, ...granted], folder) ? `${NODE_PREFIX}/bin` : folder;
  });
  // The scripts of a virtual environment name their interpreter by its real path.
  const isRootFree = root && ![...shown, GUEST_ROOT, "/run", "/dev", "/proc"].some((place) => overlap(place, root));
  return [
    ...shown.flatMap(bind),
    // A project under /usr must not be reached there, with its secrets and without the plan.
    ...[SOURCES, ...closed]
      .filter((place) => isIn(SYSTEM, place) && !SYSTEM.includes(place) && fs.existsSync(place))
      .flatMap((place) => ["--tmpfs", place]),
    ...granted.flatMap(bind),
    ...granted.flatMap(secretsAtTop).flatMap((file) => ["--ro-bind", "/dev/null", file]),
    ...nodeView(nodeFolder),
    ...(isRootFree && root !== "/tmp" ? ["--symlink", GUEST_ROOT, root] : []),
    ...["--setenv", "PATH", [...searchPath, ...SYSTEM_PATH, `${NODE_PREFIX}/bin`].join(path.delimiter)],
  ];
}

function withLibraries(folder: string): string[] {
  return [folder, ...(path.basename(folder) === "bin" ? BESIDE_BIN.map((name) => path.join(folder, "..", name)) : [])];
}

function nodeView(folder: string): string[] {
  const npm = `${NODE_PREFIX}/lib/node_modules/npm`;
  return [
    ...["--ro-bind", process.execPath, `${NODE_PREFIX}/bin/node`],
    ...["--ro-bind-try", path.join(folder, "../lib/node_modules/npm"), npm],
    ...["npm", "npx"].flatMap((name) => ["--symlink", `${npm}/bin/${name}-cli.js`, `${NODE_PREFIX}/bin/${name}`]),
  ];
}

function grantedFolder(given: string, home: string, guarded: (string | undefined)[]): string {
  const folder = given.replace(/^~(?=\/|$)/, () => home);
  if (!path.isAbsolute(folder) || !fs.existsSync(folder))
    misuse(`Cannot use the toolchain ${given}: give the absolute path of a folder that exists.`);
  if (isIn([real(folder)], home) || guarded.some((place) => place && overlap(place, real(folder)))) {
    misuse(`Cannot use the toolchain ${given}: it would show the home folder, the real workspace or its history.`);
  }
  return path.resolve(folder);
}

/** Where cargo, Maven and Gradle keep their keys. What lies deeper is the toolchain's own, such as its certificates. */
function secretsAtTop(folder: string): string[] {
  const entries = fs.statSync(folder).isDirectory() ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  const isKey = (name: string): boolean => [folder, real(folder)].some((at) => SECRETS.refusal(path.join(at, name)));
  return entries.filter((entry) => entry.isFile() && isKey(entry.name)).map(({ name }) => path.join(folder, name));
}

function real(file: string): string {
  return fs.existsSync(file) ? fs.realpathSync(file) : file;
}

function isIn(folders: readonly string[], file: string): boolean {
  return folders.some((folder) => path.join(file, "/").startsWith(path.join(folder, "/")));
}

function overlap(a: string, b: string): boolean {
  return isIn([a], b) || isIn([b], a);
}
