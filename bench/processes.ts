import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { medianMs, timed } from "./measure.ts";
import { bashTool, openRuntime, type Place, scratch } from "./product.ts";
import { TEST_FILES, WORKLOADS } from "./workloads.ts";

const CHILDREN = 20;

/** Each makes a function that runs `node` in a folder, and gives its output. */
const NODES = {
  async safeworld(place) {
    const runtime = await openRuntime(place);
    return (args) => bashTool(runtime, ["node", ...args].join(" "));
  },
  node: async (place) => async (args) => execFileSync(process.execPath, args, { cwd: place.root, encoding: "utf8" }),
} satisfies Record<string, (place: Place) => Promise<(args: string[]) => Promise<string>>>;

async function timeNode(
  name: keyof typeof NODES,
  files: Record<string, string>,
  args: string[],
  expected: RegExp,
): Promise<number> {
  const run = await NODES[name](scratch(files));
  return medianMs(async () => {
    const { result, ms } = await timed(() => run(args));
    assert.match(result, expected);
    return ms;
  });
}

/** Milliseconds for each of twenty children that print a number, with a share of their parent's start. */
export async function timeChild(name: keyof typeof NODES): Promise<number> {
  const files = {
    "child.js": "console.log(process.argv[2] * 2)",
    "parent.js": `const { execFileSync } = require("node:child_process");
      let sum = 0;
      for (let n = 1; n <= ${CHILDREN}; n++) sum += Number(execFileSync(process.execPath, ["child.js", n]));
      console.log("sum", sum);`,
  };
  return (await timeNode(name, files, ["parent.js"], new RegExp(`^sum ${CHILDREN * (CHILDREN + 1)}\\b`))) / CHILDREN;
}

/** Milliseconds for fifty files of four tests. Each file has a process of its own. */
export function timeTests(name: keyof typeof NODES): Promise<number> {
  return timeNode(
    name,
    TEST_FILES,
    ["--test", "--test-reporter=tap"],
    new RegExp(`# pass ${WORKLOADS.tests.answer}\\n# fail 0`),
  );
}
