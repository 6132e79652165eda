/**
 * The operator's declarations, as a server last gave them. With these the SDK can tell that the server will accept a step, and
 * need not wait to hear so. The server still judges every step.
 */
import { LRUCache } from 'lru-cache';
import type { PagedLeaseAnswer } from '@/lib/api/driving/sdk';
import { comparableName, sourceOfSent, type Tool, toolFrom } from '@/lib/domain/tools/compiled-tool';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import type { Declaration } from './calls';

const compiled = new LRUCache<string, { tool: Tool | undefined }>({
  max: 2000,
  memoMethod: (source) => ({ tool: unlessThrown(() => toolFrom(source)) }),
});

/** By a server's address. */
const latest = new LRUCache<string, Declarations>({ max: 100 });

export class Declarations {
  readonly #sources: Map<string, string>;
  readonly #comparableNames: Set<string>;

  private constructor(
    readonly digest: string,
    sources: Record<string, string>,
  ) {
    this.#sources = new Map(Object.entries(sources));
    this.#comparableNames = new Set(Object.keys(sources).map(comparableName));
  }

  static lastFrom(url: string): Declarations | undefined {
    return latest.get(url);
  }

  static remember(url: string, { digest, sources }: NonNullable<PagedLeaseAnswer['declarations']>): Declarations {
    const known = latest.get(url);
    const declarations = known?.digest === digest ? known : new Declarations(digest, sources);
    latest.set(url, declarations);
    return declarations;
  }

  /** The declaration that the server will go by. Undefined if it will refuse the call for want of one. */
  toolFor(name: string, own: Declaration | undefined): Tool | undefined {
    const mayDeclare = own && !this.#sources.has(name) && !this.#comparableNames.has(comparableName(name));
    const source = mayDeclare ? sourceOfSent(name, own) : this.#sources.get(name);
    return source === undefined ? undefined : compiled.memo(source).tool;
  }
}
