// Short scripts on real npm packages, each as a whole process.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { median, QUICK, timed } from "./measure.ts";
import { command, floorCommand, node, type Place, PROJECT, scratch } from "./product.ts";

const ROUNDS = QUICK ? 1 : 5;

/** By package, its import and an expression to print. None needs another package or a Node module, as the floor has neither. */
const SCRIPTS = {
  acorn: ["{ parse }", 'parse("let a = 1; a++", { ecmaVersion: 2024 }).body.length'],
  diff: ["{ diffWords }", 'diffWords("a small cat", "a large cat").length'],
  "js-yaml": ["{ load }", 'load("a: [1, 2]").a.length'],
  marked: ["{ marked }", 'marked.parse("# A *title*").trim()'],
  picomatch: ["match", 'match("src/**/*.ts")("src/a/b.ts")'],
  semver: ["semver", 'semver.maxSatisfying(["1.2.3", "1.4.0", "2.0.0"], "^1.2")'],
  zod: ["{ z }", "z.object({ count: z.number() }).safeParse({ count: 2 }).success"],
};

export interface PackageRatios {
  /** With a new state folder, and then again with the same one. */
  first: number;
  second: number;
  /** It gets the script and its package as one file, bundled beforehand. */
  floor: number;
}

function placeFor(name: string, [binding, expression]: string[]): Place {
  const place = scratch({ "script.mjs": `import ${binding} from "${name}"; console.log("" + ${expression});` });
  const folder = path.join("node_modules", name);
  fs.cpSync(path.join(PROJECT, folder), path.join(place.root, folder), { recursive: true });
  const banner = { js: "const process = { env: {} };" };
  buildSync({ absWorkingDir: place.root, entryPoints: ["script.mjs"], outfile: "bundle.js", bundle: true, banner });
  return place;
}

async function ratiosIn(place: Place): Promise<PackageRatios> {
  const run = (args: string[]): ReturnType<typeof timed<string>> => timed(() => node(args, place.root));
  const plain = await run(["script.mjs"]);
  const ratioOf = async (args: string[]): Promise<number> => {
    const { result, ms } = await run(args);
    assert.equal(result, plain.result);
    return ms / plain.ms;
  };
  fs.rmSync(place.state, { recursive: true, force: true });
  return {
    first: await ratioOf(command(place, "run", "script.mjs")),
    second: await ratioOf(command(place, "run", "script.mjs")),
    floor: await ratioOf(floorCommand(place, "bundle.js")),
  };
}

function medians(all: PackageRatios[]): PackageRatios {
  const of = (name: keyof PackageRatios): number => median(all.map((ratios) => ratios[name]));
  return { first: of("first"), second: of("second"), floor: of("floor") };
}

/** Each time over Node's: the median over the packages, of the median over the rounds. */
export async function packageRatios(): Promise<PackageRatios> {
  const packages: PackageRatios[] = [];
  for (const [name, script] of Object.entries(SCRIPTS)) {
    const place = placeFor(name, script);
    const rounds: PackageRatios[] = [];
    for (let round = 0; round < ROUNDS; round++) rounds.push(await ratiosIn(place));
    packages.push(medians(rounds));
  }
  return medians(packages);
}
