import { defer } from "../kernel/loop.ts";
import { describeClasses } from "../node/shared/show.ts";
import { structuredClone } from "./clone.ts";
import { Event, EventTarget, listenersOf } from "./event-target.ts";

/** Both ends of a channel are in the one thread, so an open port never keeps a run waiting. */

type MessageHandler = (data: unknown) => void;

const partners = new WeakMap<MessagePort, MessagePort>();

export class MessageEvent extends Event {
  readonly data: unknown;
  readonly origin: string;
  readonly lastEventId: string;

  constructor(
    type: string,
    init: { data?: unknown; origin?: string; lastEventId?: string; cancelable?: boolean } = {},
  ) {
    super(type, init);
    this.data = "data" in init ? init.data : null;
    this.origin = init.origin ?? "";
    this.lastEventId = init.lastEventId ?? "";
  }
}

export class MessagePort extends EventTarget {
  /** A message waits here until something listens for it. */
  readonly #inbox: unknown[] = [];
  readonly #wrappers = new WeakMap<MessageHandler, (event: Event) => void>();
  #onmessage: MessageHandler | null = null;

  get onmessage(): MessageHandler | null {
    return this.#onmessage;
  }

  set onmessage(listener: MessageHandler | null) {
    this.removeEventListener("message", this.#onmessage);
    this.#onmessage = listener;
    this.addEventListener("message", listener);
  }

  override addEventListener(...args: Parameters<EventTarget["addEventListener"]>): void {
    super.addEventListener(...args);
    this.start();
  }

  on(type: string, listener: MessageHandler): this {
    this.addEventListener(type, this.#wrapped(listener));
    return this;
  }

  once(type: string, listener: MessageHandler): this {
    this.addEventListener(type, this.#wrapped(listener), { once: true });
    return this;
  }

  off(type: string, listener: MessageHandler): this {
    this.removeEventListener(type, this.#wrapped(listener));
    return this;
  }

  removeListener(type: string, listener: MessageHandler): this {
    return this.off(type, listener);
  }

  postMessage(value: unknown, transfer?: ArrayBuffer[] | { transfer?: ArrayBuffer[] }): void {
    const copy = structuredClone(value, Array.isArray(transfer) ? { transfer } : transfer);
    const partner = partners.get(this);
    if (!partner) return;
    partner.#inbox.push(copy);
    partner.#deliverOne();
  }

  start(): void {
    for (const _ of this.#inbox) this.#deliverOne();
  }

  /** Each message has a task of its own, so its microtasks run before the next arrives. */
  #deliverOne(): void {
    defer(() => {
      if (this.#inbox.length === 0 || listenersOf(this, "message").length === 0) return;
      this.dispatchEvent(new MessageEvent("message", { data: this.#inbox.shift() }));
    });
  }

  close(): void {
    const partner = partners.get(this);
    for (const port of partner ? [this, partner] : []) {
      partners.delete(port);
      defer(() => port.dispatchEvent(new Event("close")));
    }
  }

  ref(): void {}
  unref(): void {}

  /** A listener in the style of an emitter takes the message itself. */
  #wrapped(listener: MessageHandler): (event: Event) => void {
    const wrapper = this.#wrappers.get(listener) ?? ((event) => listener.call(this, (event as MessageEvent).data));
    this.#wrappers.set(listener, wrapper);
    return wrapper;
  }
}

export class MessageChannel {
  readonly port1 = new MessagePort();
  readonly port2 = new MessagePort();

  constructor() {
    partners.set(this.port1, this.port2).set(this.port2, this.port1);
  }
}

describeClasses({ MessageEvent, MessagePort, MessageChannel });
