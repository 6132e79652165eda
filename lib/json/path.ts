/** The path of a member or item, such as `$.lines[2].sku` or `$["unit price"]`. The root is `$`. */
export function childPath(parent: string, key: string | number): string {
  if (typeof key === 'number') return `${parent}[${key}]`;
  return /^[A-Za-z_]\w*$/.test(key) ? `${parent}.${key}` : `${parent}[${JSON.stringify(key)}]`;
}

export function printPath(steps: readonly PropertyKey[]): string {
  return steps.reduce<string>((path, step) => childPath(path, typeof step === 'number' ? step : String(step)), '$');
}
