import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";
import { serve } from "./server.ts";

/** Fetches `body` from a server for which the policy adds `headers`. */
async function fetched(body, headers) {
  const { host, origin } = await serve((_request, response) => response.end(body));
  const policy = { rules: [{ action: "http.get", resource: host, verdict: "allow" }], http: { [host]: { headers } } };
  const { runtime } = await setUp({}, { policy });
  return runtime.run({ code: `export default (await fetch("${origin}")).text()` });
}

test("an API's version is no key, so a date that equals it is left in an answer", async () => {
  const body = '{"created_at":"2022-11-28T10:00:00Z"}';
  expect((await fetched(body, { "X-GitHub-Api-Version": "2022-11-28" })).value).toBe(body);
});

test("a binary answer that holds a header's value is refused, not damaged", async () => {
  const headers = { "X-Account": "acme-corp" };
  const { error } = await fetched("\0\x09acme-corp\0", headers);
  expect(error?.message).toContain("cannot be hidden");
  expect((await fetched("\0\x05other\0", headers)).value).toBe("\0\x05other\0");
});
