/** Whether dates are in UTC, in winter and in summer. Asking `Intl` for the zone's name costs milliseconds. */
export function isUtc(): boolean {
  return [0, 6].every((month) => new Date(Date.UTC(2025, month)).getTimezoneOffset() === 0);
}
