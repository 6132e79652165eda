/** A run's key-value store. What is recorded is each operation, so two branches that each add 1 leave 2. */
import { asRecorded } from '@/lib/sdk/values';

export type Operation =
  ['set' | 'append' | 'prepend' | 'add', key: string, value: unknown] | ['delete', key: string] | ['clear'];

export class Channel {
  #operations: Operation[] = [];
  /** The keys whose earlier values were looked at, for the decision graph. */
  readonly reads = new Set<string>();
  readonly #replaced = new Set<string>();

  constructor(private readonly values = new Map<string, unknown>()) {}

  /** A copy, so that changing it changes nothing unrecorded. */
  get<Value = unknown>(key: string, fallback?: Value): Value {
    this.#read(key);
    return (this.values.has(key) ? asRecorded(this.values.get(key)) : fallback) as Value;
  }

  /** A value that this copy has itself replaced is not an earlier one. */
  #read(key: string): void {
    if (this.values.has(key) && !this.#replaced.has(key)) this.reads.add(key);
  }

  exists(key: string): boolean {
    this.#read(key);
    return this.values.has(key);
  }

  keys(): string[] {
    return [...this.values.keys()];
  }

  set(key: string, value: unknown): void {
    this.apply(['set', key, value ?? null]);
  }

  delete(key: string): void {
    this.apply(['delete', key]);
  }

  clear(): void {
    this.apply(['clear']);
  }

  /** Gives the list's new length. */
  append(key: string, value: unknown): number {
    return (this.apply(['append', key, value]) as unknown[]).length;
  }

  prepend(key: string, value: unknown): number {
    return (this.apply(['prepend', key, value]) as unknown[]).length;
  }

  /** Starts from 0, and gives the new value. */
  atomicAdd(key: string, amount = 1): number {
    return this.apply(['add', key, amount]) as number;
  }

  apply(given: Operation): unknown {
    const operation = asRecorded(given);
    const [kind, key = '', value] = operation;
    const before = this.values.get(key);
    if (kind === 'set' || kind === 'delete') this.#replaced.add(key);
    else if (kind !== 'clear') this.#read(key);
    if (kind === 'clear') this.values.clear();
    else if (kind === 'delete') this.values.delete(key);
    else if (kind === 'set') this.values.set(key, value);
    else if (kind === 'add') {
      if (typeof (before ?? 0) !== 'number' || typeof value !== 'number')
        throw new TypeError(`Cannot add to channel key "${key}": both must be numbers.`);
      this.values.set(key, ((before as number) ?? 0) + value);
    } else {
      const list = before ?? [];
      if (!Array.isArray(list)) throw new TypeError(`Channel key "${key}" does not hold a list.`);
      this.values.set(key, kind === 'append' ? [...list, value] : [value, ...list]);
    }
    this.#operations.push(operation);
    return this.values.get(key);
  }

  /** For a branch or a task, whose operations count only once they are recorded. */
  copy(): Channel {
    return new Channel(new Map(this.values));
  }

  /** Those made since it was copied. */
  get operations(): readonly Operation[] {
    return this.#operations;
  }

  toJSON(): Record<string, unknown> {
    return Object.fromEntries(this.values);
  }
}
