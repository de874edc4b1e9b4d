// Why a path that a model gave leads nowhere, and what it may have meant.

import fs from "node:fs";
import { GUEST_ROOT } from "../../../protocol/changes.ts";
import { MAX_LINKS } from "../../../protocol/file-calls.ts";
import { host } from "../../kernel.ts";
import { lookOf } from "./lookalikes.ts";

const OFFERED = 3;

/** The first name on a path that is not there. */
interface Gap {
  /** The path up to it, as it was given, with its last slash. */
  above: string;
  name: string;
  /** The rest of the path, with its first slash. */
  below: string;
  /** The names that are there. */
  siblings: string[];
}

function absolute(path: string): string {
  return path.startsWith("/") ? path : `${GUEST_ROOT}/${path}`;
}

/** A search passes over what it may not see. Nobody asked for it by name, so that is no refusal. */
export function allows(action: "fs.read" | "fs.list", path: string): boolean {
  return host("fs", "allows", action, absolute(path));
}

function gapIn(path: string): Gap | undefined {
  for (const { 0: name, index } of path.matchAll(/[^/]+/g)) {
    const end = index + name.length;
    if (!allows("fs.list", path.slice(0, end))) return undefined;
    if (fs.existsSync(path.slice(0, end))) continue;
    const above = path.slice(0, index);
    const names = host("fs", "peekNames", absolute(above));
    const siblings = typeof names === "string" && names !== "" ? names.split("/") : [];
    return { above, name, below: path.slice(end), siblings };
  }
  return undefined;
}

/** Also blind to letter case, to accents and to spaces at the ends. */
function roughly(name: string): string {
  return lookOf(name).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
}

/** The paths that differ from the gap's by a name with the same `form`, spelt out where the difference cannot be seen. */
function nearPaths({ above, name, below, siblings }: Gap, form: (name: string) => string): string | undefined {
  const sought = form(name);
  const near = siblings.filter((sibling) => form(sibling) === sought).slice(0, OFFERED);
  const offers = near.map((sibling) => {
    const path = above + sibling + below;
    const escaped = JSON.stringify(path).replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    return escaped === `"${path}"` ? escaped : `"${path}" (in JSON: ${escaped})`;
  });
  return offers.join(" or ") || undefined;
}

function aboutLink(link: string): string {
  let target = link;
  // The workbench gives a place that does not exist as the target of a link that leads out.
  for (let links = 0; links < MAX_LINKS; links++) {
    const gap = gapIn(target);
    if (!gap?.siblings.includes(gap.name)) break;
    const next = fs.readlinkSync(gap.above + gap.name);
    target = next.startsWith("/") ? next : gap.above + next;
  }
  return absolute(target).startsWith(`${GUEST_ROOT}/`)
    ? `${link} is a broken link, to ${target}.`
    : `${link} is a link that leads outside the workspace, so it cannot be followed.`;
}

function isElsewhere(path: string, { above }: Gap): boolean {
  return /^(?:~(?:\/|$)|[a-z]:[\\/]|file:\/\/)/i.test(path) || (above !== "" && fs.realpathSync(above) === "/");
}

function outside(path: string): string {
  return `${path} is outside the workspace. The project is at ${GUEST_ROOT}: give a path relative to that.`;
}

/** Why nothing is at `path`, if there is more to say than that. */
export function whyMissing(path: string): string | undefined {
  const gap = gapIn(path);
  if (!gap) return undefined;
  if (gap.siblings.includes(gap.name)) return aboutLink(gap.above + gap.name);
  if (isElsewhere(path, gap)) return outside(path);
  const near = nearPaths(gap, roughly);
  if (near) return `Did you mean ${near}?`;
  if (gap.name.includes("*")) return "A path is not a glob. Give a glob to find, or to grep as glob.";
  return path.includes("\\") ? "Folders are divided by /, not by a backslash." : undefined;
}

/** Throws if a new file at `path` is surely a mistake. Gives a note if it may be one. */
export function checkNewPath(path: string): string | undefined {
  const gap = gapIn(path);
  if (!gap) return undefined;
  if (gap.siblings.includes(gap.name)) {
    const cause = aboutLink(gap.above + gap.name);
    throw new Error(`${cause} Nothing was written.`);
  }
  if (isElsewhere(path, gap)) throw new Error(outside(path));
  const twin = nearPaths(gap, lookOf);
  if (twin) throw new Error(`Nothing was written: the name looks the same as ${twin}, but differs. Did you mean that?`);
  const near = nearPaths(gap, roughly);
  return near && `It is new, and not the same as ${near}.`;
}
