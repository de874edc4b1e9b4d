import fs from "node:fs";
import path from "node:path";
import type { Place } from "../product.ts";
import type { Workload } from "../workloads.ts";

type Script = Pick<Workload, "imports" | "body" | "typescript">;

interface Answer {
  value: unknown;
  stdout: string;
}

export interface Contestant {
  /** Rejects if the script fails. */
  run(script: Script): Promise<Answer>;
  /** Text that holds what the latest run wrote to these files. */
  written?(files: string[]): Promise<string>;
}

/** Setting up is not timed. Whatever must be closed afterwards goes on `cleanup`. */
export type Open = (place: Place, cleanup: AsyncDisposableStack) => Promise<Contestant>;

function importsOf({ imports = {} }: Script): string {
  return Object.entries(imports)
    .map(([name, from]) => `import ${name} from "${from}";\n`)
    .join("");
}

export function exportingModule(script: Script): string {
  return `${importsOf(script)}export default async () => {${script.body}};`;
}

/** For those that give back only output. `printedAnswer` reads it. */
export function printingModule(script: Script): string {
  return `${importsOf(script)}console.log("answer: " + await (async () => {${script.body}})());`;
}

export function printedAnswer(output: string): Answer {
  const at = output.lastIndexOf("answer: ");
  if (at < 0) throw new Error(`no answer in: ${output}`);
  return { value: Number.parseFloat(output.slice(at + "answer: ".length)), stdout: output.slice(0, at) };
}

/** For those that run only the language itself. */
export function bareBody({ imports = {}, body }: Script): string {
  const [needed] = Object.values(imports);
  if (needed) throw new Error(`has no ${needed}`);
  return body;
}

export function textOnDisk(root: string, files: string[]): string {
  return files.map((file) => fs.readFileSync(path.join(root, file), "utf8")).join("");
}
