/** The path of a member or item, such as `$.lines[2].sku` or `$["unit price"]`. The root is `$`. */
export function childPath(parent: string, key: string | number): string {
  if (typeof key === 'number') return `${parent}[${key}]`;
  return /^[A-Za-z_]\w*$/.test(key) ? `${parent}.${key}` : `${parent}[${JSON.stringify(key)}]`;
}

export function printPath(steps: readonly PropertyKey[]): string {
  return steps.reduce<string>((path, step) => childPath(path, typeof step === 'number' ? step : String(step)), '$');
}

const STEP = String.raw`\.([A-Za-z_]\w*)|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]`;

/** A path as people read it: `$.lines[2].sku` is "lines › item 3 › sku". The root has no words. */
export function pathWords(path: string): string {
  const steps = Array.from(path.matchAll(new RegExp(STEP, 'g')), ([, name, index, quoted]) =>
    index === undefined ? (name ?? quoted?.slice(1, -1)) : `item ${Number(index) + 1}`,
  );
  return steps.join(' › ');
}

const PATH_IN_TEXT = new RegExp(String.raw`(?<![\w$])\$(?:(?:${STEP})+|(?=:? [a-z]))`, 'g');

/** A message for programs, with each path in it put in words. */
export function withPathWords(message: string): string {
  return message.replace(PATH_IN_TEXT, (path) => (path === '$' ? 'the value' : `“${pathWords(path)}”`));
}
