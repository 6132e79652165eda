import { LRUCache } from 'lru-cache';
import type { Database } from '@/lib/server/platform/db/database';

/** Keeps about `bytes` of what was last used. A value larger than half of that is still kept, and counted as half. */
export function byteCache<Value extends object>(
  bytes: number,
  sizeOf: (value: Value, key: string) => number,
  ttl?: number,
): LRUCache<string, Value> {
  return new LRUCache({
    maxSize: bytes,
    ttl,
    sizeCalculation: (value, key) => Math.min(sizeOf(value, key), bytes / 2),
  });
}

/** A `byteCache` for each open database, which goes when that does. */
export function storeCache<Value extends object>(
  ...limits: Parameters<typeof byteCache<Value>>
): (database: Database) => LRUCache<string, Value> {
  const caches = new WeakMap<Database, LRUCache<string, Value>>();
  return (database) => caches.get(database) ?? (caches.set(database, byteCache(...limits)).get(database) as never);
}
