import type { OperationCall, OperationInputs } from "../../protocol/operation-calls.ts";
import { parseExactJson } from "../../util/json.ts";
import * as data from "./operations/data.ts";

type Implementations = { [Name in keyof OperationInputs]: (input: OperationInputs[Name]) => unknown };

/** A step on data alone does not pay for `node:fs`. */
async function find<Name extends keyof OperationInputs>(name: Name): Promise<Implementations[Name]> {
  const all = name in data ? data : { ...data, ...(await import("./operations/files.ts")).FILES };
  return (all as Implementations)[name];
}

/** One workflow operation. A failure is thrown, which keeps all that it did off the workbench. */
export default async function runOperation<Name extends keyof OperationInputs>(
  given: OperationCall<Name> | string,
): Promise<unknown> {
  const call = typeof given === "string" ? (parseExactJson(given) as OperationCall<Name>) : given;
  return (await find(call.name))(call.input);
}
