import { type UseMutationResult, useQueryClient } from '@tanstack/react-query';
import { useRef } from 'react';
import type { CaseVerb } from '@/lib/api/addresses';
import { casePaths } from '@/lib/api/addresses';
import type { CaseView } from '@/lib/api/cases/case-answers';
import type { BodyAt } from '@/lib/api/client';
import { keyOf } from '@/lib/client/query';
import { ACTION_TIMEOUT_MS, type ApiError, request } from '@/lib/client/request';
import { useAction } from '@/lib/client/use-action';

/** `crypto.randomUUID` exists only on HTTPS and localhost. */
export function newRequestId(): string {
  const digits = crypto.getRandomValues(new Uint8Array(30)).values();
  return 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => ((digits.next().value ?? 0) % 16).toString(16));
}

/** Gives the same id for as long as the same thing is sent, so that a retry records nothing more and an edit is not lost. */
export function useRequestId(): { idFor(content: string): string; forget(): void } {
  const last = useRef<{ content: string; id: string }>(undefined);
  return {
    idFor(content) {
      if (last.current?.content !== content) last.current = { content, id: newRequestId() };
      return last.current.id;
    },
    forget() {
      last.current = undefined;
    },
  };
}

/** The actions that answer with the case. */
export type ActionVerb = Exclude<CaseVerb, 'check' | 'fork'>;
export type ActionBody<Verb extends ActionVerb> = BodyAt<ReturnType<typeof casePaths.act<Verb>>>;

function doneWords(verb: ActionVerb, { proposal, owner }: CaseView): string {
  if (verb === 'resolve' && proposal) return 'Approval requested. Nothing is recorded yet.';
  if (verb === 'owner') return owner ? `Assigned to ${owner.name}.` : 'Left for whoever is next on call.';
  if (verb === 'retry') return 'A worker will try it again.';
  if (verb === 'reject') return 'The request is closed.';
  return verb === 'notes' || verb === 'reviewed' ? 'Saved.' : 'Your decision is recorded.';
}

/** Posts to a case. The screen changes only with the server's answer, and after a refusal it looks again. */
export function useCaseAction<Verb extends ActionVerb>(
  { runId, seq, summary }: Pick<CaseView, 'runId' | 'seq' | 'summary'>,
  verb: Verb,
  onDone?: () => void,
): UseMutationResult<CaseView, ApiError, ActionBody<Verb>> {
  const queryClient = useQueryClient();
  return useAction<CaseView, ActionBody<Verb>>(
    { about: summary, done: (view) => doneWords(verb, view) },
    {
      mutationFn: (body) => request<CaseView>('POST', casePaths.act(runId, seq, verb), body, ACTION_TIMEOUT_MS),
      onSuccess(view) {
        queryClient.setQueryData(keyOf(casePaths.view(runId, seq)), view);
        onDone?.();
      },
      onSettled(_view, error) {
        if (error?.code !== 'offline') void queryClient.invalidateQueries({ queryKey: keyOf('/api') });
      },
    },
  );
}
