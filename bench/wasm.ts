import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { medianMs, timed } from "./measure.ts";
import { openRuntime, scratch } from "./product.ts";
import { placeFor, WORKLOADS } from "./workloads.ts";

/** Milliseconds for a query in a package that is WebAssembly, with a new instance each time. */
export async function timeWasm(name: "safeworld" | "node"): Promise<number> {
  const place = placeFor(WORKLOADS.wasm);
  const file = path.join(place.root, "query.mjs");
  const runtime = name === "safeworld" && (await openRuntime(place));
  const run = runtime
    ? async () => (await runtime.run({ file })).value
    : (await import(pathToFileURL(file).href)).default;
  return medianMs(async () => {
    const { result, ms } = await timed(run);
    assert.equal(result, WORKLOADS.wasm.answer);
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
