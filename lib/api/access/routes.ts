import { z } from 'zod';
import { CREATED, type Routes } from '@/lib/api/route';
import * as access from './access';

const text = z.string().optional();

export const SINGLE_SIGN_ON = {
  'GET /api/sign-in/sso': {
    summary: 'Begin single sign-on',
    needs: 'nothing',
    query: z.object({ next: text, again: text }),
    statuses: [302],
  },
  'GET /api/sign-in/sso/callback': {
    summary: 'Return from the provider',
    needs: 'nothing',
    query: z.object({ state: text, code: text }),
    statuses: [302],
  },
} satisfies Routes;

export const SESSIONS = {
  'GET /api/me': { summary: 'Read who you are', needs: 'read', answer: access.me },
  'GET /api/me/account': { summary: 'Read whether you have a password', needs: 'read', answer: access.ownAccount },
  'POST /api/me/password': { summary: 'Change your password', needs: 'read', body: access.passwordBody },
  'POST /api/sign-out': { summary: 'End your session', needs: 'read' },
  'GET /api/sign-in': { summary: 'List the ways to sign in', needs: 'nothing', answer: access.signInOptions },
  'POST /api/sign-in': { summary: 'Sign in, and get a session cookie', needs: 'nothing', body: access.signInBody },
  'GET /api/sign-in/link': {
    summary: 'Read a one-time link',
    needs: 'nothing',
    query: access.linkQuery,
    answer: access.linkView,
  },
  'POST /api/sign-in/link': { summary: 'Use a one-time link', needs: 'nothing', body: access.useLinkBody },
  'POST /api/sign-in/demo': { summary: 'Sign in to `drydock demo`', needs: 'nothing', body: access.demoSignInBody },
} satisfies Routes;

export const ACCESS = {
  'GET /api/people': { summary: 'List people and invitations', needs: 'administer', answer: access.people },
  'PATCH /api/people/:id': {
    summary: 'Change a person’s role, or disable them',
    needs: 'administer',
    body: access.userChangeBody,
  },
  'DELETE /api/people/:id/sessions': { summary: 'Sign a person out everywhere', needs: 'administer' },
  'POST /api/invitations': {
    summary: 'Invite a person',
    needs: 'administer',
    body: access.invitationBody,
    ...CREATED,
    answer: access.issuedLink,
  },
  'DELETE /api/invitations/:id': { summary: 'Withdraw an invitation', needs: 'administer' },
  'POST /api/reset-links': {
    summary: 'Make a link that sets a password',
    needs: 'administer',
    body: access.resetLinkBody,
    ...CREATED,
    answer: access.issuedLink,
  },
  'GET /api/tokens': { summary: 'List tokens', needs: 'administer', answer: z.array(access.tokenView) },
  'POST /api/tokens': {
    summary: 'Make a token',
    needs: 'administer',
    body: access.tokenBody,
    ...CREATED,
    answer: access.issuedToken,
  },
  'DELETE /api/tokens/:id': { summary: 'Revoke a token', needs: 'administer' },
} satisfies Routes;
