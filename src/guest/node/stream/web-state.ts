/** What `finished` and `addAbortSignal` ask of a web stream, answered from web-streams-polyfill's own fields. */

type Controller = "_readableStreamController" | "_writableStreamController";
type Internals = { _state: string; _storedError: unknown } & Record<Controller, { error(reason: unknown): void }>;

const CLOSED = Symbol.for("nodejs.webstream.isClosedPromise");
const FAIL = Symbol.for("nodejs.webstream.controllerErrorFunction");

/** A reader or a writer would tell of the end too, but would lock the stream. */
function endOf(stream: Internals): Promise<void> {
  return new Promise((resolve, reject) => {
    let state = stream._state;
    const set = (next: string): void => {
      state = next;
      if (state === "closed") resolve();
      // The error may be stored just after the state.
      if (state === "errored") Promise.resolve().then(() => reject(stream._storedError));
    };
    Object.defineProperty(stream, "_state", { get: () => state, set });
    set(state);
  });
}

export function fitToNode(Kind: { prototype: object }, controller: Controller): void {
  Object.defineProperties(Kind.prototype, {
    [CLOSED]: {
      get(this: Internals): { promise: Promise<void> } {
        const value = { promise: endOf(this) };
        Object.defineProperty(this, CLOSED, { value });
        return value;
      },
    },
    [FAIL]: {
      value(this: Internals, reason: unknown): void {
        this[controller].error(reason);
      },
    },
  });
}
