import type { Logger } from "../host/environment.ts";

function ignore(): void {}

/** Silent unless `SAFEWORLD_LOG` names a level. Logs go to standard error, since standard output may be a protocol. */
export async function defaultLogger(): Promise<Logger> {
  const level = process.env.SAFEWORLD_LOG;
  if (!level) return { debug: ignore, info: ignore, warn: ignore, error: ignore };
  const { pino } = await import("pino");
  const logger: Logger = pino({ name: "safeworld", level: level.toLowerCase() }, process.stderr);
  return logger;
}
