import { z } from 'zod';
import { admin, anyone, CREATED, manager, type Routes, signedIn } from '@/lib/api/route';
import * as access from './access';

const text = z.string().optional();

export const SINGLE_SIGN_ON = {
  'GET /api/sign-in/sso': anyone('Begin single sign-on', {
    query: z.object({ next: text, again: text }),
    statuses: [302],
  }),
  'GET /api/sign-in/sso/callback': anyone('Return from the provider', {
    query: z.object({ state: text, code: text }),
    statuses: [302],
  }),
} satisfies Routes;

export const SESSIONS = {
  'GET /api/me': signedIn('Read who you are', { answer: access.me }),
  'GET /api/projects': signedIn('List the projects that you see', { answer: z.array(z.string()) }),
  'GET /api/me/account': signedIn('Read whether you have a password', { answer: access.ownAccount }),
  'POST /api/me/password': signedIn('Change your password', { body: access.passwordBody }),
  'POST /api/sign-out': signedIn('End your session'),
  'GET /api/sign-in': anyone('List the ways to sign in', { answer: access.signInOptions }),
  'POST /api/sign-in': anyone('Sign in, and get a session cookie', { body: access.signInBody }),
  'GET /api/sign-in/link': anyone('Read a one-time link', { query: access.linkQuery, answer: access.linkView }),
  'POST /api/sign-in/link': anyone('Use a one-time link', { body: access.useLinkBody }),
  'POST /api/sign-in/demo': anyone('Sign in to `drydock demo`', { body: access.demoSignInBody }),
} satisfies Routes;

export const ACCESS = {
  'GET /api/people': admin('List people and invitations', { answer: access.people }),
  'PATCH /api/people/:id': admin('Change a person’s role or projects, or disable them', {
    body: access.userChangeBody,
  }),
  'DELETE /api/people/:id/sessions': admin('Sign a person out everywhere'),
  'POST /api/invitations': admin('Invite a person', {
    body: access.invitationBody,
    ...CREATED,
    answer: access.issuedLink,
  }),
  'DELETE /api/invitations/:id': admin('Withdraw an invitation'),
  'POST /api/reset-links': admin('Make a link that sets a password', {
    body: access.resetLinkBody,
    ...CREATED,
    answer: access.issuedLink,
  }),
  'GET /api/tokens': manager('List tokens', { answer: z.array(access.tokenView) }),
  'POST /api/tokens': manager('Make a token', { body: access.tokenBody, ...CREATED, answer: access.issuedToken }),
  'DELETE /api/tokens/:id': manager('Revoke a token'),
} satisfies Routes;
