import { errors } from "./shared/checks.ts";

const refuse = (name: string): never => {
  throw errors().unavailable(`tty.${name}`, "There is no terminal. Use process.stdin and process.stdout.");
};

class ReadStream {
  constructor() {
    refuse("ReadStream");
  }
}

class WriteStream {
  constructor() {
    refuse("WriteStream");
  }

  /** Packages call these two on the prototype, to choose their colours. */
  hasColors(): boolean {
    return false;
  }

  getColorDepth(): number {
    return 1;
  }
}

export default { isatty: (): boolean => false, ReadStream, WriteStream };
