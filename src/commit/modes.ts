import type { Stats } from "node:fs";
import type { Directory, Seen } from "../protocol/changes.ts";

export const OWNER_READ = 0o400;
export const OWNER_READ_WRITE = 0o600;
/** A folder's owner may do anything in it while a commit works there. */
export const OWNER_ALL = 0o700;
export const PERMISSIONS = 0o777;
export const SETGID = 0o2000;

export function modeOf(stats: Stats): number {
  return stats.mode & 0o7777;
}

/** A folder that its own owner cannot look into. */
export function isClosed(entry: Seen | null): entry is Directory {
  return entry?.type === "directory" && (~entry.mode & 0o500) !== 0;
}

/**
 * Leaves the group no more than everyone has. That is the safe mode for an entry that has lost its group, or its ACL:
 * with an ACL, the group's bits are the limit for the users that it names, and say nothing of the group.
 */
export function withoutGroupRights(mode: number): number {
  return mode & (~0o070 | ((mode & 0o007) << 3));
}
