import { signal } from "@preact/signals-core";
import type { Call, Calls } from "../calls.ts";

type Input<Name extends keyof Calls> = Calls[Name] extends Call<infer Given, unknown> ? Given : never;
export type Output<Name extends keyof Calls> = Awaited<ReturnType<Calls[Name]["answer"]>>;

const PATIENCE_MS = 30_000;
const token = new URLSearchParams(location.search).get("token");

/** Why the page may be out of date, while it cannot follow the server. Nothing can be decided then. */
export const outage = signal<string>();

/** The request may or may not have been carried out. */
export class NoAnswer extends Error {}

/** With `null` for `signal`, it waits however long the answer takes. */
export async function ask<Name extends keyof Calls>(
  name: Name,
  input: Input<Name>,
  signal: AbortSignal | null = AbortSignal.timeout(PATIENCE_MS),
): Promise<Output<Name>> {
  const headers = { authorization: `Bearer ${token}` };
  const [isOk, answer] = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(input), signal })
    .then(async (response) => [response.ok, await response.json()])
    .catch(() => {
      throw new NoAnswer("The server did not answer.");
    });
  if (!isOk) throw new Error(answer.message);
  return answer;
}
