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

/** These are not followed: each row has the values that change nothing, and then its keys. */
const UNFOLLOWED: [harmless: string[], keys: string][] = [
  [
    [""],
    `blame.ignorerevsfile core.bigfilethreshold core.whitespace diff.external diff.statgraphwidth diff.*.command
    diff.*.funcname diff.*.textconv diff.*.xfuncname log.excludedecoration log.initialdecorationset mailmap.blob
    notes.displayref pretty.* status.renamelimit versionsort.prereleasesuffix versionsort.suffix`,
  ],
  [["/dev/null", ""], "diff.orderfile"],
  [
    ["false"],
    `blame.blankboundary diff.relative diff.suppressblankempty grep.column grep.fullname log.showsignature
    status.displaycommentprefix status.showstash status.submodulesummary submodule.recurse`,
  ],
  [
    ["true"],
    "advice.statushints diff.indentheuristic log.mailmap log.showroot status.aheadbehind status.relativepaths",
  ],
  [["never", "auto", "false", "true"], "color.branch color.diff color.grep color.status color.ui"],
  [["never", "auto"], "column.branch column.status column.tag column.ui"],
  [["utf-8", "utf8"], "i18n.commitencoding i18n.logoutputencoding"],
  [["myers", "default"], "diff.algorithm"],
  [["0"], "diff.interhunkcontext"],
  [["short"], "diff.submodule"],
  [["separate"], "log.diffmerges"],
  [["none"], "blame.coloring"],
];
const HARMLESS = new Map(UNFOLLOWED.flatMap(([values, keys]) => keys.split(/\s+/).map((key) => [key, values])));

/** A colon may be that of an address with a token in it. A backslash starts an escape, which we do not read. */
const UNSHOWN_VALUE = /(?<!^t?format|^-?v|^-?version):|\\/;

const familyOf = (key: string): string => key.replace(/^pretty\..*/s, "pretty.*").replace(/\..*\./s, ".*.");

/** The value that turns an unsupported setting off, if there is one. */
export const harmlessValue = (key: string): string | undefined => HARMLESS.get(familyOf(key))?.[0];

/** Says whether the key matters. Of a setting that cannot be followed, only the key is kept. */
export function addSetting({ config, unsupported }: Settings, key: string, value: string): boolean {
  const harmless = HARMLESS.get(familyOf(key));
  if (!harmless && !FOLLOWED.has(familyOf(key))) return false;
  config.delete(key);
  unsupported.delete(key);
  const asSwitch = isOff(value) ? "false" : /^(?:yes|on|1)$/i.test(value) && "true";
  if (
    harmless ? !harmless.some((each) => each === value.toLowerCase() || each === asSwitch) : UNSHOWN_VALUE.test(value)
  )
    unsupported.add(key);
  else if (!harmless) config.set(key, value);
  return true;
}
