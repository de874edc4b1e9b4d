export type Verdict = "allow" | "deny" | "prompt";
export type Posture = "trusted" | "external" | "sandboxed";
export type Reversibility = "reversible" | "compensable" | "irreversible";
export type Authority = "advisory" | "delegated" | "autonomous" | "emergency-override";
export type Risk = 1 | 2 | 3 | 4;

export interface Request {
  actor: string;
  /**
   * `fs.list` asks to see that a path exists and what a folder holds. It follows the rules for `fs.read`, but the
   * guard on secrets does not apply.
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

export type GateSpec = unknown;
