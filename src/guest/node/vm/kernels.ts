import type { NewContext } from "../../../protocol/vm-calls.ts";
import { compiler } from "../../kernel/eval.ts";
import { hooks, host, load, natives } from "../../kernel.ts";
import { entered } from "./enter.ts";

/** Each context has a kernel of its own, which tracks its promises and counts its memories, and reports to this one. */

type Hooks = typeof hooks;

/** Only these are held, so that any other context can be collected. */
const withRejections = new Set<Hooks>();

load("kernel/promises");
load("kernel/async");
const ownRejections = hooks.rejections;
hooks.rejections = () => {
  for (const theirs of withRejections) {
    if (theirs.rejections?.()) return true;
    withRejections.delete(theirs);
  }
  return ownRejections?.() ?? false;
};

/** In a microtask of another context, V8 lets this one's `eval` and `Function` do nothing. */
function allowed<Args extends unknown[], Result>(compile: (...args: Args) => Result): (...args: Args) => Result {
  return (...args) => (natives.eval("true") ? compile(...args) : entered(() => compile(...args)));
}
Object.assign(compiler, { evaluate: allowed(compiler.evaluate), construct: allowed(compiler.construct) });

/** Gives the context's `load`. */
export function connect({ connect, units }: NewContext): typeof load {
  const shared = (name: string) => (module: { exports: unknown }) => {
    module.exports = load(name as keyof Units);
  };
  const theirLoad = connect((service, call, ...args) => {
    const [name = ""] = args as string[];
    return service === "run" && call === "unit"
      ? (units[name] ?? shared(name))
      : Reflect.apply(host, undefined, [service, call, ...args]);
  });
  const { hooks: theirs, natives: theirNatives } = theirLoad("kernel") as { hooks: Hooks; natives: typeof natives };
  theirNatives.standIns = natives.standIns;
  theirs.rejected = () => withRejections.add(theirs);
  for (const name of ["uncaught", "exit", "flow"] as const)
    Object.defineProperty(theirs, name, { get: () => hooks[name] });
  return theirLoad as typeof load;
}
