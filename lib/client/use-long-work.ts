import { type UseMutationResult, useMutation, useQueryClient } from '@tanstack/react-query';
import { useState } from 'react';
import { withBase } from '@/lib/api/base-path';
import type { Postable } from '@/lib/api/client';
import { followProgress } from '@/lib/api/progress';
import type { Progress } from '@/lib/api/vocabulary';
import { ApiError, errorOf } from './request';

export interface Work<Result> {
  path: Postable<unknown, Result>;
  body?: BodyInit;
}

/** Not every browser can iterate over a stream. */
async function* textOf({ body }: Response): AsyncGenerator<string> {
  const reader = (body ?? new Blob().stream()).pipeThrough(new TextDecoderStream()).getReader();
  for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value;
}

/** A request that reports its progress. Whatever it changed is read again when it ends. */
export function useLongWork<Result>(): UseMutationResult<Result, Error, Work<Result>> & { progress?: Progress } {
  const queries = useQueryClient();
  const [progress, setProgress] = useState<Progress>();
  const mutation = useMutation<Result, Error, Work<Result>>({
    async mutationFn({ path, body }) {
      setProgress(undefined);
      const response = await fetch(withBase(path), { method: 'POST', body }).catch(() => {
        throw new ApiError('unreachable', 'Drydock could not be reached.');
      });
      if (!response.ok) throw await errorOf(response);
      return followProgress<Result>(textOf(response), setProgress);
    },
    onSettled: () => queries.invalidateQueries(),
  });
  return { ...mutation, progress };
}
