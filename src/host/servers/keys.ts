import { mayHoldKey, secretsIn } from "../redact.ts";
import type { ServerEntry } from "./file.ts";

const KEY_NAME = /(?:(?:API|ACCESS|SECRET|PRIVATE)[_-]?KEY|TOKEN|SECRET|PASSWORD|[_-](?:PASS|PAT)|^Bearer)$/i;
/** A shorter value may be a word, as `postgres` is, and hiding that would spoil ordinary answers. */
const MIN_KEY_LENGTH = 16;
/** As in `--token=VALUE`, `--token VALUE`, `?token=VALUE` and `"token": "VALUE"`. A value may be the next name. */
const NAME_AND_VALUE = /(?<![\w-])([\w-]+)["']?[=: ] *["']?(?=([^\s"'&,;]+))/g;
const URL_LOGIN = /:\/\/([^\s/:@]*:([^\s/"]+))@/g;

/** The texts that would give away a server's keys. A key is known by the name that its entry gives it. */
export function secretsOf({ headers, env, variables, args, url = "" }: ServerEntry): string[] {
  const settings = [args.join(" "), url, ...Object.values(env)].join("\n");
  const logins = [...settings.matchAll(URL_LOGIN)];
  const named = [
    ...Object.entries(env),
    ...Object.entries(variables),
    ...Array.from(settings.matchAll(NAME_AND_VALUE), (match) => match.slice(1)),
    ...logins.map(([, , password = ""]) => ["password", password]),
  ];
  return [
    ...Object.entries(headers).flatMap(([name, value]) => (mayHoldKey(name) ? value : [])),
    ...named.flatMap(([name = "", value = ""]) => (KEY_NAME.test(name) && value.length >= MIN_KEY_LENGTH ? value : [])),
    // With its user's name, even a short password is no ordinary word.
    ...logins.map(([, login = ""]) => login),
  ].flatMap(secretsIn);
}
