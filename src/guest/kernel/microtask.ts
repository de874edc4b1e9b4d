import { crash } from "../kernel.ts";
import { checkFunction } from "../node/shared/checks.ts";

const resolved = Promise.resolve();

export function queueMicrotask(callback: () => void): void {
  checkFunction(callback, "callback");
  resolved.then(() => {
    try {
      callback();
    } catch (error) {
      crash(error);
    }
  });
}
