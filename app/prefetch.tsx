/** Puts `/api` answers into a page's first paint. They are read in process, as the visitor, through the same routes. */
import { dehydrate, HydrationBoundary, QueryClient } from '@tanstack/react-query';
import { headers } from 'next/headers';
import { notFound } from 'next/navigation';
import { cache, type ReactNode } from 'react';
import type { Readable } from '@/lib/api/client';
import { keyOf } from '@/lib/client/query';
import { fetchInProcess } from '@/lib/server/platform/http/in-process';

const answers = cache(() => new QueryClient());

const read = cache(async (path: string): Promise<{ status: number; answer?: unknown }> => {
  const response = await fetchInProcess(path, await headers());
  if (!response.ok) return { status: response.status };
  return { status: response.status, answer: answers().setQueryData(keyOf(path), await response.json()) };
});

/** Undefined if the request fails. The browser then asks for itself, and shows the error where the data would be. */
export async function prefetch<Answer>(path: Readable<Answer>): Promise<Answer | undefined> {
  return (await read(path)).answer as Answer | undefined;
}

/** Like `prefetch`, for the thing that a page is about: if there is no such thing, there is no such page. */
export async function prefetchSubject<Answer>(path: Readable<Answer>): Promise<Answer | undefined> {
  const { status } = await read(path);
  if (status === 404 || status === 400) notFound();
  return prefetch(path);
}

/** Hands the browser everything that this request has prefetched, for `useApi(path)` to find. */
export function withPrefetched(page: ReactNode): ReactNode {
  return <HydrationBoundary state={dehydrate(answers())}>{page}</HydrationBoundary>;
}
