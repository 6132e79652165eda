/** From a finding to its review. Nothing here records anything in the log: only Confirm, on the next step, does. */

import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { Form } from '@/components/forms/form';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { TextArea } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { casePaths } from '@/lib/api/addresses';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { newRequestId } from '@/lib/client/cases/cases';
import { buildValue } from '@/lib/client/cases/form-value';
import { type Field, fieldsOf } from '@/lib/client/cases/schema-form';
import { post } from '@/lib/client/request';
import { useHydrated } from '@/lib/client/use-hydrated';
import type { Verdict } from '@/lib/domain/cases/casework';
import type { Problem } from '@/lib/domain/refusal';
import { pathWords, withPathWords } from '@/lib/json/path';
import { ConfirmStep, type Decision } from './confirm-step';
import { Escalation } from './escalation';
import { type Finding, Findings } from './findings';
import type { DraftProps } from './form-draft';
import { ValueFields } from './value-fields';

function verdictOf({ kind }: CaseView, finding: Finding | undefined): Verdict | undefined {
  if (kind === 'suspension') return 'answered';
  if (kind === 'budget') return 'extended';
  if (kind === 'call') return 'did_not_happen';
  return finding === 'did_not' || finding === 'something_else' || finding === 'cannot_tell' ? undefined : finding;
}

/** Each of the server's complaints beside its field, or else beside the value as a whole. */
function placeProblems(problems: Problem[], fields: Field[]): Record<string, string> {
  const placed = problems.map(({ path, message }) => {
    const field = fields.find(
      (one) => one.control.type !== 'locked' && (path === one.path || /^[.[]/.test(path.split(one.path)[1] ?? '')),
    );
    return [
      field?.path ?? '$',
      `${path === (field?.path ?? '$') ? 'This' : `“${pathWords(path) || 'The whole value'}”`} ${withPathWords(message)}.`,
    ];
  });
  return Object.fromEntries(placed);
}

export function DecisionForm({ view, draft, onDraft }: DraftProps): ReactNode {
  const fields = useMemo(() => (view.form ? fieldsOf(view.form) : []), [view.form]);
  const [errors, setErrors] = useState<Record<string, string>>({});
  const [decision, setDecision] = useState<Decision>();
  const form = useRef<HTMLFormElement>(null);
  const hydrated = useHydrated();
  const asJson = draft.json !== undefined || fields.length === 0;
  const check = useMutation({
    mutationFn: (output: string) => post(casePaths.act(view.runId, view.seq, 'check'), { output }),
    onError: ({ problems }) => setErrors(placeProblems(problems, asJson ? [] : fields)),
  });
  useEffect(() => {
    if (Object.keys(errors).length > 0) form.current?.querySelector<HTMLElement>('[aria-invalid]')?.focus();
  }, [errors]);

  const { answer, output } = view.lookup ?? {};
  const isAbsent = answer?.finding === 'not_found';
  const finding = draft.finding ?? (isAbsent ? 'did_not' : undefined);
  const verdict = verdictOf(view, finding);
  const takesValue = verdict !== undefined && verdict !== 'did_not_happen' && verdict !== 'try_again';
  const isCall = view.kind === 'write' || view.kind === 'call';
  const evidence = draft.evidence?.trim() || undefined;
  // The provider's "no record" is evidence enough for saying so.
  const restsOn = isAbsent && verdict !== 'went_through' ? answer.id : undefined;

  function review(chosen: Verdict): void {
    const built = asJson ? { text: draft.json ?? '', errors: {} } : buildValue(fields, draft.typed ?? {});
    const found = {
      ...(takesValue && built.errors),
      ...(isCall && !evidence && !restsOn && { evidence: 'This is required.' }),
    };
    setErrors(found);
    check.reset();
    if (Object.keys(found).length > 0) return;
    const bound = {
      verdict: chosen,
      evidence,
      answer: restsOn,
      expectedHead: view.headHash,
      requestId: newRequestId(),
    };
    if (takesValue)
      check.mutate(built.text, { onSuccess: (result) => setDecision({ ...bound, ...result, value: built.text }) });
    else setDecision({ ...bound, sameProviderId: [], otherClaimedIds: [] });
  }

  if (decision)
    return (
      <ConfirmStep
        view={view}
        decision={decision}
        onBack={() => setDecision(undefined)}
        onRecorded={() => onDraft(undefined)}
      />
    );
  // A disabled form cannot take input that hydration would then wipe.
  return (
    <fieldset disabled={!hydrated} className="flex min-w-0 flex-col gap-4">
      {answer?.finding === 'found' && output && !draft.finding && (
        <>
          <Button
            variant="primary"
            className="sm:self-start"
            onClick={() =>
              setDecision({
                verdict: 'went_through',
                value: output.text,
                answer: answer.id,
                expectedHead: view.headHash,
                requestId: newRequestId(),
                sameProviderId: [],
                otherClaimedIds: [],
              })
            }
          >
            Review: it went through
          </Button>
          <p className="border-t pt-4 text-sm text-muted">Or, if the provider’s record is not the whole story:</p>
        </>
      )}
      {view.write ? (
        <Findings write={view.write} finding={finding} onChange={(finding) => onDraft({ finding })} />
      ) : (
        <h2 className="font-semibold">
          {view.kind === 'call' ? 'Close this call' : view.kind === 'budget' ? 'Extend the budget' : 'Your answer'}
        </h2>
      )}
      {view.kind === 'call' && (
        <p className="text-muted">
          It changed nothing, so it is safe to close as failed. The run can then take new requests, but repeating the
          same one will meet this failure.
        </p>
      )}
      {(draft.finding === 'something_else' || draft.finding === 'cannot_tell') && (
        <Escalation kind={draft.finding} view={view} draft={draft} onDraft={onDraft} />
      )}
      {verdict && (
        <Form ref={form} noValidate className="flex flex-col gap-4" onSend={() => review(verdict)}>
          {takesValue && <ValueFields fields={fields} draft={draft} errors={errors} onDraft={onDraft} />}
          <TextArea
            label={
              restsOn
                ? 'Where else did you look? (optional)'
                : view.write
                  ? 'Where did you look?'
                  : isCall
                    ? 'Why?'
                    : 'Why? (optional)'
            }
            hint={view.write && 'For the audit trail: the dashboard, ticket or person.'}
            rows={2}
            error={errors.evidence}
            value={draft.evidence ?? ''}
            onChange={(event) => onDraft({ evidence: event.target.value })}
          />
          {!asJson && errors.$ && !fields.some(({ path }) => path === '$') && <Notice tone="danger">{errors.$}</Notice>}
          {check.error?.problems.length === 0 && <ActionError error={check.error} />}
          <Actions>
            <Button type="submit" variant="primary" busy={check.isPending}>
              Review
            </Button>
          </Actions>
        </Form>
      )}
    </fieldset>
  );
}
