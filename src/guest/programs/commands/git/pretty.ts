import { type Bytes, characters, fromText, refuse } from "../../system.ts";
import { formatDate } from "./dates.ts";
import { type Commit, fatal, type Repository, type Signature, shortRef } from "./repository.ts";
import { peek, peekSetting } from "./worktree.ts";

export interface Look {
  format: Bytes;
  date: string | undefined;
  decorates: boolean;
  abbreviates: boolean;
  idLength: number | undefined;
}

const DATE_LETTERS: Record<string, string> = {
  D: "rfc",
  r: "relative",
  t: "unix",
  i: "iso",
  I: "iso-strict",
  s: "short",
};
const PLACEHOLDER =
  /%(?:([<>])\((\d+)(,trunc)?\)|([-+ ]?)([ac][nNeElLdDrtiIs]|x[0-9a-fA-F]{2}|C(?:\([^)]*\)|red|green|blue|reset)|.))/gs;
const REFERENCE = "%h (%s, %ad)";

const trimEnd = (line: Bytes): Bytes => line.replace(/(?<![ \t\r])[ \t\r]+$/, "");

function paragraphs(message: Bytes): [subject: Bytes[], body: Bytes] {
  const [start = "", lines = ""] =
    /^(?:[ \t\r]*\n)*((?:[ \t\r]*[^ \t\r\n][^\n]*(?:\n|$))*)(?:[ \t\r]*\n)*/.exec(message) ?? [];
  return [lines.split("\n").filter(Boolean).map(trimEnd), message.slice(start.length)];
}

export const subjectOf = ({ message }: Commit): Bytes => paragraphs(message)[0].join(" ");

