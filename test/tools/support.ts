import { setUp } from "../support/runtime.ts";

/** The tools on a new workspace: `call` gives a tool's result, and `text` only what the model would be told. */
export async function setUpTools(files = {}, runtimeOptions = {}, toolOptions = {}) {
  const workspace = await setUp(files, runtimeOptions);
  const { tools, plan } = await workspace.runtime.tools(toolOptions);
  const call = (name, input = {}) => tools.find((tool) => tool.name === name).call(input);
  const text = async (name, input) => (await call(name, input)).text;
  const operations = () => plan()?.operations.map(({ kind, path }) => `${kind} ${path}`) ?? [];
  return { ...workspace, tools, plan, call, text, operations };
}
