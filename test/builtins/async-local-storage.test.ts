import { expectAsNode } from "../support/as-node.ts";
import { testOnNode24 } from "../support/versions.ts";

const PRELUDE = `const { AsyncLocalStorage, AsyncResource } = require("async_hooks"), als = new AsyncLocalStorage();
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const open = (see) => ({ async [Symbol.asyncDispose]() { see(); await 0 } });
  /** Runs the body under three stores at once. Gives all that they saw, in order. */
  const race = async (body) => {
    const seen = [];
    await Promise.all([1, 2, 3].map((id) => als.run(id, body, () => seen.push(id + ":" + als.getStore()))));
    return [seen.join(" "), als.getStore()];
  }`;

testOnNode24("no silent difference from Node: AsyncLocalStorage", () =>
  expectAsNode(
    [
      // The first waits from before any store was set.
      `const gate = sleep(1), early = (async () => { await 0; await gate; return als.getStore() })(); als.run(1, async () => { await gate }); return early`,
      "return race(async (see) => { see(); await 0; see(); await sleep(1); see(); await { then: (go) => go() }; see() })",
      "return race(async (see) => { try { await Promise.reject(1) } catch { see() } finally { await 0; see() } })",
      "return race((see) => Promise.resolve().then(see).then(() => { throw 1 }).catch(see).finally(see))",
      "return race(async (see) => { for (const later of [setTimeout, setImmediate, process.nextTick, queueMicrotask]) later(see); await sleep(5) }).then(([seen]) => seen.split(' ').sort())",
      `return race((see) => new Promise((done) => require("fs").stat(".", () => done(see())))).then(([seen]) => seen.split(' ').sort())`,
      "return race(async (see) => { for await (const _ of [1, Promise.resolve(2)]) see(); see() })",
      "return race(async (see) => { async function* items() { see(); yield 1; await 0; see() } for await (const _ of items()) see(); see() })",
      `return race((see) => require("vm").runInNewContext("(async () => { await 0; see(); await Promise.resolve().then(see) })()", { see }))`,
      `return race(async (see) => { const query = { then: (go) => go(see()) };
        await query; await Promise.all([query]); await new Promise((go) => go(query)); await sleep(0).then(() => query);
        await (async () => query)(); await (async () => { await 0; return query })() }).then(([seen]) => seen.split(' ').sort())`,
      "return als.run(1, async () => { try { await { get then() { throw 'no' } } } catch (error) { return [error, als.getStore()] } })",
      `return race(async (see) => { { await using a = open(see); await using b = open(see) } see() })`,
      `return race(async (see) => { { await using a = open(see), none = null, b = (open(see)) } see() })`,
      "return race(async (see) => { outer: for (await using a of [open(see), null, open(see)]) { see(); continue outer } see() })",
      "return race(async (see) => { for await (await using a of [open(see), open(see)]) see(); see() })",
      "return race(async (see) => { let n = 0; a: b: for (await using x = open(see), y = open(see); n < 2; n++) { see(); continue a } see() })",
      "return race(async (see) => { try { await using a = open(see), b = { [Symbol.dispose]() { throw see() } } } catch { see() } })",
      "return race(async (see) => { async function* items() { await using a = open(see); yield } for await (const _ of items()) break; see() })",
      `return race(async (see) => { const stack = new AsyncDisposableStack(), dispose = open(see)[Symbol.asyncDispose];
        stack.use(open(see)); stack.use(null); stack.use({ [Symbol.dispose]: see }); stack.adopt(1, dispose); stack.defer(dispose);
        stack.defer(() => { throw 1 }); stack.defer(async () => { throw 2 }); stack.defer(see);
        await stack.move().disposeAsync().catch(see); see() }).then(([seen]) => seen.split(' ').sort())`,
      `return als.run(1, async () => { const seen = [], see = () => seen.push(als.getStore());
        { await using a = open(see); als.enterWith(2) } see();
        { await /* a */ using /* b */ a = null; await 0; als.enterWith(3) } see();
        { await using a = { [Symbol.asyncDispose]: () => als.enterWith(4) } } see(); return seen })`,
      `return race(async (see) => { const query = { then: (go) => go(see()) };
        await { then: (go) => go(query) }; await (async () => { try { await 0; return query } finally {} })();
        await Array.fromAsync([1, 2], see) }).then(([seen]) => seen.split(' ').sort())`,
      "return race(async (see) => { async function* items() { try { yield 1 } finally { see() } } for await (const _ of items()) break; see() })",
      "return als.run(1, async () => await Object.assign(Promise.resolve('plain'), { then: (go) => go('own') }))",
      `const seen = [], see = () => seen.push(als.getStore()), fail = () => { throw 1 };
        process.on("uncaughtException", see);
        als.run(1, process.nextTick, fail); als.run(2, setImmediate, () => als.run(3, fail)); als.exit(setImmediate, fail);
        await sleep(5); await new Promise(setImmediate); process.off("uncaughtException", see); return seen`,
      `const seen = [], see = (reason) => seen.push([reason, als.getStore()]);
        process.on("unhandledRejection", see);
        als.run(1, () => Promise.reject(1)); als.run(2, async () => { await 0; throw 2 }); als.run(3, async () => { throw 3 });
        als.run(4, () => Promise.resolve().then(() => { throw 4 })); als.run(5, als.run(0, () => Promise.withResolvers()).reject, 5);
        await sleep(5); process.off("unhandledRejection", see); return seen.sort()`,
      "const bound = als.run(1, () => [AsyncResource.bind(() => als.getStore()), AsyncLocalStorage.snapshot()]); return als.run(2, () => [bound[0](), bound[1](() => als.getStore()), als.exit(() => als.getStore()), als.getStore()])",
      "const entering = async () => { await 0; als.enterWith(5); await 0; return als.getStore() }; return [await entering(), als.getStore()]",
    ],
    PRELUDE,
  ),
);

testOnNode24("a store that is first set beside a resource outlasts its disposal", () =>
  expectAsNode(
    [
      `const seen = [], see = () => seen.push(als.getStore());
      { await using stack = new AsyncDisposableStack(); stack.use(open(see)); stack.use(open(see)); als.enterWith(1) }
      see(); return seen`,
    ],
    PRELUDE,
  ),
);
