import type { HereDoc, Redirect, Redirection } from "unbash";
import { FILE } from "../../../protocol/file-calls.ts";
import { type Bytes, Failure, insist, type OpenMode, PIPE_BYTES, Stream } from "../system.ts";
import { expandFields, expandString, expandText } from "./expand/words.ts";
import type { Shell } from "./shell.ts";
import { lineAt } from "./syntax.ts";

/** The descriptors that redirections replaced, in order. */
export type Replaced = [number: number, old: Stream | undefined][];

/** Bash's first descriptor for `{name}>file`. */
const FIRST_NAMED = 10;

/** Says whether all of them worked. The caller restores `replaced` either way. */
export async function redirect(
  shell: Shell,
  redirections: readonly Redirection[],
  replaced: Replaced,
): Promise<boolean> {
  try {
    for (const redirection of redirections) await apply(shell, redirection, replaced);
    return true;
  } catch (thrown) {
    if (!(thrown instanceof Failure)) throw thrown;
    shell.warn(thrown.message);
    return false;
  }
}

export function restore(shell: Shell, replaced: Replaced): void {
  for (const [number, old] of replaced.reverse()) shell.replace(number, old)?.close();
}

async function apply(shell: Shell, redirection: Redirection, replaced: Replaced): Promise<void> {
  const { descriptor, operator } = redirection;
  const put = (number: number, stream: Stream | undefined): void =>
    void replaced.push([number, shell.replace(number, stream)]);
  const install = (stream: Stream | undefined): void => {
    if (descriptor?.type !== "FileDescriptorVariable") put(descriptor?.value ?? (operator[0] === "<" ? 0 : 1), stream);
    else if (!stream) shell.replace(Number(shell.variables.get(descriptor.name)), undefined)?.close();
    else {
      let number = FIRST_NAMED;
      while (shell.descriptors.has(number)) number++;
      shell.replace(number, stream);
      shell.variables.set(descriptor.name, `${number}`);
    }
  };

  if (redirection.type === "HereDoc") return install(documentOf(await hereDocument(shell, redirection)));
  const { target } = redirection;
  if (!target) throw new Failure("syntax error: a redirection has no target");
  if (redirection.type === "HereString") return install(documentOf(`${await expandString(shell, target)}\n`));
  const [path, extra] = await expandFields(shell, [target]);
  if (path === undefined || extra !== undefined) throw new Failure(`${target.text}: ambiguous redirect`);

  if (operator.endsWith("&") && /^(\d+-?|-)$/.test(path)) {
    if (path === "-") return install(undefined);
    const number = Number.parseInt(path, 10);
    const stream = shell.descriptors.get(number);
    if (!stream) throw new Failure(`${target.text}: Bad file descriptor`);
    install(stream.share());
    return path.endsWith("-") ? put(number, undefined) : undefined;
  }
  if (operator === "<&" || (operator === ">&" && descriptor)) throw new Failure(`${path}: ambiguous redirect`);
  const stream = open(shell, path, redirection.operator);
  install(stream);
  if (operator.includes("&")) put(2, stream.share());
}

function open({ files, options }: Shell, path: Bytes, operator: Redirect["operator"]): Stream {
  const mode: OpenMode =
    operator === "<" ? "read" : operator === "<>" ? "update" : operator.endsWith(">>") ? "append" : "write";
  if (mode === "write" && operator !== ">|" && options.has("noclobber") && files.find(path)?.type === FILE) {
    throw new Failure(`${path}: cannot overwrite existing file`);
  }
  return insist(path, () => files.open(path, mode));
}

/** Bash uses a pipe for a document that fits in one, and otherwise a file. */
function documentOf(text: Bytes): Stream {
  return Stream.of(text, { document: text.length > PIPE_BYTES ? text : undefined });
}

async function hereDocument(shell: Shell, { body, operator, delimiter, closing, pos }: HereDoc): Promise<Bytes> {
  let { text } = body;
  if (!closing) {
    const where = `here-document at line ${lineAt(shell.source, pos)} delimited by end-of-file (wanted \`${delimiter?.value}')`;
    shell.printError(`${shell.source.name}: line ${lineAt(shell.source, body.end - 1)}: warning: ${where}\n`);
    if (text !== "" && !text.endsWith("\n")) text += "\n";
  }
  if (operator === "<<-") text = text.replace(delimiter?.quoted ? /(?<=^|\n)\t+/g : /(?<=^|(?<!\\)\n)\t+/g, "");
  return delimiter?.quoted ? text : expandText(shell, text);
}
