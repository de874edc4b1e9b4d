import assert from "node:assert/strict";
import os from "node:os";
import { parse } from "../src/formats/yon/parse/index.ts";
import { plan } from "../src/formats/yon/plan/index.ts";
import { Permissions } from "../src/formats/yon/policy/permissions.ts";
import { Report } from "../src/formats/yon/report.ts";
import { resolve } from "../src/formats/yon/resolve/index.ts";
import { validate } from "../src/formats/yon/validate/index.ts";
import { createGate } from "../src/gate/index.ts";
import { folderWorkspace } from "../src/workspace/folder.ts";
import { median, medianMs, QUICK, timed } from "./measure.ts";
import { openRuntime, scratch, succeeded } from "./product.ts";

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

type PhaseTimes = Record<"parse" | "validate" | "resolve" | "plan", number>;

const HEADER = '@DOC ver=2.0 | id=bench | title="Benchmark" | kind=workflow';

export function workflowOf(steps: number, fields: (n: number) => string): string {
  const records = Array.from(
    { length: steps },
    (_, at) => `@STEP n:int=${at + 1} | rid=s${at + 1} | ${fields(at + 1)}`,
  );
  return [HEADER, ...records].join("\n");
}

/** The median milliseconds of each phase before execution. The build does not export them, so these are the source's. */
export async function measurePhases(shape: keyof typeof SHAPES, steps: number): Promise<PhaseTimes> {
  const text = workflowOf(steps, SHAPES[shape]);
  const gate = createGate({ rules: [{ action: "fs.*", verdict: "allow" }] });
  const permissions = new Permissions({ gate, workspace: folderWorkspace(os.tmpdir()) }, "workflow:bench");
  const rounds: PhaseTimes[] = [];
  while (rounds.length < (QUICK ? 3 : 15)) {
    const report = new Report();
    const { result: tree, ms: parseMs } = await timed(() => parse(text, report));
    assert(tree);
    const workflow = await timed(() => validate(tree, report));
    const graph = await timed(() => resolve(workflow.result, new Map(), report));
    const planned = await timed(() => plan(graph.result, { permissions, isLinked: () => false }));
    const { stages, failure } = planned.result;
    assert.deepEqual([report.findings, failure, stages.flat().length], [[], undefined, steps]);
    rounds.push({ parse: parseMs, validate: workflow.ms, resolve: graph.ms, plan: planned.ms });
  }
  const of = (phase: keyof PhaseTimes): number => median(rounds.map((round) => round[phase]));
  return { parse: of("parse"), validate: of("validate"), resolve: of("resolve"), plan: of("plan") };
}

/** The median milliseconds of a workflow of eight independent steps, of 100 ms each. */
export async function measureParallelSteps(): Promise<number> {
  const text = workflowOf(8, () => "op=std:control.sleep | args=[ms:int=100]");
  await using runtime = await openRuntime(scratch({ "sleep.yon": text }));
  return await medianMs(async () => (await timed(async () => succeeded(await runtime.run({ file: "sleep.yon" })))).ms);
}
