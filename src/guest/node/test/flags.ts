/** The flags of `node` that take their value from the next argument. */
const WITH_VALUE =
  /^(-r|-C|--(require|import|conditions|env-file(-if-exists)?|disable-warning|(experimental-)?test-(reporter(-destination)?|(name|skip)-pattern|timeout|concurrency|isolation|shard)))$/;

/** A command line of `node`, as the test runner reads it. */
export class Flags {
  readonly given: [name: string, value?: string][] = [];
  readonly operands: string[] = [];

  constructor(argv: readonly string[]) {
    for (let at = 0; at < argv.length; at++) {
      const argument = argv[at] as string;
      const [name = "", value] = argument.split(/=(.*)/s);
      if (!argument.startsWith("-")) this.operands.push(argument);
      else if (name !== "--") this.given.push([name, value ?? (WITH_VALUE.test(name) ? argv[++at] : undefined)]);
    }
  }

  all(name: string): string[] {
    return this.given.filter(([given]) => given === name).map(([, value]) => value ?? "");
  }

  has(name: string): boolean {
    return this.all(name).length > 0;
  }

  patterns(name: string): RegExp[] {
    return this.all(name).map((text) => {
      const [, source = text, flags] = /^\/(.*)\/([a-z]*)$/.exec(text) ?? [];
      return new RegExp(source, flags);
    });
  }
}
