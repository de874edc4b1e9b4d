/** bc's numbers: `digits` divided by ten to the power of `scale`. Every result is cut off, never rounded. */
export type Decimal = [digits: bigint, scale: number];

const ten = (power: number): bigint => 10n ** BigInt(power);

export function digitsAt([digits, scale]: Decimal, wanted: number): bigint {
  return wanted >= scale ? digits * ten(wanted - scale) : digits / ten(scale - wanted);
}

const cut = (value: Decimal, scale: number): Decimal => [digitsAt(value, scale), scale];

export function add(a: Decimal, b: Decimal, sign = 1n): Decimal {
  const scale = Math.max(a[1], b[1]);
  return [digitsAt(a, scale) + sign * digitsAt(b, scale), scale];
}

export function multiply(a: Decimal, b: Decimal, scale: number): Decimal {
  return cut([a[0] * b[0], a[1] + b[1]], Math.min(a[1] + b[1], Math.max(scale, a[1], b[1])));
}

export const divide = (a: Decimal, b: Decimal, scale: number): Decimal => [
  (a[0] * ten(scale + b[1])) / (b[0] * ten(a[1])),
  scale,
];

export function remainder(a: Decimal, b: Decimal, scale: number): Decimal {
  return add(a, multiply(divide(a, b, scale), b, Infinity), -1n);
}

export function power(base: Decimal, exponent: bigint, scale: number): Decimal {
  const times = exponent < 0n ? -exponent : exponent;
  const exact: Decimal = [base[0] ** times, base[1] * Number(times)];
  return exponent < 0n ? divide([1n, 0], exact, scale) : cut(exact, Math.min(exact[1], Math.max(scale, base[1])));
}

export function squareRoot(value: Decimal, least: number): Decimal {
  if (value[0] === 0n || value[0] === ten(value[1])) return cut(value, 0);
  const scale = Math.max(least, value[1]);
  const square = digitsAt(value, 2 * scale);
  let root = ten(Math.ceil(`${square}`.length / 2));
  while (root * root > square) root = (root + square / root) / 2n;
  return [root, scale];
}

export function spell([digits, scale]: Decimal): string {
  if (digits <= 0n) return digits === 0n ? "0" : `-${spell([-digits, scale])}`;
  const text = `${digits}`.padStart(scale, "0");
  return scale === 0 ? text : `${text.slice(0, -scale)}.${text.slice(-scale)}`;
}
