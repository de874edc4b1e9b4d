import { randomUUID } from "node:crypto";
import type { Gate } from "../gate/types.ts";
import { type Contents, Draft, type ProposedChange } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/index.ts";
import type { PlanDecision, PlanRecord } from "../ledger/plans.ts";
import { type Change, type Part, partsOf } from "../protocol/changes.ts";
import type { CatchUp } from "../protocol/job.ts";
import type { Workspace } from "../workspace/types.ts";
import { afterDecision, withLaterReads } from "./adopt.ts";
import { BasePlan } from "./base-plan.ts";
import { bytesOf, digestOnDisk } from "./bytes.ts";
import { Events } from "./events.ts";
import type { NewBodies } from "./merge/files.ts";
import { type OperationSummary, operationsOf, summarize } from "./operations.ts";
import { Publisher } from "./publisher.ts";
import { withRenames } from "./renames.ts";
import { Scratch, type Sent } from "./scratch.ts";
import { Sightings } from "./sightings.ts";
import { type Contribution, isNothing, newsIn } from "./step.ts";
import type { ReadBytes } from "./texts.ts";
import type { UnsavedBodies } from "./unsaved-bodies.ts";

export interface PlanSummary {
  id: string;
  readonly operations: OperationSummary[];
}

/** What the public API shows of a workbench: a copy-on-write view of the workspace that lasts from run to run. */
export type WorkbenchHandle = Pick<Workbench, "id" | "isEmpty" | "reset"> & { publish(): PlanSummary | null };

type Surroundings = { workspace: Workspace; ledger: Ledger; gate: Gate };

/** How many versions a worker may lag before it is sent the whole. */
const RECENT_VERSIONS = 128;

/** The changes and effects that are pending on a workspace. It names their bytes by digest. */
export class Workbench {
  /** Names this instance to the workers, which cache it by id and version. */
  readonly id: string = randomUUID();
  readonly events = new Events();
  readonly sightings: Sightings;
  /** Whom its plans name: the last to publish one. */
  #actor: string;
  /** Names it in the ledger, where it may outlive this instance. */
  #key: string;
  /** Where the ledger's plans under that name had got to, when it last published or resumed one. */
  #lastSeq = 0;
  readonly #workspace: Workspace;
  readonly #ledger: Ledger;
  readonly #publisher: Publisher;
  readonly #base: BasePlan;
  #draft = new Draft();
  #version = 0;
  #scratch = new Scratch();
  /** The paths that each of the last versions changed, oldest first. */
  #recent: string[][] = [];
  /** The newest plan, and whether it still holds all that the workbench does. */
  #published: { summary: PlanSummary; isCurrent: boolean } | undefined;
  /** The last decision adopted. There can be none before the first plan. */
  #decided: number | undefined;
  /** The parts of its files at one version, by digest. */
  #parts: { version: number; byDigest: Map<string, Part[]> } | undefined;

  constructor({ workspace, ledger, gate }: Surroundings, options: { actor: string; title?: string; key?: string }) {
    const { actor, title = "", key = this.id } = options;
    this.#key = key;
    this.#actor = actor;
    this.#workspace = workspace;
    this.#ledger = ledger;
    this.#publisher = new Publisher(ledger, gate, { workbench: key, title });
    this.#base = new BasePlan(ledger.leases);
    this.sightings = new Sightings(ledger);
  }

  /**
   * Takes up the workbench that published `plan`, in a later process. `plan` should be the last that it published:
   * the first `refresh` adopts what was decided since. Undefined if the ledger has forgotten the plan. One
   * that `branches` starts from the same changes, and its plans supersede none of the first one's.
   */
  static resume(
    surroundings: Surroundings,
    plan: string,
    options: { title?: string; branches?: boolean } = {},
  ): Workbench | undefined {
    const { plans } = surroundings.ledger;
    const record = plans.get(plan);
    if (!record) return undefined;
    const { title = record.title, branches } = options;
    const key = branches ? undefined : record.workbench;
    const workbench = new Workbench(surroundings, { actor: record.actor, title, key });
    workbench.#replace(plans.contents(record));
    if (branches) workbench.#base.set(workbench.#key, plan);
    else workbench.#goOnFrom(record);
    return workbench;
  }

