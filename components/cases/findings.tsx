/** What the operator found when they checked. Only the first two kinds of answer record anything in the log. */
import type { ReactNode } from 'react';
import { Choice } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { RelativeTime } from '@/components/ui/time';
import type { WriteFacts } from '@/lib/api/cases/case-answers';

export type Finding =
  'went_through' | 'did_not' | 'by_hand' | 'did_not_happen' | 'try_again' | 'something_else' | 'cannot_tell';

interface FindingsProps {
  write: WriteFacts;
  finding: Finding | undefined;
  onChange: (finding: Finding) => void;
}

export function Findings({ write, finding, onChange }: FindingsProps): ReactNode {
  const didNot = ['did_not', 'by_hand', 'did_not_happen', 'try_again'].includes(finding ?? '');
  const choice = (name: string, value: Finding, label: string, hint?: string): ReactNode => (
    <Choice
      type="radio"
      name={name}
      label={label}
      hint={hint}
      checked={value === 'did_not' ? didNot : finding === value}
      onChange={() => onChange(value)}
    />
  );
  const byHand = choice(
    'remedy',
    'by_hand',
    'Do it by hand, then confirm it',
    'Send it yourself under the same key, and enter the result here.',
  );
  const failure = choice(
    'remedy',
    'did_not_happen',
    'Record that it failed',
    write.failureIsFinal
      ? 'This is final: the agent will meet the same failure each time it repeats this request.'
      : 'When the agent retries, it makes the write under the same key.',
  );
  return (
    <>
      <fieldset className="grid gap-2 sm:grid-cols-2">
        <legend className="mb-2.5 font-semibold">What did you find?</legend>
        {choice('finding', 'went_through', 'It went through')}
        {choice('finding', 'did_not', 'It did not')}
        {choice('finding', 'something_else', 'Something else happened')}
        {choice('finding', 'cannot_tell', 'I cannot tell')}
      </fieldset>
      {didNot && (
        <fieldset className="grid gap-2">
          <legend className="mb-2.5 font-semibold">What should happen now?</legend>
          {write.canTryAgain &&
            choice(
              'remedy',
              'try_again',
              'Let the agent try once more',
              'It makes the write again, under the same key.',
            )}
          {write.failureIsFinal ? byHand : failure}
          {write.failureIsFinal ? failure : byHand}
        </fieldset>
      )}
      {didNot && write.key && write.keyExpiresAt < Date.now() && (
        <Notice tone="accent" title="The key is old">
          The provider may have forgotten it <RelativeTime at={write.keyExpiresAt} />, and would then not stop a second
          write. Be sure that the first never arrived.
        </Notice>
      )}
    </>
  );
}
