import fs from "node:fs";
import os from "node:os";
import { parseArgs } from "node:util";
import { messageOf } from "../src/protocol/errors.ts";
import { installPeers, peerVersions } from "./peers.ts";
import { build } from "./product.ts";
import { markdown, type RowResult, spell, verdictOn } from "./report.ts";
import { LARGE } from "./rows/large.ts";
import { PARTS } from "./rows/parts.ts";
import { RACES } from "./rows/races.ts";
import { type Figure, failed, type Row } from "./rows/row.ts";
import { SIZES } from "./rows/sizes.ts";
import { TENANTS } from "./rows/tenants.ts";

/** The contestants whose failure is safeworld's. */
const OURS = ["safeworld", "MCP", "command line", "queue", "interpreter", "MCP interpreter"];
const ROWS: Record<string, Row> = { ...RACES, ...PARTS, ...TENANTS, ...SIZES, ...LARGE };

const USAGE = `Usage: npm run bench -- [ROW...] [options]
  ROW           any of ${Object.keys(ROWS).join(", ")}
  --quick       take few samples, for a first look
  --only A,B    where several contestants run one script, only these (safeworld,node)
  --json        print JSON in place of Markdown
  --out FILE    also write the JSON to a file`;

function refuse(problem: string): never {
  console.error(`${problem}\n${USAGE}`);
  process.exit(2);
}

function readArguments(): { chosen: [string, Row][]; quick?: boolean; only?: string; json?: boolean; out?: string } {
  try {
    const [flag, text] = [{ type: "boolean" }, { type: "string" }] as const;
    const options = { quick: flag, only: text, json: flag, out: text };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const names = positionals.length > 0 ? positionals : Object.keys(ROWS);
    return { ...values, chosen: names.map((name) => [name, ROWS[name] ?? refuse(`There is no row ${name}.`)]) };
  } catch (error) {
    refuse(messageOf(error));
  }
}

const { chosen, ...options } = readArguments();

async function measure(name: string, row: Row): Promise<RowResult> {
  const figures: Figure[] = [];
  const record = (figure: Figure): void => {
    figures.push(figure);
    console.error(`${name}: ${figure.name}: ${spell(figure)}`);
  };
  try {
    for await (const figure of row.measure((who) => options.only?.split(",").includes(who) ?? true)) record(figure);
  } catch (error) {
    record(failed("safeworld", error));
  }
  return { name, title: row.title, figures, targets: row.targets.map((target) => verdictOn(target, figures)) };
}

try {
  installPeers("all");
} catch (error) {
  console.error(`The peers could not be installed, so their rows will have no figure: ${messageOf(error)}`);
}
build();

const machine = `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${os.type()} ${os.arch()}`;
const setting = { machine, node: process.version, load: os.loadavg()[0], quick: Boolean(options.quick) };
const peers = peerVersions();
const rows: RowResult[] = [];
for (const [name, row] of chosen) rows.push(await measure(name, row));

const json = JSON.stringify({ ...setting, peers, rows }, null, 2);
const caption = [
  `Node ${setting.node} on ${machine}, with a load of ${setting.load?.toFixed(1)} at the start.`,
  ...(setting.quick ? ["A quick run, with few samples."] : []),
  `Peers: ${Object.entries(peers)
    .map((peer) => peer.join(" "))
    .join(", ")}.`,
];
if (options.out) fs.writeFileSync(options.out, `${json}\n`);
console.log(options.json ? json : markdown(caption.join(" "), rows));
if (rows.some(({ figures }) => figures.some((figure) => OURS.includes(figure.name) && "reason" in figure)))
  process.exitCode = 1;
