import { type Bytes, Failure, type Process, refuse } from "../system.ts";
import { firstPackage, type Package, upFrom } from "./npm/packages.ts";
import { runBin } from "./npm/programs.ts";
import { type Config, listScripts, runScript } from "./npm/scripts.ts";
import { workspacesOf } from "./npm/workspaces.ts";

const SHORT: Record<string, string> = {
  "-c": "--call",
  "-C": "--prefix",
  "-p": "--package",
  "-q": "--loglevel=warn",
  "--quiet": "--loglevel=warn",
  "-s": "--loglevel=silent",
  "--silent": "--loglevel=silent",
  "-w": "--workspace",
  "-ws": "--workspaces",
  "--ws": "--workspaces",
  "-y": "--yes",
};
const TAKES_VALUE = ["call", "loglevel", "package", "prefix", "workspace"];
/** These change what runs, so they cannot be passed over as other settings are. */
const REFUSED = ["h", "help", "include-workspace-root", "node-options", "script-shell"];
const SCRIPTS = new Map([
  ["t", "test"],
  ["tst", "test"],
  ["test", "test"],
  ["start", "start"],
  ["stop", "stop"],
]);

interface CommandLine {
  config: Config;
  workspaces: Bytes[];
  operands: Bytes[];
}

/** As in npm, a flag that it does not know is a setting for the script to read, and not one of its arguments. */
function parse({ args, env }: Process, isNpx: boolean): CommandLine {
  const line: CommandLine = { config: new Map(), workspaces: [], operands: [] };
  const loglevel = env.get("npm_config_loglevel");
  if (loglevel) line.config.set("loglevel", loglevel);
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined && arg !== "--"; arg = rest.shift()) {
    const [spelling = "", attached] = arg.split(/=(.*)/s);
    const [, name, implied] = /^--?([^=]+)(?:=(.*))?$/s.exec(SHORT[spelling] ?? spelling) ?? [];
    if (name === undefined) {
      line.operands.push(arg);
      if (isNpx) break;
      continue;
    }
    if (REFUSED.includes(name)) refuse(`npm: the option ${spelling}`);
    const value = attached ?? implied ?? (TAKES_VALUE.includes(name) ? rest.shift() : "true");
    if (value === undefined) throw new Failure(`${spelling} needs a value`);
    if (name === "workspace") line.workspaces.push(value);
    else line.config.set(name.replace(/^no-/, ""), name.startsWith("no-") ? "" : value);
  }
  line.operands.push(...rest);
  return line;
}

async function packagesFor({ files, cwd }: Process, { config, workspaces }: CommandLine): Promise<Package[]> {
  const prefix = config.get("prefix");
  const folders = prefix === undefined ? upFrom(cwd) : files.isDirectory(prefix) ? [files.realpath(prefix)] : [];
  const owner = await firstPackage(files, folders);
  if (!owner) throw new Failure(`there is no package.json in ${prefix ?? `${cwd} or above it`}`, 254);
  const isMany = workspaces.length > 0 || config.get("workspaces") === "true";
  config.delete("prefix");
  config.delete("workspaces");
  return isMany ? workspacesOf(files, owner, workspaces) : [owner];
}

export async function npm(process: Process): Promise<number> {
  const line = parse(process, false);
  const [command, ...operands] = line.operands;
  if (command === "exec" || command === "x") return runInPlace(process, { ...line, operands });
  if (command !== "run" && command !== "run-script" && !SCRIPTS.has(command ?? "")) {
    const subject = ["npm", command ?? process.args[0] ?? []].flat().join(" ");
    return process.lack(
      `${subject} is not supported in this shell. It has npm run, npm test and npx, for packages that are installed already.`,
    );
  }
  const name = SCRIPTS.get(command ?? "") ?? operands.shift();
  let status = 0;
  for (const owner of await packagesFor(process, line)) {
    status =
      (name === undefined
        ? await listScripts(process, owner)
        : await runScript(process, line.config, owner, name, operands)) || status;
  }
  return status;
}

export function npx(process: Process): Promise<number> {
  return runInPlace(process, parse(process, true));
}

function runInPlace(process: Process, { config, workspaces, operands }: CommandLine): Promise<number> {
  if (workspaces.length > 0 || config.has("workspaces") || config.has("prefix")) {
    refuse(`${process.name}: running a program in another package`, "Use cd first.");
  }
  return runBin(process, config, operands);
}
