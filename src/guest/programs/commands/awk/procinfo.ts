import { GUEST_OWNER } from "../../../../protocol/file-calls.ts";
import { fromText, refuse } from "../../system.ts";
import type { Value } from "./values.ts";

/** The entries that gawk fills or obeys, and this awk does not. A setting may follow a file's name and `SUBSEP`. */
const UNSUPPORTED =
  /^(?:FS|api_m(?:aj|in)or|argv|errno|group\d+|identifiers|(?:gmp|mpfr)_version|p(?:p|grp)?id|pma|prec_m(?:in|ax)|strftime)$|(?:^|\W)(?:NONFATAL|READ_TIMEOUT|RETRY|pty)$/;

function checked(key: string): string {
  return UNSUPPORTED.test(key) ? refuse(`awk: PROCINFO["${fromText(key)}"]`, "Pass a value in with -v.") : key;
}

/** `PROCINFO`, which refuses where it would otherwise give an empty value or ignore a setting. */
export class ProcessInfo extends Map<string, Value> {
  constructor() {
    super();
    this.set("version", "5.2.1").set("platform", "posix");
    for (const id of ["uid", "euid", "gid", "egid"]) this.set(id, GUEST_OWNER);
  }

  override get(key: string): Value | undefined {
    return super.get(checked(key));
  }

  override has(key: string): boolean {
    return super.has(checked(key));
  }

  override set(key: string, value: Value): this {
    return super.set(checked(key), value);
  }
}
