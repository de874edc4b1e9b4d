// The major versions of Node that safeworld runs on, as package.json states them.
import fs from "node:fs";

const { engines } = JSON.parse(fs.readFileSync(new URL("../package.json", import.meta.url), "utf8"));

export const NODE_MAJORS = engines.node.match(/(?<=\^)\d+/g);
export const IS_SUPPORTED_NODE = NODE_MAJORS.includes(process.versions.node.split(".")[0]);
