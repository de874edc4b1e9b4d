/** The names in `safeworld:host`. A server's tool is called `server.tool`, and no other function has a dot. */

/** The tag for a text that holds an effect's result. A host function of this name takes its place. */
export const LATER = "later";

const RESERVED =
  /^(?:arguments|await|break|case|catch|class|const|continue|debugger|default|delete|do|else|enum|eval|export|extends|false|finally|for|function|if|implements|import|in|instanceof|interface|let|new|null|package|private|protected|public|return|static|super|switch|this|throw|true|try|typeof|var|void|while|with|yield)$/;

/** `get-sum` as a script can write it: `get_sum`. */
export function identifierFor(name: string): string {
  const identifier = name.replace(/[^\w$]/g, "_");
  return /^\d/.test(identifier) || RESERVED.test(identifier) ? `_${identifier}` : identifier;
}

/** Adds each entry again under its identifier, unless that could mean another entry as well. */
export function withIdentifiers<Value>(entries: [string, Value][]): [string, Value][] {
  const groups = Array.from(Map.groupBy(entries, ([name]) => identifierFor(name)));
  const aliases = groups.flatMap(([identifier, [only, ...others]]): [string, Value][] =>
    only && others.length === 0 && only[0] !== identifier ? [[identifier, only[1]]] : [],
  );
  return [...entries, ...aliases];
}
