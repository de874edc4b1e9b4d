import { crash } from "../kernel.ts";
import { loaded } from "./process/stdio.ts";
import { checkFunction } from "./shared/checks.ts";
import type { Fn } from "./shared/types.ts";

type ChannelName = string | symbol;
type Subscriber = (message: unknown, name: ChannelName) => void;
type Store = import("node:async_hooks").AsyncLocalStorage<unknown>;
type Phase = (typeof PHASES)[number];
type TraceContext = { result?: unknown; error?: unknown };

const PHASES = ["start", "end", "asyncStart", "asyncEnd", "error"] as const;
const channels = new Map<ChannelName, Channel>();
// The console publishes what it prints.
loaded.channels = channels;

class Channel {
  readonly name: ChannelName;
  #subscribers: Subscriber[] = [];
  readonly #stores = new Map<Store, (message: unknown) => unknown>();

  constructor(name: ChannelName) {
    this.name = name;
  }

  get hasSubscribers(): boolean {
    return this.#subscribers.length + this.#stores.size > 0;
  }

  subscribe(subscriber: Subscriber): void {
    checkFunction(subscriber, "subscription");
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  unsubscribe(subscriber: Subscriber): boolean {
    const at = this.#subscribers.indexOf(subscriber);
    this.#subscribers = this.#subscribers.filter((_, index) => index !== at);
    return at !== -1;
  }

  publish(message: unknown): void {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        Promise.resolve(error).then(crash);
      }
    }
  }

  runStores(message: unknown, fn: Fn, receiver?: unknown, ...args: unknown[]): unknown {
    const within = ([store, ...inner]: Store[]): unknown => {
      if (store) return store.run(this.#stores.get(store)?.(message), within, inner);
      this.publish(message);
      return fn.apply(receiver, args);
    };
    return within([...this.#stores.keys()]);
  }

  bindStore(store: Store, transform = (message: unknown): unknown => message): void {
    this.#stores.set(store, transform);
  }

  unbindStore(store: Store): boolean {
    return this.#stores.delete(store);
  }
}

function channel(name: ChannelName): Channel {
  if (!channels.has(name)) channels.set(name, new Channel(name));
  return channels.get(name) as Channel;
}

function tracingChannel(name: string | Record<Phase, Channel>): object {
  const of = (phase: Phase): Channel => (typeof name === "string" ? channel(`tracing:${name}:${phase}`) : name[phase]);
  const fail = (context: TraceContext, error: unknown): void => of("error").publish(Object.assign(context, { error }));
  const isHeard = (): boolean => PHASES.some((phase) => of(phase).hasSubscribers);
  const traced = (context: TraceContext, work: () => unknown): unknown =>
    of("start").runStores(context, () => {
      try {
        return work();
      } catch (error) {
        fail(context, error);
        throw error;
      } finally {
        of("end").publish(context);
      }
    });
  const settled = (context: TraceContext): void => {
    of("asyncStart").publish(context);
    of("asyncEnd").publish(context);
  };
  return {
    ...Object.fromEntries(PHASES.map((phase) => [phase, of(phase)])),
    get hasSubscribers(): boolean {
      return isHeard();
    },
    subscribe(handlers: Partial<Record<Phase, Subscriber>>): void {
      for (const phase of PHASES) if (handlers[phase]) of(phase).subscribe(handlers[phase]);
    },
    unsubscribe: (handlers: Partial<Record<Phase, Subscriber>>): boolean =>
      PHASES.map((phase) => !handlers[phase] || of(phase).unsubscribe(handlers[phase])).every(Boolean),
    traceSync(fn: Fn, context: TraceContext = {}, receiver?: unknown, ...args: unknown[]): unknown {
      if (!isHeard()) return fn.apply(receiver, args);
      return traced(context, () => Object.assign(context, { result: fn.apply(receiver, args) }).result);
    },
    tracePromise(fn: Fn, context: TraceContext = {}, receiver?: unknown, ...args: unknown[]): unknown {
      if (!isHeard()) return fn.apply(receiver, args);
      const fulfilled = (result: unknown): unknown => {
        settled(Object.assign(context, { result }));
        return result;
      };
      const rejected = (error: unknown): never => {
        fail(context, error);
        settled(context);
        throw error;
      };
      return traced(context, () => Promise.resolve(fn.apply(receiver, args)).then(fulfilled, rejected));
    },
    traceCallback(fn: Fn, position = -1, context: TraceContext = {}, receiver?: unknown, ...args: unknown[]): unknown {
      if (!isHeard()) return fn.apply(receiver, args);
      const callback = args.at(position) as Fn;
      checkFunction(callback, "callback");
      function observed(this: unknown, ...results: unknown[]): unknown {
        if (results[0]) fail(context, results[0]);
        else context.result = results[1];
        return of("asyncStart").runStores(context, () => {
          try {
            return callback.apply(this, results);
          } finally {
            of("asyncEnd").publish(context);
          }
        });
      }
      return traced(context, () => fn.apply(receiver, args.with(position, observed)));
    },
  };
}

export default {
  Channel,
  channel,
  tracingChannel,
  hasSubscribers: (name: ChannelName): boolean => channel(name).hasSubscribers,
  subscribe: (name: ChannelName, subscriber: Subscriber): void => channel(name).subscribe(subscriber),
  unsubscribe: (name: ChannelName, subscriber: Subscriber): boolean => channel(name).unsubscribe(subscriber),
};
