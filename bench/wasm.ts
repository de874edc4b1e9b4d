import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { medianMs, timed } from "./measure.ts";
import { openRuntime, PROJECT, scratch } from "./product.ts";

const ROWS = 300_000;

/** It reads, compiles and starts SQLite's own build by its package's JavaScript, and then makes it sort and group. */
const QUERY = `import start from "./node.mjs";
  export default async () => {
    const database = new (await start()).oo1.DB();
    const [[rows]] = database.exec(
      \`with recursive n(i) as (select 1 union all select i + 1 from n where i < ${ROWS})
       select sum(c) from (select count(*) c from n group by hex(i * 7919 % 10007))\`,
      { returnValue: "resultRows" },
    );
    database.close();
    return rows;
  };`;

/** Milliseconds for a query in a package that is WebAssembly, with a new instance each time. */
export async function timeWasm(name: "safeworld" | "node"): Promise<number> {
  const place = scratch();
  const dist = path.join(PROJECT, "node_modules/@sqlite.org/sqlite-wasm/dist");
  for (const file of ["node.mjs", "sqlite3.wasm"]) fs.copyFileSync(path.join(dist, file), path.join(place.root, file));
  const file = path.join(place.root, "query.mjs");
  fs.writeFileSync(file, QUERY);
  const runtime = name === "safeworld" && (await openRuntime(place));
  const run = runtime
    ? async () => (await runtime.run({ file })).value
    : (await import(pathToFileURL(file).href)).default;
  return medianMs(async () => {
    const { result, ms } = await timed(run);
    assert.equal(result, ROWS);
    return ms;
  });
}

/** Milliseconds for a Python script that prints a line, after the first. */
export async function timePython(): Promise<number> {
  const runtime = await openRuntime(scratch({ "a.py": "print(6 * 7)" }));
  await runtime.run({ file: "a.py" });
  return medianMs(async () => {
    const { result, ms } = await timed(() => runtime.run({ file: "a.py" }));
    assert.equal(result.stdout, "42\n");
    return ms;
  });
}
