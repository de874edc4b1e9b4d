import { refusing } from "./shared/refusing.ts";

const INSTEAD = "There is no terminal. Use process.stdin and process.stdout.";

const WriteStream = refusing("tty.WriteStream", INSTEAD);
// Packages call these two on the prototype, to choose their colours.
Object.assign(WriteStream.prototype, { hasColors: (): boolean => false, getColorDepth: (): number => 1 });

export default { isatty: (): boolean => false, ReadStream: refusing("tty.ReadStream", INSTEAD), WriteStream };
