import { isWithin } from "../util/paths.ts";
import { decision } from "./governance.ts";
import { fold, normalPath } from "./paths.ts";
import { isGitObject, isSecret, SECRET_HINTS } from "./secrets.ts";
import type { Decision } from "./types.ts";

/** Each pattern starts at a segment, at any depth, and is matched against a folded path. */
function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(`(?:^|/)(?:${patterns.map(({ source }) => source).join("|")})`, "s");
}

const PROTECTED = anyOf(
  /\.(?:git|safeworld|(?:pi|claude)\/(?:agents|skills))(?:\/|$)/,
  // Its hooks are commands that run outside any sandbox.
  /\.claude\/settings(?:\.local)?\.json$/,
  // A link by this name would bring a folder of agents with it.
  /\.(?:pi|claude)$/,
  // A loop may be watching any folder for new agents.
  /[^/]*\.pia$/,
);

const NAME_START = /(?=[0-Z^-~])/.source;
/** Printable ASCII, less both slashes and the characters of `SECRET_HINTS`. */
const PLAIN = /[ -\-0-@[\]^`abd-jl-z{-~]*/.source;
const STOPS = [
  `/(?<![. ]/)${NAME_START}`,
  ...Object.entries(SECRET_HINTS).map(([character, rest]) => `[${character}](?!${rest})`),
].join("|");
/** The commonest endings need no other test. */
const END = /\.(?:[jt]s|json|md|csv|txt)$|$(?<![. ]|\.pia)/.source;

/**
 * A path that is in normal form and that no guard covers, recognised in one pass. Nearly every check takes this short
 * cut. It may miss a harmless path, but must never match a guarded one: a property test holds it to that.
 */
export const ORDINARY = new RegExp(`^${NAME_START}${PLAIN}(?:(?:${STOPS})${PLAIN})*?(?:${END})`, "i");

const HOW_TO_LIFT = "To lift the guard, add a rule to the policy that allows this exact path.";
const SECRET_REFUSAL = decision("deny", "guard-secret", `Secrets cannot be read, changed or moved. ${HOW_TO_LIFT}`);
const STATE_REFUSAL = decision(
  "deny",
  "guard-secret",
  "The state folder cannot be read: it holds copies of files, and other actors' plans and memory.",
);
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

export interface Guard {
  /** Why a path in normal form is refused, if it is. */
  refusal(path: string): Decision | undefined;
  /** No `ORDINARY` path is refused, so it need not be asked about one. */
  passesOrdinary: boolean;
}

export const LIST_GUARD: Guard = { refusal: () => undefined, passesOrdinary: true };

/** Of the protected places, only the state folder has anything inside it. */
export function readGuard(protect: readonly string[]): Guard {
  const folders = protect.map((place) => `${guardedForm(normalPath(place))}/`);
  return {
    refusal(path) {
      const name = guardedForm(path);
      if (folders.some((folder) => name.startsWith(folder))) return STATE_REFUSAL;
      return isSecret(name) || isGitObject(name) ? SECRET_REFUSAL : undefined;
    },
    passesOrdinary: folders.length === 0,
  };
}

export function writeGuard(protect: readonly string[]): Guard {
  const places = protect.map((place) => guardedForm(normalPath(place)));
  return {
    refusal(path) {
      const name = guardedForm(path);
      if (isSecret(name)) return SECRET_REFUSAL;
      const isProtected = PROTECTED.test(name) || places.some((place) => place === "" || isWithin(name, place));
      return isProtected ? PROTECTED_REFUSAL : undefined;
    },
    passesOrdinary: places.length === 0,
  };
}
