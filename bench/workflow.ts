import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createGate } from "../src/gate/index.ts";
import { createRuntime } from "../src/index.ts";
import { parse } from "../src/workflow/parse/index.ts";
import { plan } from "../src/workflow/plan/index.ts";
import { Permissions } from "../src/workflow/policy/permissions.ts";
import { Report } from "../src/workflow/report.ts";
import { resolve } from "../src/workflow/resolve/index.ts";
import { validate } from "../src/workflow/validate/index.ts";

/** Each gives the fields of step `n`. */
export const SHAPES = {
  /** Every step needs the one before. */
  chain: (n: number): string =>
    `op=std:data.hash | ${n > 1 ? `in=[ref:v${n - 1}]` : "args=[data=x]"} | out=[ref:v${n}]`,
  /** No step needs another. */
  wide: (n: number): string => `op=std:data.hash | args=[data=${n}] | out=[ref:v${n}]`,
  /** Every listing must follow every write before it. */
  files: (n: number): string =>
    n % 2 ? `op=std:fs.write | args=[path=out/${n}.txt,content=x]` : "op=std:fs.list | args=[path=out]",
};

export type PhaseTimes = Record<"parseMs" | "validateMs" | "resolveMs" | "planMs", number>;

const HEADER = '@DOC ver=2.0 | id=bench | title="Benchmark" | kind=workflow';

export function workflowOf(steps: number, fields: (n: number) => string): string {
  const records = Array.from(
    { length: steps },
    (_, at) => `@STEP n:int=${at + 1} | rid=s${at + 1} | ${fields(at + 1)}`,
  );
  return [HEADER, ...records].join("\n");
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

function timed<T>(samples: number[], work: () => T): T {
  const started = performance.now();
  const result = work();
  samples.push(performance.now() - started);
  return result;
}

/** The median time of each phase before execution. */
export function measurePhases(shape: keyof typeof SHAPES, steps: number, rounds = 15): PhaseTimes {
  const text = workflowOf(steps, SHAPES[shape]);
  const gate = createGate({ rules: [{ action: "fs.*", verdict: "allow" }] });
  const permissions = new Permissions({ gate, hasPolicy: true, root: os.tmpdir() }, "workflow:bench");
  const [parsing, validating, resolving, planning]: [number[], number[], number[], number[]] = [[], [], [], []];
  for (let round = 0; round < rounds; round++) {
    const report = new Report();
    const tree = timed(parsing, () => parse(text, report));
    assert(tree);
    const workflow = timed(validating, () => validate(tree, report));
    const graph = timed(resolving, () => resolve(workflow, new Map(), report));
    const { stages, failure } = timed(planning, () => plan(graph, { permissions, isLinked: () => false }));
    assert.deepEqual([report.findings, failure, stages.flat().length], [[], undefined, steps]);
  }
  return {
    parseMs: median(parsing),
    validateMs: median(validating),
    resolveMs: median(resolving),
    planMs: median(planning),
  };
}

/** The median time of whole runs through the library, in milliseconds. */
export async function measureRun(text: string, rounds = 5): Promise<number> {
  using folder = fs.mkdtempDisposableSync(path.join(os.tmpdir(), "safeworld-bench-"));
  const root = path.join(folder.path, "workspace");
  fs.mkdirSync(root);
  fs.writeFileSync(path.join(root, "bench.yon"), text);
  await using runtime = await createRuntime({ root, state: path.join(folder.path, "state") });
  const samples: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const started = performance.now();
    const { error } = await runtime.run({ file: "bench.yon" });
    samples.push(performance.now() - started);
    assert.equal(error, null);
  }
  return median(samples);
}

/** Eight independent steps of 100 ms each. */
export function measureParallelSteps(): Promise<number> {
  return measureRun(workflowOf(8, () => "op=std:control.sleep | args=[ms:int=100]"));
}
