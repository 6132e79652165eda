/** Server data is cached under its own address, so a page's prefetch and the browser's hook cannot disagree on a key. */
import { QueryCache, QueryClient } from '@tanstack/react-query';
import { withBase, withoutBase } from '@/lib/api/base-path';
import type { Readable } from '@/lib/api/client';
import { paths } from '@/lib/api/paths';
import { type ApiError, get } from './request';

declare module '@tanstack/react-query' {
  interface Register {
    defaultError: ApiError;
  }
}

/** `/api/runs/7?x=1` is `['api', 'runs', '7', '?x=1']`, so invalidating an address also covers everything below it. */
export function keyOf(path: string): string[] {
  return path.slice(1).split(/\/|(?=\?)/);
}

export interface ApiQuery<Answer> {
  queryKey: string[];
  queryFn: () => Promise<Answer>;
}

/** Options for `useQuery`. */
export function apiQuery<Answer>(path: Readable<Answer>): ApiQuery<Answer> {
  return { queryKey: keyOf(path), queryFn: () => get(path) };
}

function signInAgain({ code }: ApiError): void {
  if (code !== 'unauthorized') return;
  const here = withoutBase(location.pathname);
  if (here !== paths.signIn()) location.assign(withBase(paths.signIn(here + location.search)));
}

export function createQueryClient(): QueryClient {
  return new QueryClient({
    queryCache: new QueryCache({ onError: signInAgain }),
    defaultOptions: {
      // The default network mode pauses while offline: a query would hide its failure, and a mutation be sent later unasked.
      queries: {
        networkMode: 'always',
        refetchOnReconnect: true,
        staleTime: 5000,
        retry: (failures, { code }) => failures < 1 && code === 'unreachable',
      },
      mutations: { networkMode: 'always', retry: false },
    },
  });
}
