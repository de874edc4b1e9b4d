import { type Bytes, baseName, Failure, type Files, fromText, insist, joinPath, type Process } from "../../system.ts";
import { binFolders, binsOf, firstPackage, installed, type Package, stringsOf, upFrom } from "./packages.ts";
import { type Config, environmentFor } from "./scripts.ts";

const NO_DOWNLOADS = "and this shell has no network to get it from";

/** The installed package that a name such as `prettier@3` asks for. */
async function packageNamed(process: Process, spec: Bytes): Promise<Package | undefined> {
  const [, name = spec, wanted = "latest"] = /^(.[^@]*)@(.+)$/.exec(spec) ?? [];
  const found = await installed(process.files, process.cwd, name);
  const version = fromText(`${found?.fields.version}`);
  if (!found || wanted === "latest" || `${version}.`.startsWith(`${wanted.replace(/^[\^~v]/, "")}.`)) return found;
  throw new Failure(`${spec} is not installed, ${NO_DOWNLOADS}. Leave out the version to use ${version}.`);
}

/** As npm does: the package's only program, or the one of its name. */
function mainBin(owner: Package): Bytes {
  const bins = binsOf(owner);
  const path =
    new Set(bins.values()).size === 1 ? [...bins.values()][0] : bins.get(baseName(fromText(`${owner.fields.name}`)));
  if (path) return path;
  throw new Failure(
    `could not determine executable to run${bins.size > 0 ? `. Name one of: ${[...bins.keys()].join(", ")}` : ""}`,
  );
}

/** A workspace that was not made by npm may lack the links in `.bin`. */
async function unlinkedBin(files: Files, owner: Package, name: Bytes): Promise<Bytes | undefined> {
  const { dependencies, devDependencies } = owner.fields;
  for (const dependency of [...stringsOf(dependencies).keys(), ...stringsOf(devDependencies).keys()]) {
    const found = await installed(files, owner.folder, dependency);
    const path = found && binsOf(found).get(name);
    if (path) return path;
  }
  return undefined;
}

async function findBin(process: Process, owner: Package | undefined, name: Bytes): Promise<Bytes | undefined> {
  const { files } = process;
  const linked = binFolders(process.cwd).map((folder) => joinPath(folder, name));
  const path = (owner && binsOf(owner).get(name)) ?? linked.find((each) => files.find(each)) ?? process.locate(name);
  if (path) return path;
  const named = await packageNamed(process, name);
  return named ? mainBin(named) : owner && unlinkedBin(files, owner, name);
}

/** `npx`, for what is installed. */
export async function runBin(process: Process, config: Config, [name, ...args]: Bytes[]): Promise<number> {
  const { files, cwd } = process;
  const owner = await firstPackage(files, upFrom(cwd));
  const env = environmentFor(process, config, cwd, owner).set("npm_lifecycle_event", "npx");
  const [call, spec] = [config.get("call"), config.get("package")];
  const provider = spec ? await packageNamed(process, spec) : undefined;
  if (spec && !provider) return process.lack(`${spec} is not installed, ${NO_DOWNLOADS}.`);
  if (call) return process.run(["/usr/bin/sh", "-c", call], { argv0: "sh", env });
  if (name === undefined) throw new Failure("name the program to run");
  const path = (provider && binsOf(provider).get(name)) ?? (await findBin(process, owner, name));
  if (!path) return process.lack(`${name} is not installed, ${NO_DOWNLOADS}.`);
  // npm marks each program as one when it installs it.
  const argv = files.canAccess(path, 1) ? [path, ...args] : ["/usr/bin/node", path, ...args];
  return insist(name, () => process.run(argv, { env }), 127);
}
