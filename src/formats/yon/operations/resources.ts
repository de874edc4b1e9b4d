import { leavesWorkspace, normalPath } from "../../../gate/paths.ts";
import { GUEST_ROOT } from "../../../protocol/changes.ts";
import { isWithin } from "../../../util/paths.ts";
import { StepFailure } from "../failure.ts";
import { quote } from "../report.ts";

/** A document's path as the gate and the sandbox both get it. */
export function workspacePath(written: string): string {
  const normal = normalPath(written);
  const path = isWithin(normal, GUEST_ROOT) ? normalPath(`.${normal.slice(GUEST_ROOT.length)}`) : normal;
  if (!leavesWorkspace(path)) return path;
  throw new StepFailure("E103", `The path ${quote(written)} is outside the workspace.`);
}

/** Without any credentials that it held. */
export function webAddress(written: string): URL {
  const url = URL.parse(written);
  if (!url) throw new StepFailure("E107", `${quote(written)} is not a URL.`);
  if (!/^https?:$/.test(url.protocol))
    throw new StepFailure("E103", `Only http: and https: can be used, not ${url.protocol}`);
  return Object.assign(url, { username: "", password: "" });
}