/** Gives each person's name and address as `.mailmap` corrects them. */
export function mailmap(repo: Repository): (person: Signature) => Signature {
  const text = `${peek(repo, ".mailmap")}\n${peekSetting(repo, "mailmap.file")}`;
  const known = new Map<string, Partial<Signature>>();
  for (const line of fromText(text).split("\n")) {
    const [, name, email, oldName = "", oldEmail] =
      /^(?!#)[ \t]*([^<]*?)[ \t]*<([^>]*)>(?:[ \t]*([^<]*?)[ \t]*<([^>]*)>)?/.exec(line) ?? [];
    const key = `${oldName}<${oldEmail ?? email}`.toLowerCase();
    if (email !== undefined)
      known.set(key, { ...known.get(key), ...(name && { name }), ...(oldEmail !== undefined && { email }) });
  }
  return (person) => {
    repo.refuseSettings("mailmap.blob");
    const { name, email } = person;
    return { ...person, ...(known.get(`${name}<${email}`.toLowerCase()) ?? known.get(`<${email}`.toLowerCase())) };
  };
}

function decorationsOf(repo: Repository): Map<string, Bytes[]> {
  repo.refuseSettings("log.excludedecoration", "log.initialdecorationset");
  const labels = new Map<string, Bytes[]>();
  const { branch, head } = repo;
  const add = (id: string, label: Bytes) => labels.set(id, [label, ...(labels.get(id) ?? [])]);
  for (const name of repo.refsUnder("refs/")) {
    if (name === branch || !/^refs\/(?:heads\/|remotes\/|tags\/|stash$)/.test(name)) continue;
    add(repo.peel(repo.ref(name) as string).id, (name.startsWith("refs/tags/") ? "tag: " : "") + shortRef(name));
  }
  if (head) add(head, branch ? `HEAD -> ${shortRef(branch)}` : "HEAD");
  for (const id of repo.facts.shallow) add(id, "grafted");
  return labels;
}

function expandTabs(line: Bytes): Bytes {
  return line.replace(/([^\t]*)\t/g, (_, text: Bytes) => text + " ".repeat(8 - (characters(text).length % 8)));
}

/** Prints commits in one of git's formats. */
export class Pretty {
  /** Each entry ends in a line feed of its own. Otherwise one stands between entries. */
  readonly isTerminated: boolean;
  readonly isOneLine: boolean;
  readonly isEmpty: boolean;
  readonly isCustom: boolean;
  readonly person: (person: Signature) => Signature;
  readonly #repo: Repository;
  readonly #look: Look;
  readonly #template: Bytes | undefined;
  #decorations: Map<string, Bytes[]> | undefined;

  constructor(repo: Repository, look: Look) {
    const { format } = look;
    repo.refuseSettings(`pretty.${format}`, "i18n.logoutputencoding", "i18n.commitencoding");
    this.#repo = repo;
    this.#look = format === "reference" ? { ...look, date: look.date ?? "short" } : look;
    this.person = mailmap(repo);
    if (format === "reference") this.#template = REFERENCE;
    else if (/^t?format:|%|^$/.test(format)) this.#template = format.replace(/^t?format:/, "");
    else if (/^(?:raw|email|mboxrd)$/.test(format)) refuse(`git: the format ${format}`);
    else if (!/^(?:oneline|short|medium|full|fuller)$/.test(format)) fatal(`invalid --pretty format: ${format}`);
    this.isOneLine = format === "oneline";
    this.isCustom = this.#template !== undefined;
    this.isEmpty = this.#template === "";
    this.isTerminated = this.isOneLine || (this.#template !== undefined && !format.startsWith("format:"));
  }

  /** `from` is the parent that a merge is being compared with. */
  entry(commit: Commit, from?: string): Bytes {
    if (this.#template !== undefined) return this.#expand(this.#template, commit);
    const { format, decorates, abbreviates, date } = this.#look;
    const name = (id: string): string => (abbreviates ? this.#short(id) : id);
    const title = name(commit.id) + (from ? ` (from ${name(from)})` : "") + (decorates ? this.#field("d", commit) : "");
    if (this.isOneLine) return `${title} ${subjectOf(commit)}`;
    const who = (person: Signature): Bytes => `${this.person(person).name} <${this.person(person).email}>`;
    const { author, committer, parents, message } = commit;
    const people = {
      short: `Author: ${who(author)}`,
      medium: `Author: ${who(author)}\nDate:   ${formatDate(this.#repo, author, date)}`,
      full: `Author: ${who(author)}\nCommit: ${who(committer)}`,
      fuller: `Author:     ${who(author)}\nAuthorDate: ${formatDate(this.#repo, author, date)}\nCommit:     ${who(committer)}\nCommitDate: ${formatDate(this.#repo, committer, date)}`,
    }[format];
    const lines = format === "short" ? paragraphs(message)[0] : message.split("\n").map(trimEnd).map(expandTabs);
    const shown = lines.slice(lines.findIndex(Boolean), lines.findLastIndex(Boolean) + 1);
    const merge = parents.length > 1 ? `Merge: ${this.#field("p", commit)}\n` : "";
    return `commit ${title}\n${merge}${people}\n${shown.length > 0 ? "\n" : ""}${shown.map((line) => `    ${line}\n`).join("")}`;
  }

  /** The lines of an annotated tag that say who made it. */
  tagger(tagger: Signature): Bytes {
    const { format, date } = this.#look;
    const who = `${tagger.name} <${tagger.email}>`;
    if (this.isOneLine) return "";
    if (format === "fuller") return `Tagger:     ${who}\nTaggerDate: ${formatDate(this.#repo, tagger, date)}\n`;
    return `Tagger: ${who}\n${format === "medium" ? `Date:   ${formatDate(this.#repo, tagger, date)}\n` : ""}`;
  }

  #short(id: string): string {
    return this.#repo.abbreviate(id, this.#look.idLength);
  }

  #expand(template: Bytes, commit: Commit): Bytes {
    let pad: ((text: Bytes) => Bytes) | undefined;
    return template.replace(
      PLACEHOLDER,
      (whole, side?: string, width?: string, cuts?: string, sign?: string, name = "") => {
        if (side) {
          pad = (text) => {
            const spare = Number(width) - characters(text).length;
            if (spare < 0)
              return cuts
                ? `${characters(text)
                    .slice(0, Number(width) - 2)
                    .join("")}..`
                : text;
            return side === "<" ? text + " ".repeat(spare) : " ".repeat(spare) + text;
          };
          return "";
        }
        if (sign === "-" || /^[(<>wGgNSfem]$|^C\(always/.test(name)) refuse(`git: the placeholder ${whole}`);
        if (name.startsWith("C")) return "";
        const value = this.#field(name, commit) ?? whole;
        const fitted = pad?.(value) ?? value;
        pad = undefined;
        return fitted && (sign === "+" ? "\n" : (sign ?? "")) + fitted;
      },
    );
  }

  #field(name: string, commit: Commit): Bytes | undefined {
    const [first, second = ""] = name;
    if (first === "x" && second) return String.fromCharCode(Number.parseInt(name.slice(1), 16));
    if (second) {
      const signed = first === "a" ? commit.author : commit.committer;
      const person = /[NEL]/.test(second) ? this.person(signed) : signed;
      if (/n/i.test(second)) return person.name;
      if (/[el]/i.test(second)) return /e/i.test(second) ? person.email : person.email.split("@")[0];
      return formatDate(this.#repo, person, DATE_LETTERS[second] ?? this.#look.date);
    }
    if (name === "d" || name === "D") {
      this.#decorations ??= decorationsOf(this.#repo);
      const labels = this.#decorations.get(commit.id)?.join(", ") ?? "";
      return name === "d" ? labels && ` (${labels})` : labels;
    }
    const ids = { h: [commit.id], t: [commit.tree], p: commit.parents }[name.toLowerCase()];
    if (ids) return ids.map((id) => (/[htp]/.test(name) ? this.#short(id) : id)).join(" ");
    if (name === "s") return subjectOf(commit);
    return name === "b" ? paragraphs(commit.message)[1] : { B: commit.message, n: "\n", "%": "%" }[name];
  }
}
