import { addSetting, type Settings } from "../../../../protocol/git-settings.ts";
import { type Bytes, refuse } from "../../system.ts";

/** There is no terminal and nothing is written, so these change nothing. Any algorithm gives a valid diff. */
const IDLE =
  /^(?:(?:core\.pager|pager\.\w+|safe\.directory|user\.\w+|advice\.\w+|diff\.algorithm)=.*|(?:color|column)\.\w+=(?:false|never|auto))$/i;
/** The worker follows these, and it knows only the repository's own values. */
const FOR_WORKER = ["core.filemode", "core.sparsecheckout", "core.symlinks"];

/** Applies the argument of a `git -c`. As in a file, only a subsection keeps its case, and a key alone is true. */
export function override(settings: Settings, argument: Bytes): void {
  const [, given = "", value = "true"] = /^([^=]*)(?:=(.*))?$/s.exec(argument) ?? [];
  const key = given.replace(/^[^.]*|[^.]*$/g, (part) => part.toLowerCase());
  const isKnown = !FOR_WORKER.includes(key) && addSetting(settings, key, value);
  if (!isKnown && !IDLE.test(argument)) refuse(`git: the setting ${argument}`);
}
