import os from "node:os";
import path from "node:path";
import { checkWorkflow, parseYonPolicy } from "../../../src/formats/yon/index.ts";
import { createGate } from "../../../src/gate/index.ts";
import { folderWorkspace } from "../../../src/workspace/folder.ts";
import { sharedRuntime } from "../../modules/shared-runtime.ts";
import { folder } from "../../support/folders.ts";
import { setUp } from "../../support/runtime.ts";

/** A workflow of these lines. One that starts `RID OP` is a step, numbered by its place, with the rest as its fields. */
export function workflow(...lines) {
  const records = lines.map((line, index) =>
    line.replace(/^([a-z][\w:-]*) ([\w:.@-]+)(?: |$)/, (_, rid, op) => {
      return `@STEP n:int=${index + 1} | rid=${rid} | op=${op.includes(":") ? op : `std:${op}`} | `;
    }),
  );
  return ['@DOC ver=2.0 | id=test | title="Test" | kind=workflow', ...records].join("\n");
}

/** A policy of rules written `ACTION OP FIELDS`. */
export function policyText(...rules) {
  const records = rules.map((rule) => rule.replace(/^(\w+) (\S+)/, "@RULE op=$2 | action=$1 |"));
  return ['@DOC ver=2.0 | id=rules | title="Rules" | kind=policy', ...records].join("\n");
}

export const policy = (...rules) => parseYonPolicy(policyText(...rules));

export function block(id, content, fields = "") {
  return `@BEGIN TEXT | id=${id} | boundary=bnd_block_${id} ${fields}\n${content}\n@END TEXT | boundary=bnd_block_${id}`;
}

/** What `check` says of a document, with no runtime. */
export function check(text, rules) {
  const environment = {
    gate: createGate(rules),
    workspace: folderWorkspace(os.tmpdir()),
    functions: { own: new Map() },
  };
  return checkWorkflow(environment, { path: "test.yon", text });
}

export async function errorsIn(text) {
  return (await check(text)).findings.filter(({ severity }) => severity !== "warning");
}

function runner(runtime) {
  return (lines, options) => {
    const file = path.join(folder({ "test.yon": workflow(...lines) }), "test.yon");
    return runtime.run({ file, ...options });
  };
}

/** `setUp`, with `run(lines, options)` for a workflow that lies outside the workspace. */
export async function setUpWorkflows(files, options) {
  const setting = await setUp(files, options);
  return { ...setting, run: runner(setting.runtime) };
}

/** `run` on one runtime for the whole test file, in an empty workspace. */
export async function sharedRun(options) {
  return runner((await sharedRuntime(options)).runtime);
}

export const events = ({ stamps }, event) => stamps.filter((stamp) => stamp.event === event);
export const operations = ({ plan }) => plan.operations.map(({ kind, path }) => `${kind} ${path ?? ""}`.trim());
