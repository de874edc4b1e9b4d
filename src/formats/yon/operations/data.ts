import { hasLargeIntegers, parseExactJson } from "../../../util/json.ts";
import { asData, asText, isMap } from "../values.ts";
import { arg, define, inSandbox } from "./define.ts";
import type { Operation } from "./types.ts";

export const DATA_OPERATIONS: Operation[] = [
  define({
    name: "data.parse",
    class: "SAFE",
    args: { text: arg.any, format: arg.oneOf("json", "csv", "text").default("json") },
    piped: ["text"],
    async run({ text: given, format }, context) {
      const text = asText(given);
      // The sandbox parses first, under its limits. Its result has large integers rounded, so those need a second parse.
      const data = await inSandbox(context, "parse", { text, format });
      return format === "json" && hasLargeIntegers(text) ? parseExactJson(text) : data;
    },
  }),
  define({
    name: "data.serialize",
    class: "SAFE",
    args: { data: arg.any, format: arg.oneOf("json", "csv").default("json") },
    piped: ["data"],
    run: (args, context) => inSandbox(context, "serialize", args),
  }),
  define({
    name: "data.extract",
    class: "SAFE",
    args: { source: arg.any },
    piped: ["source"],
    async run({ source }, context) {
      const json = await inSandbox(context, "extract", { source: asText(source) });
      return typeof json === "string" ? parseExactJson(json) : asText(source);
    },
  }),
  define({
    name: "data.regex",
    class: "SAFE",
    args: { pattern: arg.text, text: arg.any, flags: arg.text.optional() },
    piped: ["text"],
    run: (args, context) => inSandbox(context, "regex", { ...args, text: asText(args.text) }),
  }),
  define({
    name: "data.json_merge",
    class: "SAFE",
    args: { base: arg.map, override: arg.map },
    piped: ["base", "override"],
    run: ({ base, override }) => ({ ...base, ...override }),
  }),
  define({
    name: "data.render",
    class: "SAFE",
    args: { template: arg.text, vars: arg.map.optional() },
    piped: ["template"],
    run({ template, vars }, context) {
      const fields = context.inputs.map(({ value }) => asData(value)).filter(isMap);
      const named = context.inputs.map(({ name, value }) => [name, value] as const);
      const entries = [...fields.flatMap(Object.entries), ...named, ...Object.entries(vars ?? {})];
      return inSandbox(context, "render", { template, vars: Object.fromEntries(entries) });
    },
  }),
  define({
    name: "data.validate",
    class: "SAFE",
    args: { data: arg.any, schema: arg.map },
    piped: ["data", "schema"],
    run: async (args, context) => (await inSandbox(context, "validate", args)) === null,
  }),
  define({
    name: "data.hash",
    class: "SAFE",
    args: { data: arg.any, algo: arg.name.default("sha256") },
    piped: ["data"],
    run: ({ data, algo }, context) =>
      inSandbox(context, "hash", { data: typeof data === "string" ? data : JSON.stringify(data), algo }),
  }),
  define({
    name: "sys.info",
    class: "SAFE",
    args: { key: arg.oneOf("os", "arch", "mem").default("os") },
    run: (args, context) => inSandbox(context, "info", args),
  }),
  define({
    name: "sys.clock",
    class: "SAFE",
    args: { fmt: arg.oneOf("iso", "unix", "ms").default("iso") },
    run: ({ fmt }) =>
      fmt === "iso" ? new Date().toISOString() : String(Math.floor(Date.now() / (fmt === "ms" ? 1 : 1000))),
  }),
  define({
    name: "sys.env",
    class: "GATE",
    args: { key: arg.name },
    needs: [{ action: "sys.env" }],
    run: ({ key }, { env }) => (Object.hasOwn(env, key) ? env[key] : ""),
  }),
];
