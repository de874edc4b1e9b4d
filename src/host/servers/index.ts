import { readServers } from "./file.ts";
import { checkServerNames, type ServerTools, toolsOf } from "./tools.ts";
import type { Server } from "./types.ts";

export interface OpenServers extends ServerTools {
  /** Closes the connections that were made here. */
  close(): Promise<void>;
}

/**
 * The tools of connected servers, or of those that a file names. `functions` are the names that are taken. A program
 * with no `cwd` of its own starts in `apart`, if that is given.
 */
export async function openServers(
  given: Record<string, Server> | string,
  functions?: object,
  apart?: string,
): Promise<OpenServers> {
  if (typeof given !== "string") {
    checkServerNames(Object.keys(given), functions);
    return { ...(await toolsOf(given)), close: async () => {} };
  }
  const entries = readServers(given);
  checkServerNames(Object.keys(entries), functions);
  const { servers, redact, close } = await (await import("./connect.ts")).connect(entries, apart);
  try {
    return { ...(await toolsOf(servers, redact)), close };
  } catch (error) {
    await close();
    throw error;
  }
}
