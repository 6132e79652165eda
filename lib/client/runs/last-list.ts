/** The run list as this tab last showed it, so that the way back to it keeps its search, filters and page. */
import { createSerializer, type inferParserType } from 'nuqs/server';
import { useEffect, useState } from 'react';
import { paths } from '@/lib/api/paths';
import { listParams } from './run-params';

const KEY = 'drydock.run-list';
const queryOf = createSerializer(listParams);

/** A browser may refuse storage, and the way back is then the whole list. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export function useRememberList(params: inferParserType<typeof listParams>): void {
  const query = queryOf(params);
  useEffect(() => withStorage((storage) => storage.setItem(KEY, query)), [query]);
}

export function useLastList(): string {
  const [query, setQuery] = useState('');
  useEffect(() => setQuery(withStorage((storage) => storage.getItem(KEY)) ?? ''), []);
  return paths.runs() + query;
}
