/** What is thrown to leave commands early. None is an `Error`, since none needs a stack. */

/** Ends the shell. */
export class Exit {
  readonly status: number;

  constructor(status: number) {
    this.status = status;
  }
}

/** Ends a function or a sourced file. */
export class Return {
  readonly status: number;

  constructor(status: number) {
    this.status = status;
  }
}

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
