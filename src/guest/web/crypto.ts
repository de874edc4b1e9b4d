import { load } from "../kernel.ts";
import { describeClasses } from "../node/shared/show.ts";
import { getRandomValues, uuid } from "./random.ts";

export class Crypto {
  get subtle(): object {
    return load("web/subtle-crypto").subtle;
  }

  getRandomValues(target: unknown): ArrayBufferView {
    return getRandomValues(target);
  }

  randomUUID(): string {
    return uuid(4);
  }
}

describeClasses({ Crypto });

export const crypto = new Crypto();
