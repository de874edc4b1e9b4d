import type { LookupAddress } from "node:dns";
import { explained } from "../../gate/derived.ts";
import { isLocalhost, isPrivate, parseHost } from "../../gate/hosts.ts";
import { type CallContext, Refused } from "../functions.ts";

/**
 * The addresses of `url`'s host to which this actor may connect. A rule for a name does not reach into a private
 * network, because whoever owns the name chooses where it points: there, the address needs a rule of its own.
 */
export async function permittedAddresses(
  url: URL,
  found: readonly LookupAddress[],
  action: string,
  context: CallContext,
): Promise<LookupAddress[]> {
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const permitted: LookupAddress[] = [];
  let refused: Refused | undefined;
  for (const candidate of found) {
    const resource = `${candidate.family === 6 ? `[${candidate.address}]` : candidate.address}:${port}`;
    const host = parseHost(resource);
    const isAsNamed = isLocalhost(url.hostname) && /^(?:127\.|::1$)/.test(candidate.address);
    const answer = isAsNamed || (host && !isPrivate(host)) ? undefined : await context.authorize(action, resource);
    if (!answer || answer.verdict === "allow") permitted.push(candidate);
    else {
      const { rule } = explained(answer, { rule: "private-address" });
      const reason = `${url.hostname} resolves to the private address ${candidate.address}. ${answer.reason}`;
      refused ??= new Refused({ rule, action, resource, reason });
    }
  }
  if (permitted.length === 0) throw refused ?? new Error(`${url.hostname} has no address.`);
  return permitted;
}
