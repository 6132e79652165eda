import { type UseMutationResult, useMutation, useQueryClient } from '@tanstack/react-query';
import type { CaseVerb } from '@/lib/api/addresses';
import { casePaths } from '@/lib/api/addresses';
import type { CaseView } from '@/lib/api/cases/case-answers';
import type { BodyAt } from '@/lib/api/client';
import { keyOf } from '@/lib/client/query';
import { type ApiError, request } from '@/lib/client/request';

/** `crypto.randomUUID` exists only on HTTPS and localhost. */
export function newRequestId(): string {
  const digits = crypto.getRandomValues(new Uint8Array(30)).values();
  return 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => ((digits.next().value ?? 0) % 16).toString(16));
}

/** The actions that answer with the case. */
export type ActionVerb = Exclude<CaseVerb, 'check' | 'fork'>;
export type ActionBody<Verb extends ActionVerb> = BodyAt<ReturnType<typeof casePaths.act<Verb>>>;

/** Posts to a case. The screen changes only with the server's answer, and after a refusal it looks again. */
export function useCaseAction<Verb extends ActionVerb>(
  { runId, seq }: Pick<CaseView, 'runId' | 'seq'>,
  verb: Verb,
  onDone?: () => void,
): UseMutationResult<CaseView, ApiError, ActionBody<Verb>> {
  const queryClient = useQueryClient();
  return useMutation({
    mutationFn: (body) => request<CaseView>('POST', casePaths.act(runId, seq, verb), body),
    onSuccess(view) {
      queryClient.setQueryData(keyOf(casePaths.view(runId, seq)), view);
      onDone?.();
    },
    onSettled(_view, error) {
      if (error?.code !== 'offline') void queryClient.invalidateQueries({ queryKey: keyOf('/api') });
    },
  });
}
