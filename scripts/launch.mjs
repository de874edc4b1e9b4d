// Runs `node ARGS` under a Node that safeworld supports, after installing whatever a fresh clone lacks.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { IS_SUPPORTED_NODE, NODE_MAJORS } from "./node-versions.mjs";

const ROOT = path.join(import.meta.dirname, "..");
const HOME = path.join(ROOT, ".node");
const FROM_CONDA = path.join(HOME, "conda/bin/node");
const FROM_NPM = path.join(HOME, "node_modules/node/bin/node");

function succeeds(command, args, options) {
  // Standard output is kept for the script that was asked for.
  return spawnSync(command, args, { cwd: ROOT, stdio: ["ignore", 2, 2], ...options }).status === 0;
}

function installNode() {
  console.error(
    `safeworld needs Node ${NODE_MAJORS.join(" or ")}, and this is ${process.version}. Installing Node 24 into .node/`,
  );
  const conda = ["create", "-y", "-q", "-p", path.join(HOME, "conda"), "--override-channels", "-c", "conda-forge"];
  if (succeeds("micromamba", [...conda, "nodejs=24"])) return FROM_CONDA;
  fs.mkdirSync(HOME, { recursive: true });
  fs.writeFileSync(path.join(HOME, "package.json"), JSON.stringify({ allowScripts: { node: true } }));
  if (succeeds("npm", ["install", "--prefix", HOME, "node@24"], { cwd: HOME })) return FROM_NPM;
  throw new Error("Could not install Node 24. Install it yourself, put it on PATH and try again.");
}

const node = IS_SUPPORTED_NODE
  ? process.execPath
  : ([FROM_CONDA, FROM_NPM].find((file) => fs.existsSync(file)) ?? installNode());
const env = { ...process.env, PATH: `${path.dirname(node)}${path.delimiter}${process.env.PATH}` };

if (!fs.existsSync(path.join(ROOT, "node_modules/.package-lock.json"))) {
  if (!succeeds("npm", ["ci", "--ignore-scripts"], { env })) throw new Error("npm ci failed.");
}
process.exitCode = spawnSync(node, process.argv.slice(2), { cwd: ROOT, env, stdio: "inherit" }).status ?? 1;
