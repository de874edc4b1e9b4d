import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import * as z from "zod";
import type { Runtime } from "../index.ts";
import { messageOf, misuse, SafeworldError } from "../protocol/errors.ts";
import { MB } from "../protocol/limits.ts";
import { CALLS, type Call, type Context } from "./calls.ts";
import { loadDocument } from "./document.ts";
import { Questions } from "./questions.ts";

const LOOPBACK = "127.0.0.1";
/** A request may name every step of a plan, or every input. */
const MAX_REQUEST_BYTES = 32 * MB;

export interface ReviewServer extends AsyncDisposable {
  /** It holds the token, so whoever has it can commit. */
  url: string;
}

interface Answer {
  status: number;
  type: string;
  body: string;
}

function data(status: number, value: unknown): Answer {
  return { status, type: "application/json", body: JSON.stringify(value) };
}

function refuse(status: number, message: string): Answer {
  return data(status, { message });
}

function same(given: string, secret: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", secret, "buffer"));
}

export async function serveReview(runtime: Runtime, wantedPort: number): Promise<ReviewServer> {
  const { html, policy } = loadDocument();
  const token = randomBytes(24).toString("base64url");
  const server = http.createServer().listen(wantedPort, LOOPBACK);
  await once(server, "listening").catch((error) => {
    misuse(`Cannot serve on port ${wantedPort}: ${messageOf(error)}`);
  });
  const { port } = server.address() as AddressInfo;
  const ownHosts = [`${LOOPBACK}:${port}`, `localhost:${port}`];
  const questions = new Questions();

  async function answer(request: http.IncomingMessage, signal: AbortSignal): Promise<Answer> {
    const { host = "", origin, authorization = "" } = request.headers;
    // Another name that resolves here is DNS rebinding. Another origin is some other site's page.
    if (!ownHosts.includes(host)) return refuse(403, "This server answers only to its own address.");
    if (origin !== undefined && origin !== `http://${host}`)
      return refuse(403, "Other sites may not call this server.");
    const { pathname, searchParams } = new URL(request.url ?? "/", `http://${host}`);
    const isPage = request.method === "GET" && pathname === "/";
    if (!same(isPage ? (searchParams.get("token") ?? "") : authorization.replace(/^Bearer /, ""), token)) {
      return refuse(401, "Open the whole address that `safeworld review` printed.");
    }
    if (isPage) return { status: 200, type: "text/html", body: html };
    return perform({ runtime, questions, signal }, pathname, request);
  }

  server.on("request", async (request, response) => {
    const hangUp = new AbortController();
    response.on("close", () => hangUp.abort());
    const { status, type, body } = await answer(request, hangUp.signal).catch(explain);
    response.writeHead(status, {
      "content-type": `${type}; charset=utf-8`,
      "content-security-policy": policy,
      "cache-control": "no-store",
      "cross-origin-opener-policy": "same-origin",
      "cross-origin-resource-policy": "same-origin",
      "referrer-policy": "same-origin",
      "x-content-type-options": "nosniff",
    });
    response.end(body);
  });

  return {
    url: `http://${ownHosts[0]}/?token=${token}`,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}

async function perform(context: Context, pathname: string, request: http.IncomingMessage): Promise<Answer> {
  const name = pathname.replace(/^\/api\//, "");
  if (request.method !== "POST" || !Object.hasOwn(CALLS, name)) return refuse(404, "There is no such call.");
  if (!(Number(request.headers["content-length"]) <= MAX_REQUEST_BYTES)) {
    return refuse(413, `A request must state its length, of at most ${MAX_REQUEST_BYTES} bytes.`);
  }
  const call: Call = CALLS[name as keyof typeof CALLS];
  return data(200, await call.answer(context, call.input.parse(await json(request))));
}

function explain(error: unknown): Answer {
  if (error instanceof z.ZodError) return refuse(400, z.prettifyError(error));
  return refuse(error instanceof SafeworldError || error instanceof SyntaxError ? 400 : 500, messageOf(error));
}
