import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { identityOf } from "./folders.ts";
import { defaultBoundMb, defaultThreads, findBubblewrap, type Launch, launch } from "./launch.ts";
import { regionOf } from "./region.ts";

/**
 * A sandbox process that starts while the host is still loading, on a guess at what the host will ask for. It is used
 * only if the guess was exact. Otherwise it never gets a job, and it ends when its wire closes.
 */
export interface HeadStart {
  key: string;
  child: ChildProcess;
}

let offered: HeadStart | undefined;

function keyOf({ root, folders, threads, boundMb, bubblewrap, timeZone, locale }: Launch): string {
  return JSON.stringify([root, root && identityOf(root), folders, threads, boundMb, bubblewrap, timeZone, locale]);
}

/** Starts the process that a runtime on `root` would, with default options. */
export function startAhead(root: string): HeadStart {
  const region = regionOf({}, process.env.TZ);
  const pool = { threads: defaultThreads(), boundMb: defaultBoundMb(), bubblewrap: findBubblewrap() };
  const how = { root, folders: [], ...pool, ...region };
  const key = keyOf(how);
  // If it fails, so will the process that takes its place, and that one says why.
  const child = launch(how).on("error", () => {});
  child.unref();
  for (const pipe of child.stdio) (pipe as Socket | null)?.on("error", () => {}).unref();
  return { key, child };
}

export function offerHeadStart(headStart: HeadStart | undefined): void {
  offered = headStart;
}

/** The process on offer, if it is still there and is just what `launch(how)` would start. */
export function takeHeadStart(how: Launch): ChildProcess | undefined {
  if (!offered) return undefined;
  const { key, child } = offered;
  offered = undefined;
  if (key === keyOf(how) && child.pid !== undefined && (child.exitCode ?? child.signalCode) === null) return child;
  for (const pipe of child.stdio) pipe?.destroy();
  return undefined;
}
