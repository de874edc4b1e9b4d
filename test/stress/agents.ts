import { calls, startModel } from "../support/model.ts";
import { withRuntime } from "./scratch.ts";

const REFUSAL_BUDGET = 10;
const RETRIES = {
  "a tool that it lacks": calls(["write", { path: "data.txt", content: "mine" }]),
  "a file that the gate refuses": calls(["read", { path: ".git/config" }]),
};

/** Many agents at once, whose model retries a refused call for ever. The mock model's cost is counted too. */
export async function retryingAgents(count = 200) {
  const model = await startModel(({ messages }) => RETRIES[messages[1].content]);
  Object.assign(process.env, model.env);
  const tasks = Object.keys(RETRIES);
  try {
    return await withRuntime(async (runtime) => {
      const ask = (n) => runtime.run({ agent: "scout", scope: "project", task: tasks[n % 2], model: "openai/m" });
      await Promise.all([ask(0), ask(1)]);
      const rssBefore = process.memoryUsage.rss();
      let rssPeak = rssBefore;
      const sampler = setInterval(() => {
        rssPeak = Math.max(rssPeak, process.memoryUsage.rss());
        model.requests.length = 1;
      }, 20);
      const started = performance.now();
      const results = await Promise.all(Array.from({ length: count }, (_, n) => ask(n)));
      const seconds = (performance.now() - started) / 1000;
      clearInterval(sampler);

      const total = (of) => results.reduce((sum, result) => sum + of(result), 0);
      const stopped = total(({ error, plan }) => Number(error?.code === "TOO_MANY_REFUSALS" && plan === null));
      const modelCalls = total(({ usage }) => usage.requests);
      return {
        ok: stopped === count && modelCalls <= count * REFUSAL_BUDGET,
        agents: count,
        stopped,
        modelCalls,
        refusedCalls: total(({ refusals }) => refusals[0]?.count ?? 0),
        seconds,
        hostGrowthMb: Math.round((rssPeak - rssBefore) / 2 ** 20),
      };
    });
  } finally {
    await model.stop();
  }
}
