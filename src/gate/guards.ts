import { decision } from "./governance.ts";
import { fold, isWithin, normalPath } from "./paths.ts";
import type { Decision } from "./types.ts";

/** Each pattern starts at a segment, at any depth, and is matched against a folded path. */
function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(`(?:^|/)(?:${patterns.map(({ source }) => source).join("|")})`, "s");
}

const SECRET = anyOf(
  /\.env(?:rc|[.~_-][^/]*)?$/,
  /[^/]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate)$/,
  /id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)?(?:\.(?:bak|old))?$/,
  /\.(?:npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|dev\.vars)$/,
  /(?:_netrc|\.?credentials|\.?(?:credentials|secrets)\.(?:json|ya?ml|toml))$/,
  /(?:service[_-]account|client_secret)[^/]*\.json$/,
  /\.(?:ssh|aws|gnupg)\//,
  /\.(?:kube\/config|docker\/config\.json|git\/(?:(?:modules|worktrees)\/.*\/)?config(?:\.worktree)?)$/,
);

const TEMPLATE = anyOf(
  /\.env(?:[._-][^/]*)?[._-](?:example|sample|template|dist)$/,
  /\.?(?:example|sample|template)\.env$/,
);

const PROTECTED = anyOf(
  /\.(?:git|safeworld|(?:pi|claude)\/(?:agents|skills))(?:\/|$)/,
  // A link by this name would bring a folder of agents with it.
  /\.(?:pi|claude)$/,
  // A loop may be watching any folder for new agents.
  /[^/]*\.pia$/,
);

/**
 * A path that is in normal form and that no guard above covers, recognised in one pass. Nearly every check takes this
 * short cut. It may miss a harmless path, but must never match a guarded one: a property test holds it to that.
 */
export const ORDINARY =
  /^(?:[\w@-][\w .@+-]*\/)*(?!id_|_netrc|credentials|secrets\.|service[_-]acc|client_s)[\w@-][\w .@+-]*$(?<![. ]|\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|pia))/i;

const HOW_TO_LIFT = "To lift the guard, add a rule to the policy that allows this exact path.";
const SECRET_REFUSAL = decision("deny", "guard-secret", `Secrets cannot be read, changed or moved. ${HOW_TO_LIFT}`);
const PROTECTED_REFUSAL = decision(
  "deny",
  "guard-protected",
  `.git, agents and their folders, the policy file and the state folder cannot be written. ${HOW_TO_LIFT}`,
);

/** Windows also ignores dots and spaces at the end of a name, and reads `\` as `/`. */
function guardedForm(path: string): string {
  return fold(path)
    .replaceAll("\\", "/")
    .replace(/(?<![. ])[. ]+(?=\/|$)/g, "");
}

/** Why the guards refuse a path in normal form, if they do. `ordinary` says that it matched `ORDINARY`. */
export type Guard = (path: string, ordinary: boolean) => Decision | undefined;

export const guardRead: Guard = (path, ordinary) => {
  if (ordinary) return undefined;
  const name = guardedForm(path);
  return SECRET.test(name) && !TEMPLATE.test(name) ? SECRET_REFUSAL : undefined;
};

export function guardWrite(protect: readonly string[]): Guard {
  const places = protect.map((place) => guardedForm(normalPath(place)));
  return (path, ordinary) => {
    if (ordinary && places.length === 0) return undefined;
    const name = guardedForm(path);
    const isProtected = PROTECTED.test(name) || places.some((place) => place === "" || isWithin(name, place));
    return guardRead(path, ordinary) ?? (isProtected ? PROTECTED_REFUSAL : undefined);
  };
}
