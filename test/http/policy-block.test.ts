import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { checkPolicy } from "../../src/index.ts";
import { workflow } from "../formats/yon/support.ts";
import { safeworld, setUp } from "../support/runtime.ts";
import { setVariables } from "../support/variables.ts";
import { serve } from "./server.ts";

const KEY = "sk/live+4242=secret";
const LITERAL = "literal-key-9876";

/** Repeats the keys that it is sent, in the ways in which servers do. */
function echo({ url, headers, body }, response) {
  const { authorization = "", "x-api-key": second = "" } = headers;
  const said = [authorization, encodeURIComponent(authorization), btoa(`x${authorization}`), second];
  const status = url === "/broken" ? 400 : 200;
  response.writeHead(status, `OK ${second}`, {
    "content-type": "application/json",
    "x-echo": authorization,
    location: "/issues/a%2F7",
    "set-cookie": second,
  });
  response.end(JSON.stringify({ id: "a/7", number: 7, said, body: `${body}` }).replaceAll("/", "\\/"));
}

async function api({ headers = { Authorization: `Bearer \${API_TOKEN}`, "X-Api-Key": LITERAL }, post = "allow" } = {}) {
  setVariables({ API_TOKEN: KEY });
  const [server, other] = await Promise.all([serve(echo), serve(echo)]);
  const policy = {
    actors: { script: { authority: "delegated" } },
    rules: [
      { action: "fs.read", resource: "**", verdict: "allow" },
      { action: "http.get", resource: "127.0.0.1", verdict: "allow" },
      { action: "http.post", resource: server.host, verdict: post },
    ],
    http: { [server.host]: { queries: ["/graphql", "/v1/search/**", "/to"], headers } },
  };
  const logged = [];
  const log = (...parts) => logged.push(parts);
  const place = await setUp({}, { policy, logger: { debug: log, info: log, warn: log, error: log } });
  const prelude = `import { later } from "safeworld:host"; const api = "${server.origin}", other = "${other.origin}";
    const post = (url, body = "{}") => fetch(url, { method: "POST", body });`;
  return { ...place, ...server, other, policy, logged, run: (code) => place.runtime.run({ code: prelude + code }) };
}

function everythingIn(folder) {
  const files = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => fs.readFileSync(path.join(parentPath, name), "latin1")).join("");
}

test("a POST to a listed path is gated as http.get and answered in the run, and no other is", async () => {
  const { run, received } = await api({ post: "deny" });
  const queries = ["/graphql", "/graphql?a=1", "/graph%71l", "/v1/search/a/b", "/x/../graphql"];
  const writes = ["/graphql/x", "/GraphQL", "/v1/search/../../users", "/v1/search/..%2fusers", "/v1/search/..;/users"];
  const { value, plan } = await run(`export default Promise.all(${JSON.stringify([...queries, ...writes])}
    .map((path) => post(api + path, { q: 1 }).then(async (response) => (await response.json()).body, (error) => error.code)))`);
  expect(value).toEqual([...queries.map(() => '{"q":1}'), ...writes.map(() => "REFUSED_BY_GATE")]);
  expect([plan, received.length]).toEqual([null, queries.length]);
});

test("a redirect cannot turn a query into a write, and carries no added header", async () => {
  const { run, received, other } = await api();
  const { value } = await run(`export default [
    await post(api + "/to?status=307&url=/users").catch((error) => error.code),
    (await post(api + "/to?status=303&url=/found")).status,
    (await fetch(api + "/to?url=" + other)).status, (await fetch(other + "/to?url=" + api + "/back")).status]`);
  expect(value).toEqual(["REFUSED_BY_GATE", 200, 200, 200]);
  const reached = received.filter(({ url }) => !url.startsWith("/to"));
  expect(reached.map(({ method, url }) => `${method} ${url}`)).toEqual(["GET /found", "GET /back"]);
  expect(JSON.stringify([reached, other.received])).not.toMatch(/4242|9876/);
});

