import type { ParsedScript, Redirect, Script } from "unbash";
import { type Bytes, pipe, Stream } from "../../system.ts";
import type { Shell } from "../shell.ts";

/** Bash's first descriptor for a process substitution. It counts down. */
const FIRST_DESCRIPTOR = 63;

/** `$(< file)` is the file's content. */
function onlyInput({ commands }: Script): Redirect | undefined {
  const command = commands.length === 1 ? commands[0]?.command : undefined;
  if (command?.type !== "Command" || command.name || command.prefix.length !== 1) return undefined;
  const [first] = command.prefix;
  return first?.type === "Redirect" && first.operator === "<" ? first : undefined;
}

function forkFor(shell: Shell, script: Script): Shell {
  const child = shell.fork();
  if (script.source !== undefined) child.source = { ...shell.source, text: script.source, firstLine: shell.line };
  child.traceDepth++;
  return child;
}

export async function substituteCommand(shell: Shell, script: ParsedScript | undefined): Promise<Bytes> {
  if (!script) return "";
  const child = forkFor(shell, script);
  if (!shell.options.has("inherit_errexit")) child.options.delete("errexit");
  const { pos, end } = script;
  const input = onlyInput(script);
  const name = { type: "Word", text: "/usr/bin/cat", value: "/usr/bin/cat", pos, end } as const;
  const node = input
    ? ({ type: "Command", name, prefix: [input], suffix: [], args: [], redirects: [input], pos, end } as const)
    : script;

  // The output is complete when its last writer has gone, which may be a background job.
  let output = "";
  const closed = Promise.withResolvers<void>();
  const write = (bytes: Bytes): void => {
    output += bytes;
  };
  shell.status = await shell.runSubshell(
    node,
    { 1: new Stream({ kind: "pipe", write, close: closed.resolve }) },
    child,
  );
  shell.substitutionStatus = shell.status;
  await closed.promise;
  if (output.includes("\0")) shell.warn("warning: command substitution: ignored null byte in input");
  output = output.replaceAll("\0", "");
  let length = output.length;
  while (output[length - 1] === "\n") length--;
  return output.slice(0, length);
}

/** Starts `<(…)` or `>(…)`, and gives the path that leads to it until the current command ends. */
export function substituteProcess(shell: Shell, operator: "<" | ">", script: ParsedScript): Bytes {
  const [reader, writer] = pipe();
  const done = shell.runSubshell(script, operator === "<" ? { 1: writer } : { 0: reader }, forkFor(shell, script));
  shell.session.keep(done);
  let number = FIRST_DESCRIPTOR;
  while (shell.descriptors.has(number)) number--;
  shell.replace(number, operator === "<" ? reader : writer);
  shell.cleanUps.push(() => {
    shell.replace(number, undefined)?.close();
    // Bash does not wait for `>(…)`, but there it has nearly always finished before the next command looks.
    return operator === ">" && writer.isClosed ? done : undefined;
  });
  return `/dev/fd/${number}`;
}
