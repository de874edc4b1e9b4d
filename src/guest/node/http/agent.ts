import { EventEmitter } from "node:events";
import { callable } from "../shared/callable.ts";
import { keepNames } from "../shared/show.ts";

export const PORTS: Record<string, number> = { "http:": 80, "https:": 443 };

/** An agent holds settings only: the host makes every connection. */
export function agentClass(
  protocol: string,
  Base: typeof EventEmitter = EventEmitter,
): new (
  options?: object,
) => EventEmitter {
  class Agent extends Base {
    sockets = {};
    freeSockets = {};
    requests = {};

    constructor(options?: { keepAlive?: boolean; maxSockets?: number }) {
      super();
      const { keepAlive = false, maxSockets = Number.POSITIVE_INFINITY } = options ?? {};
      Object.assign(this, { options: { ...options }, protocol, defaultPort: PORTS[protocol], keepAlive, maxSockets });
    }

    destroy(): void {}
  }
  keepNames({ Agent });
  return callable(Agent);
}