test("the keys reach their host, and appear nowhere else although it repeats them", async () => {
  const { run, runtime, received, state, logged } = await api();
  const result = await run(`const response = await fetch(api, { headers: { authorization: "mine" } });
    console.log(response.statusText, [...response.headers], await response.text());
    await post(api + "/issues"); await post(api + "/broken")`);
  const commit = await runtime.commit(result.plan.id, { person: true });
  expect(commit.error.message).toContain("[redacted]");
  expect(received.map(({ headers }) => [headers.authorization, headers["x-api-key"]])).toEqual(
    Array(3).fill([`Bearer ${KEY}`, LITERAL]),
  );
  const told = JSON.stringify([result, commit, await runtime.show(), await runtime.log(), runtime.gate.spec, logged]);
  await runtime.close();
  const stored = everythingIn(state);
  expect(stored).toContain("[redacted]");
  for (const part of ["4242=secret", "4242%3Dsecret", LITERAL, btoa(`xBearer ${KEY}`).slice(16, 28)]) {
    expect(told + stored).not.toContain(part);
  }
});

test("another process commits chained requests, with the key from its own environment", async () => {
  const place = await api({ headers: { Authorization: `Bearer \${API_TOKEN}` } });
  const { plan } = await place.run(`const response = await post(api + "/issues"), issue = await response.json();
    await fetch(later\`\${api}/issues/\${issue.id}/comments\`, { method: "POST", headers: { "X-Number": issue.number }, body: { on: issue.number } });
    await post(later\`\${api}/watch?what=\${response.headers.get("location")}\`, later\`n=\${issue.number}\`)`);
  expect(plan.operations[1]).toMatchObject({
    resource: place.host,
    input: { json: { on: "<json.number from step 1>" } },
  });
  const without = await safeworld({ ...place, env: { API_TOKEN: "" } }, "commit", plan.id);
  expect([without.status, place.received]).toEqual([3, []]);
  expect(without.stderr).toContain("needs API_TOKEN");
  const { stdout } = await safeworld(place, "commit", plan.id);
  expect(stdout).toContain("1. http.post gave 200");
  expect(place.received.slice(1).map(({ url, body }) => `${url} ${body}`)).toEqual([
    '/issues/a%2F7/comments {"on":7}',
    "/watch?what=%2Fissues%2Fa%252F7 n=7",
  ]);
  expect(place.received[1].headers).toMatchObject({
    authorization: `Bearer ${KEY}`,
    "content-type": "application/json",
    "x-number": "7",
  });
});

test("a host that an answer names needs a rule of its own", async () => {
  const { run, runtime, other } = await api();
  const { plan } = await run(`const { body } = await (await post(api + "/issues", other)).json(); await post(body)`);
  expect(plan.operations[1].resource).toBe("<known after the commit>");
  expect((await runtime.commit(plan.id, { person: true })).error.code).toBe("REFUSED_BY_GATE");
  expect(other.received).toEqual([]);
});

test("a guest cannot read a key out of the policy's own file", async () => {
  const { policy, root } = await api();
  fs.writeFileSync(path.join(root, "policy.json"), JSON.stringify(policy));
  const { runtime } = await setUp({}, { root, policy: path.join(root, "policy.json") });
  expect((await runtime.run({ code: `require("fs").readFileSync("policy.json")` })).error.message).toContain("EACCES");
});

test("a mistake in the block is named, and no value is quoted", () => {
  const findings = checkPolicy(`http:
  https://a.test: { queries: [graphql] }
  "*": { headers: { Host: sk-one, Authorization: Bearer $TOKEN } }`);
  expect(findings.map(({ where }) => where)).toEqual([
    "http.https://a.test",
    "http.https://a.test.queries[1]",
    "http.*.headers",
    "http.*.headers.Host",
    "http.*.headers.Authorization",
  ]);
  expect(JSON.stringify([findings, checkPolicy("http: { a.test: { headers: sk-one } }")])).not.toContain("sk-one");
});

test("a workflow gets a query's answer, and an error for a part of an effect's result", async () => {
  const { runtime, root, origin, host } = await api();
  const flow = (url) => {
    const steps = [
      `a http.post args=[url=${url},body=x] out=[ref:a]`,
      `b http.post args=[url=${origin},body=ref:a.number]`,
    ];
    fs.writeFileSync(path.join(root, "flow.yon"), workflow(...steps));
    return runtime.run({ file: "flow.yon", actor: "script" });
  };
  expect((await flow(`${origin}/graphql`)).plan.operations).toMatchObject([{ resource: host, input: { body: "7" } }]);
  expect((await flow(`${origin}/issues`)).error.message).toContain("known only after the commit");
});
