import http from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server on loopback that records what reaches it. `/to?url=...&status=...` redirects. */
export async function serve(answer = (_request, response) => response.end("hello")) {
  const received = [];
  const server = http.createServer(async (request, response) => {
    const { method, url, headers } = request;
    received.push({ method, url, headers, body: await buffer(request) });
    const { pathname, searchParams } = new URL(url, "http://base");
    if (pathname !== "/to") return answer(received.at(-1), response);
    response.writeHead(Number(searchParams.get("status") ?? 302), { location: searchParams.get("url") ?? url }).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { server, received, port, host: `127.0.0.1:${port}`, origin: `http://127.0.0.1:${port}` };
}

/** A policy under which a script may send any request to `host`. */
export function openTo(host, ...otherRules) {
  const rules = [{ action: "http.*", resource: host, verdict: "allow" }, ...otherRules];
  return { actors: { script: { authority: "delegated" } }, rules };
}
