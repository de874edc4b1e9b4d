import fs from "node:fs";
import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { messageOf, misuse } from "../../protocol/errors.ts";
import { packageFile } from "../../util/package.ts";
import { type Redactor, redactor } from "../redact.ts";
import type { ServerEntry } from "./file.ts";
import { secretsOf } from "./keys.ts";
import type { RestrictedServer } from "./types.ts";

const STDERR_KEPT = 1000;

export interface Connections {
  servers: Record<string, RestrictedServer>;
  /** Hides the servers' keys. */
  redact: Redactor | undefined;
  close(): Promise<void>;
}

/** A key in a header goes to the URL that the file names, and nowhere that it leads. */
const withoutRedirects = (url: string | URL, init?: RequestInit): Promise<Response> =>
  fetch(url, { ...init, redirect: "error" });

function transportFor({ command, args, env, cwd, url = "", type, headers }: ServerEntry): Transport {
  if (command !== undefined) return new StdioClientTransport({ command, args, env, cwd, stderr: "pipe" });
  const address = URL.parse(url);
  if (!address || !/^https?:$/.test(address.protocol)) throw new Error("its url is not an http: or https: URL.");
  const options = { requestInit: { headers }, ...(Object.keys(headers).length > 0 && { fetch: withoutRedirects }) };
  return new (type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport)(address, options);
}

/** Starts or reaches all the servers, or none. */
export async function connect(entries: Record<string, ServerEntry>, apart?: string): Promise<Connections> {
  const { name, version } = JSON.parse(fs.readFileSync(packageFile("package.json"), "utf8"));
  const redact = redactor(Object.values(entries).flatMap(secretsOf));
  const servers = Object.entries(entries).map(([key, entry]) => ({
    key,
    entry,
    client: new Client({ name, version }),
  }));
  const close = async (): Promise<void> => {
    await Promise.allSettled(servers.map(({ client }) => client.close()));
  };
  const attempts = servers.map(async ({ key, entry, client }) => {
    const folder = entry.command !== undefined && entry.cwd === undefined ? apart : undefined;
    let stderr = "";
    try {
      if (folder) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      const transport = transportFor({ cwd: folder, ...entry });
      if (transport instanceof StdioClientTransport) {
        transport.stderr?.on("data", (chunk) => {
          stderr = (stderr + chunk).slice(-STDERR_KEPT);
        });
      }
      await client.connect(transport);
    } catch (error) {
      const why = [messageOf(error), (error as Error).cause && messageOf((error as Error).cause), stderr.trim()];
      const hint =
        folder && `It was started outside the workspace. If it needs the workspace's files, give it "cwd": "."`;
      const said = [...why, hint].filter(Boolean).join(". ");
      misuse(`Could not connect to the server '${key}': ${redact?.(said) ?? said}`);
    }
  });
  const failure = (await Promise.allSettled(attempts)).find((attempt) => attempt.status === "rejected");
  if (failure) {
    await close();
    throw failure.reason;
  }
  const connected = servers.map(({ key, entry, client }) => {
    const { queries, includeTools, excludeTools, disabledTools } = entry;
    return [key, { client, queries, only: includeTools, except: [...excludeTools, ...disabledTools] }];
  });
  return { servers: Object.fromEntries(connected), redact, close };
}
