import type { CallExpression, Function as FunctionNode, AnyNode as Node } from "acorn";
import { STARTED } from "../../../protocol/insertions.ts";
import type { CompiledCode } from "../../../protocol/module-calls.ts";
import { InvalidSource, type Wrapping } from "../positions.ts";
import { defaultExportOf } from "./export-calls.ts";
import { testsIfMain } from "./main-test.ts";
import { NeverCalled } from "./never-called.ts";
import { Script } from "./script.ts";

/** Code without these cannot start itself, and needs no parser. */
const MAY_TEST = /\b(?:main|mainModule|parent|argv)\b/;
const MAY_EXPORT = /\b(?:default|exports)\b/;
const MAY_EXPORT_A_VARIABLE = /\bexports\b|\bdefault\b(?!\s*(?:async\s*)?(?:\([^()]*\)\s*=>|function\s*\())/;
/** What keeps a call's result. A call whose result is dropped was made for what it does. */
const KEEPS = /^(?:VariableDeclarator|Property|(?:Array|Assignment|Call)Expression)$/;
/** The most wrapped functions that are checked one by one, since each check may walk the whole script. */
const MOST_WRAPPED = 16;

export interface Start extends Pick<CompiledCode, "runsItself"> {
  /** Where only running the script can tell: the calls by which its functions say that they have been called. */
  reports?: Wrapping[];
}

/** Whether a script starts its own work, as one written for Node does. To call its export would do that work twice. */
export function startOf(code: string): Start {
  const mayStart = MAY_EXPORT.test(code) && (MAY_TEST.test(code) || MAY_EXPORT_A_VARIABLE.test(code));
  try {
    return mayStart ? analyse(new Script(code)) : { runsItself: false };
  } catch (error) {
    // V8 reads the code next, and says better what is wrong with it.
    if (error instanceof InvalidSource) return { runsItself: false };
    throw error;
  }
}

function analyse(script: Script): Start {
  if (testsIfMain(script)) return { runsItself: true };
  const exported = defaultExportOf(script);
  if (!exported) return { runsItself: false, reports: [] };
  let proof: NeverCalled | undefined;
  const isNeverCalled = (argument: Node): boolean => {
    proof ??= new NeverCalled(script);
    return proof.holdsFor(argument);
  };
  // `const cached = memoize(main)` and `const done = retry(main)` look alike, and only the second calls it.
  const mayWrap = (call: CallExpression): boolean =>
    script.isImported(call.callee) && KEEPS.test(script.parentOf(call)?.type ?? "");
  let ifWrapped: NeverCalled | undefined;
  const doubtful = new Set<FunctionNode>();
  const isCertainlyCalled = (values: Node[]): boolean =>
    exported.isCalled(values, isNeverCalled) &&
    exported.isCalled(values, (argument, passed) => {
      ifWrapped ??= new NeverCalled(script, mayWrap);
      const mayBeKept = "params" in passed && ifWrapped.holdsFor(argument);
      if (mayBeKept) doubtful.add(passed);
      return mayBeKept || isNeverCalled(argument);
    });

  const { values, wrapped, makers } = exported;
  if (isCertainlyCalled(values)) return { runsItself: true };
  if (isCertainlyCalled(wrapped)) {
    const isEachCalled = wrapped.length <= MOST_WRAPPED && wrapped.every((value) => isCertainlyCalled([value]));
    return { runsItself: isEachCalled ? "wrapped" : "unclear" };
  }
  // A call may be out of sight, as in `jobs.get(name)()`. If there is a choice of exports, the others may be helpers.
  const [main, ...others] = new Set(values);
  if (main && "params" in main && others.length === 0 && !isNeverCalled(main)) doubtful.add(main);
  const reports = new Map(Array.from(doubtful, (node) => [node, report(node, "")]));
  const besidesMakers = wrapped.length > 0 && new NeverCalled(script, (call) => makers.has(call));
  for (const [at, value] of wrapped.entries()) {
    const mayBeCalled = "params" in value && besidesMakers && !besidesMakers.holdsFor(value);
    if (mayBeCalled) reports.set(value, report(value, `${at},${wrapped.length}`));
  }
  return { runsItself: reports.size > 0 && "perhaps", reports: [...reports.values()] };
}

function report({ body }: FunctionNode, args: string): Wrapping {
  if (body.type !== "BlockStatement") return { start: body.start, end: body.end, before: `${STARTED}(${args})?0:` };
  const start = body.body.find((statement) => !("directive" in statement))?.start ?? body.end - 1;
  return { start, end: body.end - 1, before: `;${STARTED}(${args});` };
}
