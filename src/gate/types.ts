export type Verdict = "allow" | "deny" | "prompt";
export type Posture = "trusted" | "external" | "sandboxed";
export type Reversibility = "reversible" | "compensable" | "irreversible";
export type Authority = "advisory" | "delegated" | "autonomous" | "emergency-override";
export type Risk = 1 | 2 | 3 | 4;

export interface Request {
  actor: string;
  /**
   * `fs.list` asks to see that a path exists and what a folder holds. It follows its own rules and those for
   * `fs.read`, but the guard on secrets does not apply. `fs.mkdir` asks to make a folder. It follows the rules for
   * `fs.write`, and where none matches, allows the folders above what they allow.
   */
  action: string;
  /** A path relative to the workspace (`.` is the workspace itself), a host, a model, or nothing. */
  resource?: string;
}

export interface Decision {
  verdict: Verdict;
  rule: string;
  reason: string;
}

/** What a commit may hold. An absent key sets no bound. */
export interface Scope {
  under?: readonly string[];
  kinds?: readonly string[];
  maxOperations?: number;
}

export interface ActorProfile {
  kind: "human" | "pi" | "guardian" | "tool" | "llm";
  posture: Posture;
  authority: Authority;
}

export interface ActionProfile {
  risk: Risk;
  /** Queries have none. */
  reversibility?: Reversibility;
}

export interface Gate {
  /** May the actor ask for this? Pure, and never throws: an error while deciding is a denial. */
  check(request: Request): Decision;
  /** For work whose resource is not known yet: the best answer that the actor can hope for. Only a denial is final. */
  checkAction(actor: string, action: string): Decision;
  /** May the actor commit at all? It must be effectful. `host` (the embedding program) and `person` are. */
  checkCommitter(actor: string): Decision;
  /** Does the actor's posture cover this action's reversibility? If not, only a person can commit it. */
  checkPosture(actor: string, action: string): Decision;
  actor(name: string): ActorProfile;
  action(name: string): ActionProfile | undefined;
  /** What may be committed unattended: the policy's `commit` key. */
  readonly unattended: Scope | undefined;
  /** JSON data from which `compileGate` makes the same gate, in a worker or at a later commit. */
  readonly spec: GateSpec;
}

/** A resource pattern in normal form. Globs are translated when a policy loads, so that a worker needs no library. */
export interface Glob {
  /** What every match starts with. With neither key below, it is the only match. */
  literal: string;
  /** Everything inside `literal` matches too. */
  inside?: true;
  /** The source of a regular expression. */
  expression?: string;
}

export interface RuleSpec extends Decision {
  /** A name, `namespace:*` or `*`. */
  actor: string;
  /** A name, `namespace.*` or `*`. */
  action: string;
  /** As the policy wrote it. A rule without one covers every resource. */
  resource?: string;
  glob?: Glob;
  /** The glob for paths that have been through `fold`. Only deny and prompt rules have it. */
  foldedGlob?: Glob;
  /** Where this rule lifts the guards. */
  lifted?: Glob;
  /** The folders above what this rule lets an actor write. */
  parents?: Glob[];
}

/** An entry of the policy's `http` block. */
export interface HttpSpec {
  /** As in a rule's resource. */
  host: string;
  /** The paths, without their first slash, where a POST is a query. Null is every path. */
  queries: (Glob | null)[];
  /** A template names the variables that fill it. Null stands for a value that the policy spells out. */
  headers: [name: string, template: string | null][];
}

/** A real program to try on a plan. */
export interface NamedCommand {
  /** The program and its arguments. */
  command: readonly string[];
  /** Folders of the host that it may read too, such as `~/.cargo`. */
  toolchains?: readonly string[];
  /** Ten minutes by default. */
  timeoutMs?: number;
}

export interface GateSpec {
  /** Beyond the built-in ones. */
  actions: [name: string, profile: ActionProfile][];
  actors: [name: string, profile: ActorProfile][];
  /** The listed actors that are effectful. */
  committers: string[];
  rules: RuleSpec[];
  /** Paths that cannot be written, beyond the ones that are always protected. Nothing inside one can be read. */
  protect: string[];
  unattended?: Scope;
  commands?: [name: string, command: NamedCommand][];
  http?: HttpSpec[];
  /** This is the grant where there is no policy. */
  isDefault?: true;
}

export interface GateOptions {
  /** Where the policy file and the state folder are, relative to the workspace, if they are inside it. */
  protect?: readonly string[];
}
