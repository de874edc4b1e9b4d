// An HTTP service that runs a caller's code on a caller's files. Each request has a workspace of its own, in memory.
//
//   node examples/service.ts
//   curl -N localhost:8080/run -F in/orders.csv=@orders.csv -F 'code=<report.mjs'
//
// The reply is one JSON object a line: the output as it is printed, each file that the code wrote, and the result.
// It listens on loopback and checks nobody's identity. Put your own authentication in front of it.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { createPool, createRuntime, type PlanSummary, type Runtime, SafeworldError } from "safeworld";

const MAX_UPLOAD_MB = 32;
const LIMITS = { timeoutMs: 10_000, memoryMb: 256, writeMb: 32, copyMb: 32, writeFiles: 1_000, outputMb: 1 };

const pool = await createPool();

/** A request that is the caller's to put right. */
class BadRequest extends Error {}

/** The field `code` is the script. Every other field is a file, under its path in the workspace. */
async function readForm(request: IncomingMessage): Promise<{ code: string; files: Record<string, Uint8Array> }> {
  if (!(Number(request.headers["content-length"]) <= MAX_UPLOAD_MB * 2 ** 20)) {
    throw new BadRequest(`Send a Content-Length of at most ${MAX_UPLOAD_MB} MB.`);
  }
  const headers = { "content-type": request.headers["content-type"] ?? "" };
  const form = await new Response(await buffer(request), { headers }).formData().catch(() => {
    throw new BadRequest("Send the code and the files as multipart/form-data.");
  });
  const code = form.get("code");
  if (code === null) throw new BadRequest("Send the script in the field 'code'.");
  form.delete("code");
  const files = await Promise.all(Array.from(form, async ([path, part]) => [path, await new Blob([part]).bytes()]));
  return { code: await new Blob([code]).text(), files: Object.fromEntries(files) };
}

/** The files as the plan would leave them. Nothing is committed, since the workspace ends with the request. */
async function* writtenFiles(runtime: Runtime, plan: PlanSummary): AsyncGenerator<object> {
  for (const { path } of plan.operations) {
    if (path === undefined) continue;
    // The path may be a folder's, or one that the code deleted.
    const bytes = await runtime.readFile(path, { plan: plan.id }).catch(() => undefined);
    if (bytes) yield { type: "file", path, base64: Buffer.from(bytes).toString("base64") };
  }
}

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.method !== "POST" || request.url !== "/run") throw new BadRequest("POST a form to /run.");
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const { code, files } = await readForm(request);
  await using runtime = await createRuntime({ pool, files, limits: LIMITS });

  response.writeHead(200, { "content-type": "application/x-ndjson" }).flushHeaders();
  const send = (message: object): void => void response.write(`${JSON.stringify(message)}\n`);
  const { ok, value, error, plan, usage } = await runtime.run({
    code,
    signal: gone.signal,
    onOutput: (piece) => send({ type: "output", ...piece }),
  });
  if (plan) for await (const file of writtenFiles(runtime, plan)) send(file);
  send({ type: "result", ok, value, error, usage });
  response.end();
}

const server = createServer((request, response) =>
  serve(request, response).catch((error: Error) => {
    const isCallers = error instanceof BadRequest || (error instanceof SafeworldError && error.code === "BAD_USAGE");
    if (!isCallers) console.error(error);
    if (response.headersSent) return response.destroy();
    response.writeHead(isCallers ? 400 : 500, { "content-type": "text/plain; charset=utf-8" });
    return response.end(`${isCallers ? error.message : "The service failed."}\n`);
  }),
);
server.listen(Number(process.env.PORT ?? 8080), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
