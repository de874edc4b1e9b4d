import type { ModelMessage } from "ai";
import type { ZodType } from "zod";
import type { Failure } from "../protocol/errors.ts";
import type { Usage } from "./usage.ts";

export interface Settings {
  system?: string;
  maxOutputTokens?: number;
  /** For the whole answer, retries included. The default is that of the limit `waitMs`. */
  deadlineMs?: number;
  /** How long the provider may send nothing. The default is the deadline. */
  silenceMs?: number;
  retries?: number;
  signal?: AbortSignal;
}

export interface OfferedTool {
  name: string;
  description: string;
  input: ZodType;
}

export interface Question extends Settings {
  messages: ModelMessage[];
  /** Only offered: it is for the caller to run the calls. */
  tools?: readonly OfferedTool[];
  /** The next request will start with this one, so the provider is asked to cache it. */
  continues?: boolean;
}

export interface ToolCall {
  id: string;
  name: string;
  /** Whatever the model sent: a string, if that was not JSON. */
  input: unknown;
}

export interface Answer {
  ok: true;
  text: string;
  /** The model ran out of output tokens, in its last call if it made any. */
  truncated: boolean;
  calls: ToolCall[];
  /** What to add to the conversation, before the calls' results. */
  messages: ModelMessage[];
  usage: Usage;
}

export interface NoAnswer {
  ok: false;
  error: Failure;
  /**
   * Whether the same request could do better. `transient`: the provider was busy or out of reach, and had not begun to
   * answer. `permanent`: it needs another request, key, account or deadline. `unknown`: an answer began and went wrong.
   */
  kind: "transient" | "permanent" | "unknown";
  /** The HTTP status, if it was an error. */
  status?: number;
  /** The least time to wait before the next request, if the provider named one. */
  retryAfterMs?: number;
  usage: Usage;
}

export type Completion = Answer | NoAnswer;
