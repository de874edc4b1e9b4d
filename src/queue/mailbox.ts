import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { Redis } from "ioredis";
import type { Address } from "./address.ts";
import type { Folder } from "./folder.ts";
import { PREFIX } from "./messages.ts";

/** How long Redis keeps the mail and the presence of an owner that has vanished. */
const EXPIRY_MS = 30_000;
/** How long the set of workers outlasts the last announcement. */
const WORKERS_EXPIRY_MS = 3000;
const POLL_MS = 5000;
const BATCH = 256;
const RECONNECT_MS = 250;

/**
 * A stream in Redis that one host or worker reads. A message is deleted only after it has been read: pub/sub, or a
 * list's pop, would lose what is on its way when a connection breaks.
 */
export class Mailbox<Outgoing> {
  readonly id = randomUUID();
  /** For commands that do not block. BullMQ shares it. */
  readonly redis: Redis;
  /** Why the last try to connect failed. */
  #trouble = "it does not answer";
  readonly #shownAddress: string;
  readonly #reader: Redis;
  readonly #prefix: string;
  #closed = false;

  constructor(address: Address, receive: (untrustedMessage: unknown) => void, onFault: (error: unknown) => void) {
    this.#shownAddress = address.shown;
    this.#prefix = `${PREFIX}:${address.name}`;
    this.redis = this.#connect(address);
    this.#reader = this.#connect(address);
    void this.#read(receive, onFault);
  }

  get connected(): boolean {
    return this.redis.status === "ready";
  }

  get whyUnreachable(): string {
    return `Redis at ${this.#shownAddress} cannot be reached: ${this.#trouble}.`;
  }

  /** Why the server cannot hold a queue, if it cannot. Any user may ask HELLO. */
  async whyUnfit(): Promise<string | undefined> {
    const facts = Object.values(Object(await this.redis.hello().catch(() => [])));
    if (!facts.includes("cluster")) return undefined;
    return `Redis at ${this.#shownAddress} is in cluster mode, which a queue cannot use. Use a server with cluster mode off.`;
  }

  /**
   * Says that a worker takes runs, which it must repeat. BullMQ would find workers by CLIENT LIST, which is for
   * administrators only and lists the clients of every database.
   */
  async announceWorker(): Promise<void> {
    await Promise.all([
      this.redis.sadd(this.#workersKey, this.id),
      this.redis.pexpire(this.#workersKey, WORKERS_EXPIRY_MS),
    ]);
  }

  async withdrawWorker(): Promise<void> {
    await this.redis.srem(this.#workersKey, this.id);
  }

  async hasWorkers(): Promise<boolean> {
    return (await this.redis.exists(this.#workersKey)) === 1;
  }

  /**
   * Says that the workers serve `folder`, unless they serve another, and gives the one that they do. The claim lapses
   * unless a worker repeats it.
   */
  async claimFolder(folder: Folder, overrides = false): Promise<Folder> {
    const key = this.#key("present", "folder");
    const claim = JSON.stringify(folder);
    const [, , held] = await Promise.all([
      overrides ? this.redis.set(key, claim) : this.redis.set(key, claim, "NX"),
      this.redis.pexpire(key, WORKERS_EXPIRY_MS),
      this.redis.get(key),
    ]);
    return JSON.parse(held ?? claim);
  }

  /** Messages arrive in the order that they were posted. After a reconnection, the last few may arrive again. */
  async post(to: string, message: Outgoing): Promise<void> {
    const key = this.#key("mail", to);
    const results = await this.redis
      .pipeline()
      .xadd(key, "*", "message", serialize(message))
      .pexpire(key, EXPIRY_MS)
      .exec();
    const error = results?.[0]?.[0];
    if (error) throw error;
  }

  async isPresent(owner: string): Promise<boolean> {
    return (await this.redis.exists(this.#key("present", owner))) === 1;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#reader.disconnect();
    // Best effort: both keys expire by themselves.
    const removal = this.connected && this.redis.del(this.#key("mail", this.id), this.#key("present", this.id));
    await promptly(removal);
    this.redis.disconnect();
  }

  get #workersKey(): string {
    return this.#key("present", "workers");
  }

  #key(kind: "mail" | "present", owner: string): string {
    return `${this.#prefix}:${kind}:${owner}`;
  }

  #connect({ url, servername }: Address): Redis {
    const redis = new Redis(url, {
      maxRetriesPerRequest: null,
      retryStrategy: () => RECONNECT_MS,
      disconnectTimeout: 0,
      ...(servername && { tls: { servername } }),
    });
    // An idle runtime does not keep its process alive.
    redis.on("connect", () => redis.stream.unref());
    redis.on("error", (error: NodeJS.ErrnoException & { command?: { name: string } }) => {
      this.#trouble = error.message || `${error.code}`;
      // ioredis would go on in database 0, among the hosts and workers of another queue.
      if (error.command?.name === "select") redis.disconnect(true);
    });
    return redis;
  }

  async #read(receive: (untrustedMessage: unknown) => void, onFault: (error: unknown) => void): Promise<void> {
    const key = this.#key("mail", this.id);
    let read: Buffer[] = [];
    while (!this.#closed) {
      try {
        const [, , streams] = await Promise.all([
          this.#reader.set(this.#key("present", this.id), "", "PX", EXPIRY_MS),
          read.length > 0 && this.#reader.xdel(key, ...read),
          this.#reader.xreadBuffer("COUNT", BATCH, "BLOCK", POLL_MS, "STREAMS", key, "0"),
        ]);
        const entries = streams?.[0]?.[1] ?? [];
        read = entries.map(([id]) => id);
        for (const [, [, bytes]] of entries) {
          try {
            receive(deserialize(bytes as Buffer));
          } catch (error) {
            onFault(error);
          }
        }
      } catch (error) {
        if (this.#closed) return;
        onFault(error);
        await setTimeout(RECONNECT_MS, undefined, { ref: false });
      }
    }
  }
}

/** Waits for clean-up that may never finish, because Redis has gone. */
export async function promptly(work: unknown): Promise<void> {
  const giveUp = new AbortController();
  await Promise.race([Promise.allSettled([work]), Promise.allSettled([setTimeout(1000, undefined, giveUp)])]);
  giveUp.abort();
}
