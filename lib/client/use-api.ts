import { keepPreviousData, type UseQueryOptions, type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Readable } from '@/lib/api/client';
import { apiQuery } from './query';

/** Reads an address, starting from what the page prefetched. With `keepPrevious`, the last answer stays while another address loads. */
export function useApi<Answer>(
  path: Readable<Answer>,
  { keepPrevious, ...options }: Partial<UseQueryOptions<NoInfer<Answer>>> & { keepPrevious?: boolean } = {},
): UseQueryResult<Answer> {
  return useQuery({ ...apiQuery(path), placeholderData: keepPrevious ? keepPreviousData : undefined, ...options });
}
