import { errors } from "../shared/checks.ts";

type Event = "exit" | "beforeExit";
type Callback = (target: object, event: Event) => void;

/** `process.finalization`: callbacks at the end of the process, for objects that have not been collected by then. */
export function finalizationOf(process: NodeJS.EventEmitter): object {
  const registered = {
    exit: new Set<[WeakRef<object>, Callback]>(),
    beforeExit: new Set<[WeakRef<object>, Callback]>(),
  };
  const listenerFor = (event: Event) => (): void => {
    for (const [reference, callback] of registered[event]) {
      const target = reference.deref();
      if (target) callback(target, event);
    }
    registered[event].clear();
  };
  const listeners = { exit: listenerFor("exit"), beforeExit: listenerFor("beforeExit") };

  const registrar = (event: Event) => (target: object, callback: Callback) => {
    if (Object(target) !== target) throw errors().wrongType("obj", "of type object", target);
    if (!process.listeners(event).includes(listeners[event])) process.on(event, listeners[event]);
    registered[event].add([new WeakRef(target), callback]);
  };
  return {
    register: registrar("exit"),
    registerBeforeExit: registrar("beforeExit"),
    unregister(target: object): void {
      for (const entries of Object.values(registered)) {
        for (const entry of entries) if (entry[0].deref() === target) entries.delete(entry);
      }
    },
  };
}
