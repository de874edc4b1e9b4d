import { load } from "../kernel.ts";
import { checkFunction, checkString } from "./shared/checks.ts";
import type { Fn } from "./shared/types.ts";
import { customAssertions } from "./test/context.ts";
import { addHook, declare, HOOKS } from "./test/declare.ts";
import { rootTest } from "./test/harness.ts";
import { MockTracker } from "./test/mock.ts";
import { currentOwner } from "./test/owners.ts";
import { snapshotSettings } from "./test/snapshots.ts";
import type { Test } from "./test/tree.ts";

const owner = (): Test => (currentOwner() as Test | undefined) ?? rootTest();

function declaring(type: Test["type"]): Fn {
  const declarer: Fn = (...args) => declare(owner(), type, args);
  for (const mark of ["skip", "todo", "only", "expectFailure"]) {
    Object.assign(declarer, { [mark]: (...args: unknown[]) => declare(owner(), type, args, { [mark]: true }) });
  }
  return declarer;
}

const test = declaring("test");
const suite = declaring("suite");
const hooks = HOOKS.map((kind) => [kind, (fn: Fn, options?: object) => addHook(owner(), kind, fn, options)]);

export default Object.assign(test, Object.fromEntries(hooks), {
  test,
  it: test,
  suite,
  describe: suite,
  mock: new MockTracker(),
  run: (options?: object): unknown => load("node/test/run").run(options),
  assert: {
    register(name: string, fn: Fn): void {
      checkString(name, "name");
      checkFunction(fn, "fn");
      customAssertions.set(name, fn);
    },
  },
  snapshot: {
    setDefaultSnapshotSerializers(serializers: Fn[]): void {
      snapshotSettings.serializers = [...serializers];
    },
    setResolveSnapshotPath(resolvePath: (testFile: string) => string): void {
      checkFunction(resolvePath, "fn");
      snapshotSettings.resolvePath = resolvePath;
    },
  },
});
