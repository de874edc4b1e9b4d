// 1,000 calls to one asynchronous host function, made together or one after another.
import assert from "node:assert/strict";
// The project's own version: a peer brings another into bench/node_modules.
import * as z from "../node_modules/zod/index.js";
import { medianMs, timed } from "./measure.ts";
import { openRuntime, scratch, succeeded } from "./product.ts";

const CALLS = 1000;

/** Each is the body of an async function that sees `find`. */
const SCRIPTS = {
  together: `const found = await Promise.all(Array.from({ length: ${CALLS} }, (_, id) => find({ id })));`,
  "in turn": `const found = []; for (let id = 0; id < ${CALLS}; id++) found.push(await find({ id }));`,
};

async function find({ id }: { id: number }): Promise<object> {
  return { id, name: `Customer ${id}`, balance: id * 2 };
}

type Runner = (body: string) => Promise<unknown>;

const CONTESTANTS = {
  /** It alone also validates, gates and audits each call. */
  async safeworld(cleanup: AsyncDisposableStack): Promise<Runner> {
    const functions = { find: { action: "find", input: z.object({ id: z.number() }), query: find } };
    const policy = { actions: { find: { risk: 1 } }, rules: [{ action: "find", verdict: "allow" }] } as const;
    const runtime = cleanup.use(await openRuntime({ ...scratch(), functions, policy }));
    const wrapped = (body: string): string =>
      `import { find } from "safeworld:host"; export default async () => {${body}};`;
    return async (body) => succeeded(await runtime.run({ code: wrapped(body) })).value;
  },
  async run(): Promise<Runner> {
    const { createRunner } = await import("run");
    const runner = createRunner({ limits: { maxBridgeRequests: CALLS, maxInFlightBridgeRequests: CALLS } });
    return async (body) => {
      const result = await runner.run({ source: `const { find } = crm; ${body}`, hostFunctions: { crm: { find } } });
      return result.status === "completed" && result.value;
    };
  },
  /** A function in the host's process is a protocol to it. Its log line for each call is silenced. */
  async "@utcp/code-mode"(): Promise<Runner> {
    const { CodeModeUtcpClient } = await import("@utcp/code-mode");
    const { CallTemplateSerializer, CommunicationProtocol } = await import("@utcp/sdk");
    const template = { name: "crm", call_template_type: "function" };
    const schemas = { inputs: { type: "object" }, outputs: { type: "object" } };
    const tool = { name: "find", description: "", tags: [], ...schemas, tool_call_template: template };
    const manual = { utcp_version: "1.0.0", manual_version: "1.0.0", tools: [tool] };
    const same = <Value>(value: Value): Value => value;
    CallTemplateSerializer.registerCallTemplate("function", { toDict: same, validateDict: same } as never);
    CommunicationProtocol.communicationProtocols.function = {
      registerManual: async () => ({ manualCallTemplate: template, manual, success: true, errors: [] }),
      callTool: (_caller: unknown, _name: string, input: { id: number }) => find(input),
    } as never;
    console.log = () => {};
    const client = await CodeModeUtcpClient.create();
    await client.registerManual(template);
    return async (body) => (await client.callToolChain(`const { find } = crm; ${body}`)).result;
  },
};

export type Caller = keyof typeof CONTESTANTS;
export type Manner = keyof typeof SCRIPTS;

export async function calls(name: Caller, manner: Manner): Promise<number> {
  await using cleanup = new AsyncDisposableStack();
  const runner = await CONTESTANTS[name](cleanup);
  let runs = 0;
  return await medianMs(async () => {
    const body = `${SCRIPTS[manner]} return found.reduce((sum, { balance }) => sum + balance, ${++runs});`;
    const { result, ms } = await timed(() => runner(body));
    assert.equal(result, CALLS * (CALLS - 1) + runs);
    return ms;
  });
}
