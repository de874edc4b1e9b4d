import { posix } from "node:path";
import {
  GIT_FATAL,
  type GitCalls,
  isOff,
  MAX_INDIRECTIONS,
  type RepositoryFacts,
} from "../../../../protocol/git-calls.ts";
import { harmlessValue } from "../../../../protocol/git-settings.ts";
import { host } from "../../../kernel.ts";
import { escapeByte } from "../../system/quote.ts";
import { type Bytes, type Process, refuse } from "../../system.ts";
import { override } from "./overrides.ts";

export interface Signature {
  name: Bytes;
  email: Bytes;
  seconds: number;
  /** As in `+0100`. */
  zone: string;
}

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  author: Signature;
  committer: Signature;
  message: Bytes;
}

export function fatal(message: Bytes): never {
  throw Object.assign(new Error(message), { code: GIT_FATAL });
}

export function refuseToWrite(what: Bytes): never {
  return refuse(what, "Here git only reads: your changes to files wait in the plan, which a person commits.");
}

export function signatureIn(headers: Bytes, role: string): Signature {
  const line = new RegExp(`(?:^|\\n)${role} ([^<\\n]*?) *<([^>\\n]*)> *(\\d*) *([-+]\\d{4})?`);
  const [, name = "", email = "", seconds = "", zone = "+0000"] = line.exec(headers) ?? [];
  return { name, email, seconds: Number(seconds), zone };
}

/** The headers of a commit or a tag, and its message. */
export function splitObject(text: Bytes): [headers: Bytes, message: Bytes] {
  const end = text.indexOf("\n\n");
  return end < 0 ? [text, ""] : [text.slice(0, end), text.slice(end + 2)];
}

export const shortRef = (name: Bytes): Bytes => name.replace(/^refs\/(?:heads|tags|remotes)\//, "");

/** The top of the repository that the worker has open for this process. */
let openTop: Bytes | undefined;

/** One command's repository. The worker reads it and applies the policy: all that is here is parsing and printing. */
export class Repository {
  readonly process: Process;
  readonly facts: RepositoryFacts;
  /** The working directory, from the top. */
  readonly folder: Bytes;
  /** The arguments of `git -c`, which apply in submodules too. */
  readonly overrides: Bytes[];
  readonly #commits = new Map<string, Commit>();

  constructor(process: Process, cwd: Bytes, overrides: Bytes[]) {
    this.process = process;
    this.facts = host("git", "open", cwd);
    openTop = this.facts.top;
    this.folder = cwd.slice(this.facts.top.length + 1);
    this.overrides = overrides;
    for (const argument of overrides) override(this.facts, argument);
  }

  /** Called where these settings would take effect, so that a command which they do not change still runs. */
  refuseSettings(...keys: string[]): void {
    const key = keys.find((each) => this.facts.unsupported.has(each));
    if (key) refuse(`git: the setting ${key}`, `Override it with git -c ${key}=${harmlessValue(key) ?? "VALUE"}.`);
  }

  setting(key: string): Bytes | undefined {
    this.refuseSettings(key);
    return this.facts.config.get(key);
  }

  isOn(key: string): boolean {
    return !isOff(this.setting(key) ?? "false");
  }

  /** Another `git` in the same pipeline may have opened its own repository since the last call. */
  call<Name extends keyof GitCalls>(name: Name, ...args: Parameters<GitCalls[Name]>): ReturnType<GitCalls[Name]> {
    if (openTop !== this.facts.top) openTop = host("git", "open", this.facts.top).top;
    return host("git", name as keyof GitCalls, ...(args as Parameters<GitCalls[keyof GitCalls]>)) as never;
  }

  get head(): string | undefined {
    return this.ref("HEAD");
  }

  /** The full name of the branch that is checked out. */
  get branch(): Bytes | undefined {
    return this.targetOf("HEAD");
  }

  print(text: Bytes): void | Promise<void> {
    return this.process.stdout.write(text);
  }

  targetOf(name: Bytes): Bytes | undefined {
    return /^ref: (.*)/s.exec(this.facts.refs.get(name) ?? "")?.[1];
  }

  ref(name: Bytes): string | undefined {
    for (let links = 0; links < MAX_INDIRECTIONS; links++) {
      const target = this.targetOf(name);
      if (target === undefined) return this.facts.refs.get(name);
      name = target;
    }
    return undefined;
  }

  refsUnder(prefix: Bytes): Bytes[] {
    return [...this.facts.refs.keys()].filter((name) => name.startsWith(prefix) && this.ref(name));
  }

  upstreamOf(branch: Bytes): Bytes | undefined {
    const [remote, merge] = ["remote", "merge"].map((key) =>
      this.facts.config.get(`branch.${shortRef(branch)}.${key}`),
    );
    return remote && merge && (remote === "." ? merge : `refs/remotes/${remote}/${shortRef(merge)}`);
  }

  /** What a tag is of, through any other tags. */
  peel(id: string): { id: string; type: string | undefined } {
    for (let links = 0; ; links++) {
      const { type, text = "" } = this.#commits.has(id) ? { type: "commit" } : (this.call("object", id) ?? {});
      if (type !== "tag" || links > MAX_INDIRECTIONS) return { id, type };
      id = text.slice("object ".length, "object ".length + 40);
    }
  }

  commit(id: string): Commit {
    const known = this.#commits.get(id);
    if (known) return known;
    const object = this.call("object", id);
    if (object?.type !== "commit") fatal(`bad object ${id}`);
    const [headers, message] = splitObject(object.text);
    const parents = this.facts.shallow.has(id) ? [] : (headers.match(/(?<=\nparent )\w{40}/g) ?? []);
    const [author, committer] = [signatureIn(headers, "author"), signatureIn(headers, "committer")];
    const commit = { id, tree: headers.slice(5, 45), parents, author, committer, message };
    this.#commits.set(id, commit);
    return commit;
  }

  abbreviate(id: string, length?: number): string {
    const usual = this.setting("core.abbrev");
    return this.call("abbreviate", id, length ?? (isOff(usual) ? id.length : Number(usual) || undefined));
  }

  /** From the top, for a path that the user gave. */
  resolvePath(given: Bytes): Bytes {
    const { top } = this.facts;
    const path = posix.resolve(top, this.folder, given);
    if (path !== top && !path.startsWith(`${top}/`)) fatal(`${given}: '${given}' is outside repository at '${top}'`);
    return path.slice(top.length + 1);
  }

  /** From the working directory. It keeps a final slash. */
  relative(path: Bytes): Bytes {
    if (this.folder === "") return path;
    return (posix.relative(`/${this.folder}`, `/${path}`) || ".") + (path.endsWith("/") ? "/" : "");
  }

  quote(path: Bytes, forSpaces = false): Bytes {
    const unusual = isOff(this.facts.config.get("core.quotepath")) ? /[^ !#-[\]-~\x80-\xff]/g : /[^ !#-[\]-~]/g;
    const escaped = path.replace(unusual, escapeByte);
    return escaped !== path || (forSpaces && path.includes(" ")) ? `"${escaped}"` : path;
  }
}