  #goOnFrom(record: PlanRecord): void {
    this.#published = { summary: summaryOf(record.id, this.#draft), isCurrent: record.status !== "superseded" };
    this.#decided = record.decided;
    this.#lastSeq = this.#ledger.plans.lastSeq(this.#key);
    this.#publisher.follow(record);
    this.#base.set(this.#key, record.id);
  }

  /** For one that will run again: the ledger then keeps the plan that has its bytes. */
  makeLasting(): void {
    this.sightings.areKept = true;
    this.#base.keep();
  }

  /** Rises whenever what a guest would see changes. */
  get version(): number {
    return this.#version;
  }

  get scratch(): Scratch {
    return this.#scratch;
  }

  get isEmpty(): boolean {
    return this.#draft.isEmpty;
  }

  contents(): Contents {
    return this.#draft.contents();
  }

  get(path: string): ProposedChange | undefined {
    return this.#draft.changes.get(path);
  }

  /** The pending changes, apart from `changes`, whose file was only moved until `changes` edit or remove it. */
  sourcesLeftBy(changes: readonly Change[]): ProposedChange[] {
    if (this.isEmpty) return [];
    const sources = new Set(changes.map(({ path }) => movedFrom(this.get(path))));
    for (const change of changes) {
      sources.delete(change.path);
      sources.delete(movedFrom(change));
    }
    return [...sources].flatMap((path) => (path && this.get(path)) || []);
  }

  /** The parts with this digest in any pending file. */
  partsWith(digest: string): readonly Part[] {
    if (this.#parts?.version !== this.#version) {
      const parts = this.#draft.changes.values().flatMap(({ after }) => partsOf(after));
      this.#parts = { version: this.#version, byDigest: Map.groupBy(parts, (part) => part.digest) };
    }
    return this.#parts.byDigest.get(digest) ?? [];
  }

  /** The store's bodies, and those that this workbench has yet to store. */
  get bodies(): Publisher["bodies"] {
    return this.#publisher.bodies;
  }

  /** It takes over `bodies`: the step's new bytes and bases. */
  add(step: Contribution, bodies?: UnsavedBodies): void {
    if (isNothing(step)) return;
    const news = newsIn(this.sightings.withEarlierReads(step), step.actor ?? this.#actor, this.#draft);
    if (bodies && news.changes.length > 0) this.bodies.take(bodies);
    news.changes = withRenames(news, this.#draft, (file, path) => this.#read(file, path));
    if (isNothing(news)) return;
    // A step holds the bases of its own changes, and a plain move had none.
    for (const source of this.sourcesLeftBy(news.changes)) news.changes.push(source);
    const { changes, effects } = news;
    const knownRefusals = this.#draft.refusals.size;
    this.#draft.apply(news);
    this.#publisher.note(news, this.#draft);
    if (this.#published && (changes.length + effects.length > 0 || this.#draft.refusals.size > knownRefusals)) {
      this.#published.isCurrent = false;
    }
    this.#advance(changes);
  }

  /** Keeps what a run did in `/tmp`. */
  addScratch(changes: readonly Change[], sent: Sent): void {
    this.#scratch.apply(changes, sent);
    this.#advance(changes);
  }

  #advance(changes: readonly Change[]): void {
    if (changes.length === 0) return;
    this.#version++;
    if (this.#recent.push(changes.map(({ path }) => path)) > RECENT_VERSIONS) this.#recent.shift();
  }

  /** Writes a large step to the ledger a little at a time, so that `publish` has little left to do. */
  saveAhead(): Promise<void> {
    return this.#publisher.saveAhead(() => this.#draft);
  }

  /** What a copy at `version` lacks. A path with nothing pending any more comes as a change from nothing to nothing. */
  since(version: number): CatchUp {
    const behind = this.#version - version;
    if (version < 0 || behind < 0 || behind > this.#recent.length) {
      const changes = [...this.#draft.changes.values(), ...this.#scratch.changes.values()];
      return { version: this.#version, whole: true, changes };
    }
    const paths = new Set(this.#recent.slice(this.#recent.length - behind).flat());
    const changes = Array.from(
      paths,
      (path) => this.get(path) ?? this.#scratch.changes.get(path) ?? { path, before: null, after: null },
    );
    return { version: this.#version, whole: false, changes };
  }

  /** Forgets all that is pending and all in `/tmp`, and withdraws the plan that is waiting. */
  reset(): void {
    if (this.#othersPlans().length > 0) this.#branch();
    this.#scratch = new Scratch();
    this.#replace();
    this.sightings.forgetAll();
    this.#save();
    // Under the same name, it would take back a withdrawn plan that someone then commits. An agent sees to that itself.
    if (this.sightings.areKept && this.#decided !== undefined) this.#branch();
  }

  /** The plan of all that is pending: the same one if nothing has changed, else a new one that supersedes it. */
  publish(actor = this.#actor): PlanSummary | null {
    if (!this.#published?.isCurrent) this.#actor = actor;
    const save = (): PlanSummary | null => {
      this.#adoptDecisions();
      return this.#save();
    };
    // A decision that came between the two would be brought back by the new plan.
    return this.#published?.isCurrent === false ? this.#ledger.transaction(save) : save();
  }

  /** Adopts what was decided about this workbench's plans, in any process. */
  refresh(): void {
    const isAllPublished = this.#published?.isCurrent;
    if (this.#adoptDecisions()) this.#save(isAllPublished);
  }

  /** Takes back the changes that `rest` lacks, at the actor's own wish: it starts again from those files as they are. */
  rewrite(rest: Contents): void {
    const paths = [...this.#draft.changes.keys()];
    this.#replace(rest);
    for (const path of paths) if (!this.get(path)) this.sightings.note(path, digestOnDisk(this.#workspace, path));
    this.publish();
  }

  /** Puts the result of a merge in the place of all that is pending, and publishes it. */
  takeMerge(contents: Contents, bodies: NewBodies = new Map()): void {
    this.#keep(bodies);
    this.sightings.noteEdits(this.#draft, contents);
    this.#replace(contents);
    this.publish();
  }

  #save(isCarried = false): PlanSummary | null {
    if (this.isEmpty) {
      if (this.#published) this.#ledger.plans.supersede(this.#key);
      this.#published = undefined;
      this.#publisher.withdraw();
      this.sightings.releaseBases();
      this.#base.set(this.#key, undefined);
      return null;
    }
    if (!this.#published?.isCurrent) {
      this.#decided ??= 0;
      const id = this.#publisher.publish(this.#draft, this.#decided, this.#actor, isCarried);
      this.#lastSeq = this.#ledger.plans.lastSeq(this.#key);
      this.#published = { summary: summaryOf(id, this.#draft), isCurrent: true };
    }
    this.#base.set(this.#key, this.#published.summary.id);
    return this.#published.summary;
  }

  #adoptDecisions(): boolean {
    if (this.#decided === undefined) return false;
    const { plans } = this.#ledger;
    const all = plans.decisions(this.#key, this.#decided);
    const forgotten = all.filter(({ plan, status }) => status !== "undone" && !plans.get(plan)).map(({ plan }) => plan);
    // A decision on its own work would have ended the lease.
    const isUntouched = all.length > 0 && this.#base.isKept;
    if (all.length > 0 && !isUntouched && this.#catchUp(all)) return true;
    const others = [...this.#othersPlans(), ...(isUntouched ? forgotten : [])];
    const decisions = all.filter(({ plan }) => !others.includes(plan));
    for (const decision of decisions) {
      this.#adopt(decision);
      this.#decided = decision.seq;
      this.events.add({ plan: decision.plan, status: decision.status });
    }
    if (others.length > 0) this.#branch();
    return decisions.length > 0;
  }

  /** Decisions cannot be worked through without their plans. The plan that waits has been carried past them. */
  #catchUp(decisions: PlanDecision[]): boolean {
    const { plans } = this.#ledger;
    if (!this.#published?.isCurrent) return false;
    const own = this.#published.summary.id;
    const needed = [own, ...decisions.flatMap(({ plan, successor }) => [plan, successor ?? plan])];
    const waiting = plans.pending(this.#key);
    if (waiting?.id === own || needed.every((id) => plans.get(id))) return false;
    const rest = waiting && withLaterReads(plans.contents(waiting), this.contents());
    if (rest) this.sightings.noteEdits(this.#draft, rest);
    this.#replace(rest);
    if (waiting) this.#goOnFrom(waiting);
    for (const { seq, plan, status } of decisions) {
      this.#decided = Math.max(seq, waiting?.decided ?? 0);
      this.events.add({ plan, status });
    }
    return true;
  }

  /** A plan may be resumed twice, or while its workbench lives. These are the plans of the one that went on first. */
  #othersPlans(): string[] {
    return this.#decided === undefined ? [] : this.#ledger.plans.fromNewWork(this.#key, this.#lastSeq);
  }

  #branch(): void {
    this.#key = randomUUID();
    this.#publisher.branch(this.#key);
    this.#base.set(this.#key, this.#published?.summary.id);
    this.#published = undefined;
    this.#decided = undefined;
  }

  #adopt(decision: PlanDecision): void {
    const { plan, status, successor } = decision;
    if (status === "undone") {
      const record = this.sightings.areKept ? this.#ledger.plans.get(plan) : undefined;
      this.sightings.noteUndo(plan, record ? this.#ledger.plans.contents(record).changes : []);
      return;
    }
    const isCurrent = this.#published?.isCurrent === true && this.#published.summary.id === plan;
    const pending = this.contents();
    const bodies: NewBodies = new Map();
    const rest = afterDecision(pending, decision, isCurrent, {
      plans: this.#ledger.plans,
      isStored: (digest) => this.bodies.has(digest),
      read: (file, path) => this.#read(file, path),
      bodies,
    });
    if (rest === pending) return;
    this.#keep(bodies);
    if (rest && status === "rebased") this.sightings.noteEdits(this.#draft, rest);
    this.#replace(rest, status === "committed" ? plan : undefined);
    if (isCurrent && successor) this.#published = { summary: summaryOf(successor, this.#draft), isCurrent };
  }

  #read(...[file, path]: Parameters<ReadBytes>): Uint8Array | undefined {
    return bytesOf({ workspace: this.#workspace, ledger: { bodies: this.bodies } }, file, path);
  }

  #keep(bodies: NewBodies): void {
    for (const [digest, bytes] of bodies) this.bodies.add(digest, bytes);
  }

  #replace(contents?: Contents, commit?: string): void {
    const rest = new Draft(contents && [contents]);
    this.sightings.noteReplacement(this.#draft, rest, commit);
    this.#draft = rest;
    this.#version++;
    this.#recent = [];
    this.#publisher.startOver();
    if (this.#published) this.#published.isCurrent = false;
  }
}

function movedFrom(change: Change | undefined): string | undefined {
  return change?.after && "from" in change.after ? change.after.from : undefined;
}

/** Most callers want only the id, and working out the operations takes as long as the plan is. */
function summaryOf(id: string, draft: Draft): PlanSummary {
  let source: ReturnType<Draft["snapshot"]> | OperationSummary[] = draft.snapshot();
  const summary = {
    id,
    get operations(): OperationSummary[] {
      if (typeof source === "function") source = operationsOf(source()).map(summarize);
      return source;
    },
  };
  return Object.defineProperty(summary, Symbol.for("nodejs.util.inspect.custom"), { value: () => ({ ...summary }) });
}
