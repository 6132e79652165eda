import { UserRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { ActionStatus } from '@/components/forms/action-status';
import { VisibleText } from '@/components/payload/visible-text';
import { FINDING_TONES } from '@/components/providers/provider-answer';
import { WriteMarks, WriteNotes } from '@/components/runs/write-line';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { Age } from '@/components/ui/time';
import type { InboxItem } from '@/lib/api/cases/case-answers';
import { paths } from '@/lib/api/paths';
import { useMe } from '@/lib/client/access/me';
import { useCaseAction } from '@/lib/client/cases/cases';
import { may } from '@/lib/domain/access/roles';
import { REVIEW_WORDS, type ReviewKind } from '@/lib/domain/cases/casework';
import { CAUSES, type InboxGroup } from '@/lib/domain/driving/causes';
import { FINDING_WORDS, type LookupFinding } from '@/lib/domain/providers/findings';
import type { Standing } from '@/lib/domain/runs/write-standing';
import { HOLD_WORDS } from '@/lib/domain/writes/hold';

const FLAGS: Record<ReviewKind, string> = {
  disagreement: 'Disputed',
  escalated: 'Escalated',
  repeated_write: 'Repeated write',
  may_have_happened: 'May have happened',
  not_sent_yet: 'Not sent yet',
  override: 'Override',
  outcome_unknown: 'Outcome unknown',
};

/** Once the provider has said one of these, it is no longer so that nobody knows anything. */
const AFTER_FINDING: Partial<Record<LookupFinding, string>> = {
  found: 'The agent never learned that it went through.',
  not_found: 'The provider shows no sign that it went through. A person decides what happens next.',
  differs: 'The provider has a record, but not of what the agent asked for.',
  pending: 'The provider has it, and has yet to say how it ends.',
};

/** An item's group and its reason already say these. */
const SAID_BY_GROUP: Standing[] = ['unconfirmed', 'held'];

function reasonOf(group: InboxGroup, { cause, finding, holdReason, proposedBy, reviews: [review] }: InboxItem): string {
  if (proposedBy && group === 'approval') return `${proposedBy.name} asks for a second person.`;
  const afterFinding = finding && AFTER_FINDING[finding];
  if (afterFinding && group === 'parked') return afterFinding;
  if (holdReason && group === 'held') return HOLD_WORDS[holdReason];
  return review && group === 'review' ? `${REVIEW_WORDS[review]}.` : CAUSES[cause].words;
}

export function InboxRow({ group, item }: { group: InboxGroup; item: InboxItem }): ReactNode {
  const { role, person } = useMe();
  const claim = useCaseAction(item, 'owner');
  const { owner } = item;
  return (
    <li className="relative grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 px-4 py-2.5 hover:bg-page sm:grid-cols-[minmax(0,1fr)_7rem_4.5rem_8rem]">
      <div className="min-w-0">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-0.5">
          <Link
            href={paths.resolve(item.runId, item.seq)}
            className="min-w-0 font-medium wrap-anywhere after:absolute after:inset-0"
          >
            <VisibleText text={item.summary} />
          </Link>
          {item.write && !SAID_BY_GROUP.includes(item.write.standing) && (
            <span className="text-sm text-muted">
              <WriteMarks write={item.write} />
            </span>
          )}
          {item.reviews.map((kind) => (
            <Badge key={kind} tone="accent">
              {FLAGS[kind]}
            </Badge>
          ))}
          {item.finding && <Badge tone={FINDING_TONES[item.finding]}>{FINDING_WORDS[item.finding]}</Badge>}
          {item.corrected && !item.write && <Badge>Corrected</Badge>}
          <ProjectTag of={item.project} />
        </div>
        <p className="text-sm text-muted wrap-anywhere sm:truncate">
          <VisibleText text={item.runName} /> · {reasonOf(group, item)}
        </p>
        {item.write && (
          <div className="text-sm text-muted [&_a]:relative">
            <WriteNotes write={item.write} />
          </div>
        )}
      </div>
      <div className="row-start-2 flex gap-3 text-sm tabular-nums sm:contents">
        <span className="font-medium max-sm:empty:hidden sm:text-right">{item.money}</span>
        <Age
          at={item.since}
          className={`sm:text-right ${group === 'parked' || group === 'held' ? 'font-medium text-accent' : 'text-muted'}`}
        />
      </div>
      <div className="flex min-h-7.5 min-w-0 items-center justify-end text-sm max-sm:row-span-2">
        {owner ? (
          <span className="flex min-w-0 items-center gap-1.5 text-muted">
            <UserRound className="size-3.5 shrink-0" />
            <span className="truncate max-sm:max-w-28">{owner.id === person ? 'You' : owner.name}</span>
          </span>
        ) : (
          may(role, 'resolve') && (
            <Button
              size="sm"
              className="relative"
              aria-label={`Claim ${item.summary}`}
              busy={claim.isPending}
              onClick={() => claim.mutate({ from: null, to: person })}
            >
              Claim
            </Button>
          )
        )}
      </div>
      <div className="col-span-full mt-2 empty:hidden">
        <ActionStatus of={claim} />
      </div>
    </li>
  );
}
