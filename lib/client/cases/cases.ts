import { type UseMutationResult, useMutation, useQueryClient } from '@tanstack/react-query';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { casePaths } from '@/lib/api/cases/cases';
import { keyOf } from '@/lib/client/query';
import { type ApiError, request } from '@/lib/client/request';

/** `crypto.randomUUID` exists only on HTTPS and localhost. */
export function newRequestId(): string {
  const digits = crypto.getRandomValues(new Uint8Array(30)).values();
  return 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => ((digits.next().value ?? 0) % 16).toString(16));
}

export type CaseAction = UseMutationResult<CaseView, ApiError, Record<string, unknown>>;

/** Posts to a case. The screen changes only with the server's answer, and after a refusal it looks again. */
export function useCaseAction(
  { runId, seq }: Pick<CaseView, 'runId' | 'seq'>,
  verb: string,
  onDone?: () => void,
): CaseAction {
  const queryClient = useQueryClient();
  return useMutation({
    mutationFn: (body) => request<CaseView>(casePaths.act(runId, seq, verb), { body }),
    onSuccess(view) {
      queryClient.setQueryData(keyOf(casePaths.view(runId, seq)), view);
      onDone?.();
    },
    onSettled(_view, error) {
      if (error?.code !== 'offline') void queryClient.invalidateQueries({ queryKey: keyOf('/api') });
    },
  });
}
