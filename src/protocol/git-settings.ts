import { isOff, type RepositoryFacts } from "./git-calls.ts";

/** Which of git's settings change what our commands print. Keys are in lower case, apart from a subsection. */

export type Settings = Pick<RepositoryFacts, "config" | "unsupported">;

export const noSettings = (): Settings => ({ config: new Map(), unsupported: new Set() });

export const NAMES_A_FILE = ["core.attributesfile", "core.excludesfile", "mailmap.file"];

/** These are followed, so a guest sees their values. `*` is a subsection. */
const FOLLOWED = new Set(
  `core.abbrev core.autocrlf core.filemode core.ignorecase core.notesref core.quotepath core.sparsecheckout core.symlinks
  diff.context diff.ignoresubmodules diff.mnemonicprefix diff.noprefix diff.renamelimit diff.renames diff.*.binary
  format.pretty log.abbrevcommit log.date log.decorate log.follow
  status.branch status.renames status.short status.showuntrackedfiles submodule.*.ignore
  grep.extendedregexp grep.linenumber grep.patterntype blame.date blame.showemail blame.showroot
  branch.sort branch.*.merge branch.*.remote tag.sort ${NAMES_A_FILE.join(" ")}`.split(/\s+/),
);

/**
 * These are refused: each row has the values that change nothing, and then its keys. A key in neither list is ignored,
 * as are those that only choose a colour, a layout or one of several valid diffs.
 */
const REFUSED: [harmless: string[], keys: string][] = [
  [
    [""],
    `blame.ignorerevsfile core.whitespace diff.external diff.*.command diff.*.textconv log.excludedecoration
    log.initialdecorationset mailmap.blob notes.displayref pretty.* status.renamelimit versionsort.prereleasesuffix
    versionsort.suffix`,
  ],
  [["false"], "blame.blankboundary diff.relative grep.column grep.fullname log.showsignature submodule.recurse"],
  [["true"], "log.mailmap log.showroot status.relativepaths"],
  [["utf-8", "utf8"], "i18n.commitencoding i18n.logoutputencoding"],
  [["separate"], "log.diffmerges"],
];
const HARMLESS = new Map(REFUSED.flatMap(([values, keys]) => keys.split(/\s+/).map((key) => [key, values])));

/** A URL may hold a token, and a remote's may be just `host:path`. We do not parse the escapes of a backslash. */
const isShown = (key: string, value: string): boolean => !(key.endsWith(".remote") ? /[:\\]/ : /:\/\/|\\/).test(value);

const familyOf = (key: string): string => key.replace(/^pretty\..*/s, "pretty.*").replace(/\..*\./s, ".*.");

/** The value that turns an unsupported setting off, if there is one. */
export const harmlessValue = (key: string): string | undefined => HARMLESS.get(familyOf(key))?.[0];

/** Says whether the key matters. Of a setting that cannot be followed, only the key is kept. */
export function addSetting({ config, unsupported }: Settings, key: string, value: string): boolean {
  const harmless = HARMLESS.get(familyOf(key));
  if (!harmless && !FOLLOWED.has(familyOf(key))) return false;
  config.delete(key);
  unsupported.delete(key);
  const plain = isOff(value) ? "false" : value.toLowerCase().replace(/^(?:yes|on|1)$/, "true");
  if (!harmless && isShown(key, value)) config.set(key, value);
  else if (!harmless?.includes(value) && !harmless?.includes(plain)) unsupported.add(key);
  return true;
}
