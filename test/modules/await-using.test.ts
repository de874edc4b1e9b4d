import { expectAsNode } from "../support/as-node.ts";
import { testOnNode24 } from "../support/versions.ts";

const PRELUDE = `const open = (name) => ({ name, async [Symbol.asyncDispose]() { console.log(this.name) } });
  /** Gives how many microtasks the body takes. */
  const ticks = async (body) => {
    let count = 0, isDone = false;
    body().finally(() => { isDone = true });
    for (; !isDone; count++) await 0;
    return count;
  }`;

testOnNode24("await using disposes of its resources as in Node", () =>
  expectAsNode(
    [
      "await using a = open(1), b = open(a.name + 1)\n console.log(b.name)",
      "await using a = open(1), b = 5",
      "await using a = {}",
      "await using a = { [Symbol.asyncDispose]: 1, [Symbol.dispose]() {} }",
      "await using a = { [Symbol.dispose]: () => new Promise(() => {}) }; return 1",
      "await using a = open(1); a[Symbol.asyncDispose] = null",
      "await using a = { [Symbol.dispose]() { throw 1 } }; throw 2",
      "for (await using a of [open(1), open(2)]) console.log('body')\n console.log('end')",
      "for (await using a of [open(1), open(2)]) { const a = 3; return a }",
      "if (false) for (await using a = open(1);;) break; else for (await using b = open(2);;) return",
      "for (await using a = open(1);;) for (await using b of [open(2)]) for (await using c = open(3);;) return",
      "const stack = new AsyncDisposableStack(), one = open(1); console.log(stack.use(one) === one, stack.adopt(2, console.log)); await stack.disposeAsync(); stack.use(one)",
      "new AsyncDisposableStack().use({})",
      "new AsyncDisposableStack().defer(1)",
      "return ticks(async () => { await using a = open(1), b = open(2) })",
      "return ticks(async () => { await using a = null })",
      "return ticks(async () => { await using a = { [Symbol.dispose]() {} } })",
      "return ticks(async () => { await using a = { [Symbol.asyncDispose]() {} } })",
      "return ticks(async () => { for (await using a of [open(1), open(2)]); })",
    ],
    PRELUDE,
  ),
);
