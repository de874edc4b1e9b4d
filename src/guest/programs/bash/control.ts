/** What is thrown to leave commands early. None is an `Error`, since none needs a stack. */

import { Exit } from "../system.ts";

/** Ends a function or a sourced file. Outside one, it ends the shell as any `Exit` does. */
export class Return extends Exit {}

/** `break` or `continue`, with the loops that it has yet to leave. */
export class LoopJump {
  readonly continues: boolean;
  levels: number;

  constructor(continues: boolean, levels: number) {
    this.continues = continues;
    this.levels = levels;
  }
}

/** A bad expansion or assignment. Bash drops the rest of the line, and after a fatal one it exits. */
export class ShellError {
  readonly message: string;
  readonly isFatal: boolean;

  constructor(message: string, isFatal = false) {
    this.message = message;
    this.isFatal = isFatal;
  }
}
