import { randomUUID } from "node:crypto";
import type { Gate } from "../gate/types.ts";
import { type Contents, Draft, type ProposedChange } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/index.ts";
import { type Change, type Part, partsOf } from "../protocol/changes.ts";
import type { CatchUp } from "../protocol/job.ts";
import type { Workspace } from "../workspace/types.ts";
import { bytesOf, digestOnDisk } from "./bytes.ts";
import { Events } from "./events.ts";
import { Lineage, type PlanSummary } from "./lineage.ts";
import type { NewBodies } from "./merge/files.ts";
import { withRenames } from "./renames.ts";
import { Scratch, type Sent } from "./scratch.ts";
import { Sightings } from "./sightings.ts";
import { type Contribution, isNothing, newsIn } from "./step.ts";
import type { ReadBytes } from "./texts.ts";
import type { UnsavedBodies } from "./unsaved-bodies.ts";

export type { PlanSummary };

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
  readonly #workspace: Workspace;
  readonly #ledger: Ledger;
  readonly #lineage: Lineage;
  #draft = new Draft();
  #version = 0;
  #scratch = new Scratch();
  /** The paths that each of the last versions changed, oldest first. */
  #recent: string[][] = [];
  /** The parts of its files at one version, by digest. */
  #parts: { version: number; byDigest: Map<string, Part[]> } | undefined;

  constructor({ workspace, ledger, gate }: Surroundings, options: { actor: string; title?: string; key?: string }) {
    const { actor, title = "", key = this.id } = options;
    this.#workspace = workspace;
    this.#ledger = ledger;
    this.sightings = new Sightings(ledger);
    this.#lineage = new Lineage(
      { ledger, gate },
      { actor, title, key },
      {
        sightings: this.sightings,
        events: this.events,
        draft: () => this.#draft,
        read: (file, path) => this.#read(file, path),
        replace: (contents, commit) => this.#replace(contents, commit),
      },
    );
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
    if (branches) workbench.#lineage.branchFrom(record);
    else workbench.#lineage.goOnFrom(record);
    return workbench;
  }

  /** For one that will run again: the ledger then keeps the plan that has its bytes. */
  makeLasting(): void {
    this.sightings.areKept = true;
    this.#lineage.keepBase();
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
  get bodies(): UnsavedBodies {
    return this.#lineage.bodies;
  }

  /** It takes over `bodies`: the step's new bytes and bases. */
  add(step: Contribution, bodies?: UnsavedBodies): void {
    if (isNothing(step)) return;
    const news = newsIn(this.sightings.withEarlierReads(step), step.actor ?? this.#lineage.actor, this.#draft);
    if (bodies && news.changes.length > 0) this.bodies.take(bodies);
    news.changes = withRenames(news, this.#draft, (file, path) => this.#read(file, path));
    if (isNothing(news)) return;
    // A step holds the bases of its own changes, and a plain move had none.
    for (const source of this.sourcesLeftBy(news.changes)) news.changes.push(source);
    const { changes, effects } = news;
    const knownRefusals = this.#draft.refusals.size;
    this.#draft.apply(news);
    this.#lineage.noteStep(news, changes.length + effects.length > 0 || this.#draft.refusals.size > knownRefusals);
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
    return this.#lineage.saveAhead();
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
    this.#scratch = new Scratch();
    this.#lineage.reset();
    this.sightings.forgetAll();
  }

  /** The plan of all that is pending: the same one if nothing has changed, else a new one that supersedes it. */
  publish(actor?: string): PlanSummary | null {
    return this.#lineage.publish(actor);
  }

  /** Adopts what was decided about this workbench's plans, in any process. */
  refresh(): void {
    this.#lineage.refresh();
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
    this.bodies.addAll(bodies);
    this.sightings.noteEdits(this.#draft, contents);
    this.#replace(contents);
    this.publish();
  }

  #read(...[file, path]: Parameters<ReadBytes>): Uint8Array | undefined {
    return bytesOf({ workspace: this.#workspace, ledger: { bodies: this.bodies } }, file, path);
  }

  #replace(contents?: Contents, commit?: string): void {
    const rest = new Draft(contents && [contents]);
    this.sightings.noteReplacement(this.#draft, rest, commit);
    this.#scratch.followOrigins(rest.changes, () => {
      const record = commit === undefined ? undefined : this.#ledger.plans.get(commit);
      return record ? this.#ledger.plans.contents(record).changes : [];
    });
    this.#draft = rest;
    this.#version++;
    this.#recent = [];
    this.#lineage.noteReplacement();
  }
}

function movedFrom(change: Change | undefined): string | undefined {
  return change?.after && "from" in change.after ? change.after.from : undefined;
}
