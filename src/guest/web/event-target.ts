import { crash, host } from "../kernel.ts";
import { errors } from "../node/shared/checks.ts";
import { describeClasses } from "../node/shared/show.ts";

type EventHandler = ((event: Event) => unknown) | { handleEvent(event: Event): unknown };
type ListenerOptions = boolean | { once?: boolean; capture?: boolean; signal?: AbortSignal };

interface AddedListener {
  listener: EventHandler;
  capture: boolean;
  once: boolean;
}

interface EventInit {
  bubbles?: boolean;
  cancelable?: boolean;
  composed?: boolean;
  detail?: unknown;
}

/** What dispatching changes in an event. */
const flights = new WeakMap<Event, { target: EventTarget; current: boolean; stopped?: boolean }>();
const registries = new WeakMap<object, Map<string, AddedListener[]>>();

export class Event {
  readonly #type: string;
  readonly #init: EventInit;
  readonly #timeStamp = host("run", "now");
  #prevented = false;
  #cancelBubble = false;

  constructor(type: string, init: EventInit = {}) {
    if (type === undefined) throw errors().missing("type");
    this.#type = `${type}`;
    this.#init = { ...init };
  }

  get type(): string {
    return this.#type;
  }
  get timeStamp(): number {
    return this.#timeStamp;
  }
  get bubbles(): boolean {
    return !!this.#init.bubbles;
  }
  get cancelable(): boolean {
    return !!this.#init.cancelable;
  }
  get composed(): boolean {
    return !!this.#init.composed;
  }
  get defaultPrevented(): boolean {
    return this.#prevented;
  }
  get cancelBubble(): boolean {
    return this.#cancelBubble;
  }
  get isTrusted(): boolean {
    return false;
  }
  get target(): EventTarget | null {
    return flights.get(this)?.target ?? null;
  }
  get currentTarget(): EventTarget | null {
    return flights.get(this)?.current ? this.target : null;
  }
  get eventPhase(): number {
    return this.currentTarget ? 2 : 0;
  }

  composedPath(): EventTarget[] {
    return this.currentTarget ? [this.currentTarget] : [];
  }

  preventDefault(): void {
    this.#prevented = this.cancelable;
  }

  stopPropagation(): void {
    this.#cancelBubble = true;
  }

  stopImmediatePropagation(): void {
    this.stopPropagation();
    Object.assign(flights.get(this) ?? {}, { stopped: true });
  }
}

export class CustomEvent extends Event {
  readonly #detail: unknown;

  constructor(type: string, init: EventInit = {}) {
    super(type, init);
    this.#detail = init.detail ?? null;
  }

  get detail(): unknown {
    return this.#detail;
  }
}

function registered(target: object, type: string): AddedListener[] {
  return registries.get(target)?.get(`${type}`) ?? [];
}

/** The lists are never changed in place, so a dispatch can walk one while listeners come and go. */
function register(target: object, type: string, list: AddedListener[]): void {
  registries.set(target, (registries.get(target) ?? new Map()).set(`${type}`, list));
}

function captures(options: ListenerOptions | undefined): boolean {
  return typeof options === "object" ? !!options?.capture : !!options;
}

export function listenersOf(target: object, type: string): EventHandler[] {
  return registered(target, type).map(({ listener }) => listener);
}

export class EventTarget {
  addEventListener(type: string, listener: EventHandler | null, options?: ListenerOptions): void {
    if (listener && Object(listener) !== listener) {
      throw errors().wrongType("listener", "an instance of EventListener", listener);
    }
    const { once = false, signal } = (typeof options === "object" && options) || {};
    const capture = captures(options);
    const list = registered(this, type);
    if (!listener || signal?.aborted || list.some((r) => r.listener === listener && r.capture === capture)) return;
    register(this, type, [...list, { listener, capture, once }]);
    signal?.addEventListener("abort", () => this.removeEventListener(type, listener, capture));
  }

  removeEventListener(type: string, listener: EventHandler | null, options?: ListenerOptions): void {
    const kept = registered(this, type).filter((r) => r.listener !== listener || r.capture !== captures(options));
    register(this, type, kept);
  }

  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) throw errors().wrongType("event", "an instance of Event", event);
    const flight = { target: this, current: true, stopped: false };
    flights.set(event, flight);
    for (const registration of registered(this, event.type)) {
      const { listener, capture, once } = registration;
      if (flight.stopped || !registered(this, event.type).includes(registration)) continue;
      if (once) this.removeEventListener(event.type, listener, capture);
      try {
        const result = typeof listener === "function" ? listener.call(this, event) : listener.handleEvent(event);
        // As in Node, it is an uncaught error, which no listener for unhandled rejections gets.
        if (result instanceof Promise) result.then(undefined, crash);
      } catch (error) {
        // A listener's error is never the dispatcher's.
        Promise.resolve(error).then(crash);
      }
    }
    flight.current = false;
    return !event.defaultPrevented;
  }
}

describeClasses({ Event }, "type", "defaultPrevented", "cancelable", "timeStamp");
describeClasses({ CustomEvent, EventTarget });
