import type { LanguageModel } from "ai";
import { SafeworldError } from "../protocol/errors.ts";

/** Given a bare string, the AI SDK would send the request to its own gateway. */
type ModelObject = Exclude<LanguageModel, string>;

export interface Model {
  /** `provider/id`: the resource that the gate is asked about. */
  readonly id: string;
  /** Rejects if the environment does not say how to reach the provider. */
  connect(): Promise<ModelObject>;
}

interface Endpoint {
  baseURL: string | undefined;
  apiKey: string | undefined;
}

const PROVIDERS: Record<string, (id: string, endpoint: Endpoint) => Promise<ModelObject>> = {
  async openai(id, { baseURL, apiKey }) {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    return createOpenAICompatible({
      name: "openai",
      baseURL: baseURL ?? "https://api.openai.com/v1",
      apiKey,
      // OpenAI's reasoning models reject `max_tokens`, which is the name that other servers know.
      transformRequestBody: baseURL
        ? undefined
        : ({ max_tokens, ...body }) => ({ ...body, max_completion_tokens: max_tokens }),
    }).chatModel(id);
  },
  async anthropic(id, { baseURL = "https://api.anthropic.com", apiKey = "" }) {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    // Anthropic's own SDK adds `/v1` to the variable, and the AI SDK expects to find it there.
    return createAnthropic({ baseURL: baseURL.replace(/(\/v1)?\/*$/, "/v1"), apiKey }).languageModel(id);
  },
};

function endpointOf(provider: string): Endpoint {
  const [urlName, keyName] = [`${provider.toUpperCase()}_BASE_URL`, `${provider.toUpperCase()}_API_KEY`];
  const baseURL = process.env[urlName]?.trim() || undefined;
  const apiKey = process.env[keyName]?.trim() || undefined;
  if (!baseURL && !apiKey) throw new Error(`${keyName} is not set. Set it, or set ${urlName} to a server of your own.`);
  if (baseURL && !/^https?:$/.test(URL.parse(baseURL)?.protocol ?? "")) {
    throw new Error(`${urlName} is not an address that starts with http:// or https://.`);
  }
  return { baseURL, apiKey };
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
  return create && { id: `${provider}/${id}`, connect: async () => create(id, endpointOf(provider)) };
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
  throw new SafeworldError(
    "BAD_USAGE",
    `${what}. Write openai/ID or anthropic/ID. For Ollama, vLLM or llama.cpp, write openai/ID and set OPENAI_BASE_URL.`,
  );
}
