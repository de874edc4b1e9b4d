/** V8 takes its time zone and its default locale from the process, so a run that names others needs one of its own. */
export interface Region {
  /** As `TZ` has it. Without one, the machine's zone holds. */
  timeZone: string | undefined;
  /** As `LC_ALL` has it. Without one, the locale is `en-US`. */
  locale: string | undefined;
}

/** The names that ICU reads as `en-US`, whatever their character set. */
const DEFAULT_LOCALE = /^(C|POSIX|en_US)(\.[^@]*)?$/;

/** The region that Node would take from these variables. */
export function regionOf(env: Record<string, string>, hostZone: string | undefined): Region {
  const locale = env.LC_ALL ?? env.LC_MESSAGES ?? env.LANG ?? "C";
  return { timeZone: env.TZ ?? hostZone, locale: DEFAULT_LOCALE.test(locale) ? undefined : locale };
}

export function isSameRegion(a: Region, b: Region): boolean {
  return a.timeZone === b.timeZone && a.locale === b.locale;
}
