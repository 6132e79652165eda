import type { ReactNode } from 'react';
import { buttonClasses } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import type { SsoFailure } from '@/lib/api/access/access';
import { withBase, withQuery } from '@/lib/api/base-path';

/** The address carries only a code, so a link cannot put words of its own on the sign-in page. */
const FAILURES: Record<SsoFailure, [title: string, advice: string]> = {
  no_group: [
    'You do not have access to Drydock',
    'None of your groups gives a role here. Ask an admin to add you to one.',
  ],
  too_many_groups: [
    'Your provider did not list your groups',
    'You are in too many. Ask an admin to have it send app roles, or only the groups that Drydock uses.',
  ],
  disabled: ['Your account is disabled', 'A Drydock admin can enable it again.'],
  no_email: ['Your provider gave no email address', 'Ask an admin to check that it shares one with Drydock.'],
  unverified_email: ['Your email address is not verified', 'Verify it with your provider, and then try again.'],
  email_taken: [
    'Another account has your email address',
    'It belongs to a different sign-in at your provider. Tell an admin.',
  ],
  denied: ['Your provider did not sign you in', 'The sign-in was cancelled, or you may not use this application.'],
  expired: ['That sign-in has expired', 'It took too long, or began in another browser. Try again.'],
  provider: [
    'Single sign-on is not working',
    'Try again. If it still fails, an admin will find the cause in the server’s log.',
  ],
};

export function SingleSignOn({
  name,
  next,
  failure = '',
}: {
  name?: string;
  next: string;
  failure?: string;
}): ReactNode {
  const [title, advice] = Object.hasOwn(FAILURES, failure) ? FAILURES[failure as SsoFailure] : [];
  return (
    <>
      {title && (
        <Notice tone="danger" title={title}>
          {advice}
        </Notice>
      )}
      <a
        href={withBase(withQuery('/api/sign-in/sso', { next, again: title && 'true' }))}
        className={buttonClasses({ variant: 'primary' })}
      >
        <span className="truncate">Continue with {name ?? 'single sign-on'}</span>
      </a>
    </>
  );
}
