import type { Call, Calls } from "../calls.ts";

type Input<Name extends keyof Calls> = Calls[Name] extends Call<infer Given, unknown> ? Given : never;
export type Output<Name extends keyof Calls> = Awaited<ReturnType<Calls[Name]["answer"]>>;

const token = new URLSearchParams(location.search).get("token");

export async function ask<Name extends keyof Calls>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(input) };
  const response = await fetch(`/api/${name}`, request).catch(() => {
    throw new Error("The server has stopped. Run safeworld review again, and open its new address.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}
