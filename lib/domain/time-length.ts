const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Of a length of time such as `90s`, `1h` or `7d`. */
export const lengthInMs = (text: string): number =>
  Number.parseInt(text, 10) * UNIT_MS[text.at(-1) as keyof typeof UNIT_MS];
