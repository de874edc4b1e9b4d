import { NODE_PATH } from "../../../../protocol/process-calls.ts";
import { type Bytes, joinPath, type Process } from "../../system.ts";
import { singleQuoted } from "../shared/escapes.ts";
import { binFolders, type Package, stringsOf } from "./packages.ts";

/** npm's settings, by their names without the dashes. A switch is "true". */
export type Config = Map<Bytes, Bytes>;

const isOn = (config: Config, name: string): boolean => config.get(name) === "true";
const quoted = (arg: Bytes): Bytes => (/^[^\s"#$&'()*;<>?\\`|~]+$/.test(arg) ? arg : singleQuoted(arg));

/** What npm adds to the environment of a script or program that it starts in `folder`. */
export function environmentFor(process: Process, config: Config, folder: Bytes, owner?: Package): Map<Bytes, Bytes> {
  const env = new Map(process.env);
  const set = (prefix: string, values: Map<Bytes, Bytes>): void => {
    for (const [name, value] of values) env.set(prefix + name, value);
  };
  set("npm_config_", new Map(config.entries().map(([name, value]) => [name.replaceAll("-", "_"), value])));
  set("npm_package_", stringsOf({ name: owner?.fields.name, version: owner?.fields.version }));
  set("npm_package_config_", stringsOf(owner?.fields.config));
  if (owner) env.set("npm_package_json", joinPath(owner.folder, "package.json"));
  env.set("PATH", [...binFolders(folder), process.env.get("PATH") ?? "/usr/bin:/bin"].join(":"));
  return env.set("INIT_CWD", process.cwd).set("NODE", NODE_PATH).set("npm_node_execpath", NODE_PATH);
}

function titleOf({ fields }: Package): Bytes {
  const { name, version } = Object.fromEntries(stringsOf(fields));
  return name && version ? `${name}@${version}` : "";
}

export async function listScripts(process: Process, owner: Package): Promise<number> {
  const lines = Array.from(stringsOf(owner.fields.scripts), ([name, command]) => `  ${name}\n    ${command}\n`);
  if (lines.length > 0)
    await process.stdout.write(
      `Scripts available in ${titleOf(owner) || owner.folder} via \`npm run\`:\n${lines.join("")}`,
    );
  return 0;
}

/** Runs a script with those that come before and after it, until one fails. */
export async function runScript(
  process: Process,
  config: Config,
  owner: Package,
  name: Bytes,
  args: Bytes[],
): Promise<number> {
  const scripts = stringsOf(owner.fields.scripts);
  const isSilent = config.get("loglevel") === "silent";
  if (name === "start" && !scripts.has(name) && process.files.find(joinPath(owner.folder, "server.js")))
    scripts.set(name, "node server.js");
  if (!scripts.has(name)) {
    if (isOn(config, "if-present")) return 0;
    const lines = [` Missing script: "${name}"`, "", " To see a list of scripts, run:", "   npm run"];
    if (!isSilent) await process.stderr.write(lines.map((line) => `npm error${line}\n`).join(""));
    return 1;
  }
  for (const event of isOn(config, "ignore-scripts") ? [name] : [`pre${name}`, name, `post${name}`]) {
    const script = scripts.get(event);
    if (!script) continue;
    const own = event === name ? args : [];
    const heading = `${titleOf(owner)} ${event}`.trimStart();
    if (!isSilent)
      await process.stdout.write(`\n> ${heading}\n> ${[script.trim().replaceAll("\n", "\n> "), ...own].join(" ")}\n\n`);
    const env = environmentFor(process, config, owner.folder, owner);
    env.set("npm_lifecycle_event", event).set("npm_lifecycle_script", script);
    const status = await process.run(["/usr/bin/sh", "-c", [script, ...own.map(quoted)].join(" ")], {
      argv0: "sh",
      cwd: owner.folder,
      env,
    });
    if (status !== 0) return status;
  }
  return 0;
}
