import { GUEST_OWNER } from "../../../protocol/file-calls.ts";
import { checkArray, checkInteger, errors } from "../shared/checks.ts";

/** There is one user, with one group, and it is not root. */

type Kind = "User" | "Group";

function checkId(id: unknown, name: string): void {
  if (typeof id === "number") checkInteger(id, name, 0, 2 ** 32 - 1);
  else if (typeof id !== "string") throw errors().wrongType(name, "one of type number or string", id);
}

function numberOf(id: unknown, kind: Kind): number {
  if (typeof id === "number") return id;
  if (id === "sandbox" || id === "root") return id === "root" ? 0 : GUEST_OWNER;
  throw Object.assign(new Error(`${kind} identifier does not exist: ${id}`), { code: "ERR_UNKNOWN_CREDENTIAL" });
}

function notPermitted(syscall: string): never {
  throw Object.assign(new Error("EPERM, Operation not permitted"), { errno: 1, code: "EPERM", syscall });
}

function setter(syscall: string, kind: Kind): (id: unknown) => void {
  return (id) => {
    checkId(id, "id");
    if (numberOf(id, kind) !== GUEST_OWNER) notPermitted(syscall);
  };
}

export const IDENTITY = {
  getuid: (): number => GUEST_OWNER,
  geteuid: (): number => GUEST_OWNER,
  getgid: (): number => GUEST_OWNER,
  getegid: (): number => GUEST_OWNER,
  getgroups: (): number[] => [GUEST_OWNER],
  setuid: setter("setuid", "User"),
  seteuid: setter("seteuid", "User"),
  setgid: setter("setgid", "Group"),
  setegid: setter("setegid", "Group"),
  setgroups(groups: unknown): void {
    checkArray(groups, "groups");
    for (const [index, id] of groups.entries()) checkId(id, `groups[${index}]`);
    for (const id of groups) numberOf(id, "Group");
    notPermitted("setgroups");
  },
  initgroups(user: unknown, extraGroup: unknown): void {
    checkId(user, "user");
    checkId(extraGroup, "extraGroup");
    numberOf(extraGroup, "Group");
    notPermitted("initgroups");
  },
};
