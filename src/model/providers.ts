import type { LanguageModel } from "ai";
import { misuse } from "../protocol/errors.ts";

/** Given a bare string, the AI SDK would send the request to its own gateway. */
type ModelObject = Exclude<LanguageModel, string>;

export interface Model {
  /** `provider/id`: the resource that the gate is asked about. */
  readonly id: string;
  /** Rejects if the environment does not say how to reach the provider. A caller's own model keeps its own `fetch`. */
  connect(fetch: typeof globalThis.fetch): Promise<ModelObject>;
}

const OPENAI_URL = "https://api.openai.com/v1";

const PROVIDERS: Record<string, (id: string, fetch: typeof globalThis.fetch) => Promise<ModelObject>> = {
  async openai(id, fetch) {
    const apiKey = variable("OPENAI_API_KEY");
    const baseURL = baseUrlOf("OPENAI", apiKey);
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    return createOpenAICompatible({
      name: "openai",
      baseURL: baseURL ?? OPENAI_URL,
      apiKey,
      fetch,
      includeUsage: true,
      // OpenAI's reasoning models reject `max_tokens`, which is the name that other servers know.
      transformRequestBody: (baseURL ?? OPENAI_URL).startsWith(OPENAI_URL)
        ? ({ max_tokens, ...body }) => ({ ...body, max_completion_tokens: max_tokens })
        : undefined,
    }).chatModel(id);
  },
  async anthropic(id, fetch) {
    const [authToken, apiKey] = [variable("ANTHROPIC_AUTH_TOKEN"), variable("ANTHROPIC_API_KEY")];
    const baseURL = baseUrlOf("ANTHROPIC", authToken ?? apiKey) ?? "https://api.anthropic.com";
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    return createAnthropic({
      // Anthropic's own SDK adds `/v1` to the variable, and the AI SDK expects to find it there.
      baseURL: baseURL.replace(/(\/v1)?\/*$/, "/v1"),
      // A token is usually for a gateway, which has no need to see the key.
      ...(authToken ? { authToken } : { apiKey: apiKey ?? "" }),
      fetch,
    }).languageModel(id);
  },
};

function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function baseUrlOf(prefix: string, credential: string | undefined): string | undefined {
  const name = `${prefix}_BASE_URL`;
  const baseURL = variable(name);
  if (!baseURL && !credential) {
    throw new Error(`${prefix}_API_KEY is not set. Set it, or set ${name} to a server of your own.`);
  }
  if (baseURL && !/^https?:$/.test(URL.parse(baseURL)?.protocol ?? "")) {
    throw new Error(`${name} is not an address that starts with http:// or https://.`);
  }
  return baseURL;
}

function isModelObject(value: object): value is ModelObject {
  const { doGenerate, provider, modelId } = value as Partial<ModelObject>;
  return typeof doGenerate === "function" && typeof provider === "string" && typeof modelId === "string";
}

/** The model that `provider/id` names, if we have that provider. */
export function findModel(name: string): Model | undefined {
  const [, spelled = "", id = ""] = /^([^/]+)\/(.+)$/.exec(name.trim()) ?? [];
  const provider = spelled.toLowerCase();
  const create = Object.hasOwn(PROVIDERS, provider) ? PROVIDERS[provider] : undefined;
  return create && { id: `${provider}/${id}`, connect: (fetch) => create(id, fetch) };
}

/** The model that a caller named. Throws `BAD_USAGE` if that is none. It asks no gate: see `grantModel`. */
export function resolveModel(named: string | object): Model {
  if (typeof named === "object" && isModelObject(named)) {
    // The AI SDK's providers are named for their API too, as in `openai.chat`.
    return { id: `${named.provider.split(".")[0]}/${named.modelId}`, connect: async () => named };
  }
  const model = typeof named === "string" ? findModel(named) : undefined;
  if (model) return model;
  const what = typeof named === "string" ? `'${named}' names no model` : "That is not a language model of the AI SDK";
  misuse(
    `${what}. Write openai/ID or anthropic/ID. For Ollama, vLLM or llama.cpp, write openai/ID and set OPENAI_BASE_URL.`,
  );
}
