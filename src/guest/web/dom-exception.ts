import { describeClasses } from "../node/shared/show.ts";

/** The names that have a legacy code, which is their place in this list. A dash is a code that has no name. */
const NAMES =
  `- IndexSize - HierarchyRequest WrongDocument InvalidCharacter - NoModificationAllowed NotFound NotSupported
InUseAttribute InvalidState Syntax InvalidModification Namespace InvalidAccess - TypeMismatch Security Network Abort
URLMismatch QuotaExceeded Timeout InvalidNodeType DataClone`
    .split(/\s/)
    .map((name) => `${name}Error`);

export class DOMException extends Error {
  readonly #name: string;
  readonly #message: string;

  constructor(message: unknown = "", options: string | { name?: string; cause?: unknown } = "Error") {
    super(undefined, typeof options === "object" ? options : undefined);
    this.#name = `${typeof options === "object" ? (options.name ?? "Error") : options}`;
    this.#message = `${message}`;
    // The stack was taken before there was a name or a message to head it.
    this.stack = this.stack?.replace(/.*/, () => `${this}`);
  }

  override get name(): string {
    return #name in this ? this.#name : "Error";
  }

  override get message(): string {
    return #message in this ? this.#message : "";
  }

  get code(): number {
    return Math.max(NAMES.indexOf(this.name), 0);
  }
}
describeClasses({ DOMException });
