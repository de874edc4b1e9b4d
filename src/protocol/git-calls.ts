/** Paths, names and contents have a character for each byte. Paths start at the top of the repository. */

/** A set of files: a commit's id, or one of the three below. */
export type Side = string;
export const NOTHING = "nothing";
export const INDEX = "index";
/** The index's paths, as the run sees them. */
export const WORK = "work";

export const MODE = { tree: 0o40000, file: 0o100644, program: 0o100755, link: 0o120000, submodule: 0o160000 } as const;
/** Stands for the id of a changed file that the actor may not read, and of a submodule, which the guest opens itself. */
export const NO_ID = "0".repeat(40);

/** The `code` of an error that git has too, and of one for a repository that only git itself can read. */
export const GIT_FATAL = "GIT_FATAL";
export const GIT_UNSUPPORTED = "GIT_UNSUPPORTED";

export interface Version {
  mode: number;
  id: string;
}

export interface Difference {
  path: string;
  before: Version | undefined;
  after: Version | undefined;
}

export interface IndexEntry extends Version {
  path: string;
  /** Above 0 in a conflict. */
  stage: number;
}

export interface RepositoryFacts {
  /** These two are absolute, as the guest sees them. */
  top: string;
  gitFolder: string;
  /** Each name, with an id or `ref: NAME`. */
  refs: Map<string, string>;
  /** Only settings that can hold no secret. */
  config: Map<string, string>;
  /** The keys of the settings that would change some output, and that we cannot follow. */
  unsupported: Set<string>;
  /** The commits whose parents a shallow clone lacks. */
  shallow: Set<string>;
  exclude: string;
  attributes: string;
  /** A merge, a rebase or the like is under way. */
  isBusy: boolean;
}

/** `open` chooses the repository that the other calls read. None of them adds an input to the plan. */
export interface GitCalls {
  open(cwd: string): RepositoryFacts;
  /** Only a commit or a tag comes with its text. */
  object(id: string): { type: string; text: string } | undefined;
  idsStartingWith(prefix: string): string[];
  abbreviate(id: string, length: number | undefined): string;
  /** In order, at or under the paths `under`, and without those that the actor may not know of. */
  differences(from: Side, to: Side, under: string[]): Difference[];
  /** A file or a folder of a commit. */
  find(commit: string, path: string): Version | undefined;
  index(conflictsOnly: boolean): IndexEntry[];
  /**
   * Nothing if it is withheld. To `insist` makes that a refusal, which is thrown. Unless it insists, `WORK` gives the
   * staged bytes of an assume-unchanged file, and nothing for a skip-worktree one.
   */
  content(side: Side, path: string, insist: boolean): string | undefined;
  /** A folder as the run sees it. Each folder in it ends in a slash. */
  list(folder: string): string[];
}

export type Setting = [key: string, value: string];

/** The settings in a file such as `.git/config`, in order, each under `section.subsection.key`. */
export function parseConfig(text: string): Setting[] {
  const settings: Setting[] = [];
  let section = "";
  for (const line of text.replace(/^\xef\xbb\xbf/, "").split("\n")) {
    const [header = "", name, subsection] = /^\s*\[([\w.-]+)(?:\s+"(.*?)")?\]/.exec(line) ?? [];
    if (name) section = name.toLowerCase() + (subsection === undefined ? "" : `.${subsection}`);
    const [, key, value = "true"] =
      /^\s*([a-z][\w-]*)\s*(?:=((?:"[^"]*"|[^"#;])*))?/i.exec(line.slice(header.length)) ?? [];
    if (key) settings.push([`${section}.${key.toLowerCase()}`, value.replace(/^[ \t]+|(?<![ \t\r])[ \t\r]+$|"/g, "")]);
  }
  return settings;
}

/** For a setting that is on unless the repository says otherwise. */
export const isOff = (value: string | undefined): boolean => /^(?:false|no|off|0|)$/i.test(value ?? "true");

/** How far a chain of symbolic refs or of tags is followed. */
export const MAX_INDIRECTIONS = 10;
