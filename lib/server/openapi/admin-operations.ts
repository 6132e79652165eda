/** Audit, access and the server itself. */
import { z } from 'zod';
import * as access from '@/lib/api/access/access';
import * as alerts from '@/lib/api/alerts/alert-answers';
import * as says from '@/lib/api/audit/audit-answers';
import * as asks from '@/lib/api/audit/audit-requests';
import { envelope } from '@/lib/api/driving/v1-answers';
import { endpointBody } from '@/lib/server/features/alerts/endpoints';
import { CREATED, type Operations } from './operation';

const [audit, admin, anyone] = [{ needs: 'audit' }, { needs: 'administer' }, { needs: 'nothing' }] as const;
const text = z.string().optional();

export const AUDIT: Operations = {
  'GET /api/audit/register': {
    summary: 'List the writes that people settled',
    ...audit,
    query: asks.registerQuery,
    answer: says.register,
  },
  'GET /api/audit/register.csv': {
    summary: 'Export the register',
    ...audit,
    query: asks.registerQuery,
    answer: 'text/csv',
  },
  'POST /api/audit/populations': {
    summary: 'Freeze a period of the register',
    ...audit,
    body: asks.periodBody,
    ...CREATED,
    answer: says.population.pick({ id: true }),
  },
  'GET /api/audit/actions': {
    summary: 'Search the action log',
    ...audit,
    query: asks.actionsQuery,
    answer: says.actionList,
  },
  'GET /api/audit/actions.csv': {
    summary: 'Export the action log',
    ...audit,
    query: asks.actionsQuery,
    answer: 'text/csv',
  },
  'GET /api/audit/integrity': {
    summary: 'Read the last verification and the checkpoints',
    ...audit,
    answer: says.integrity,
  },
  'POST /api/audit/verify': { summary: 'Verify the store', ...audit, result: says.verification },
  'POST /api/audit/checkpoints': { summary: 'Sign a checkpoint', ...audit, ...CREATED, answer: says.checkpointView },
  'GET /api/audit/public-key.pem': { summary: 'Download the public key', ...audit, answer: 'application/x-pem-file' },
  'GET /api/audit/bundle': {
    summary: 'Export a signed bundle',
    ...audit,
    query: asks.bundleQuery,
    answer: 'application/x-ndjson',
  },
  'GET /api/runs/:id/history.json': {
    summary: 'Export a run’s envelopes',
    ...audit,
    query: asks.revealQuery,
    answer: z.array(envelope),
  },
  'GET /api/runs/:id/report': { summary: 'Export a run for printing', ...audit, answer: 'text/html' },
  'GET /api/runs/:id/standing': {
    summary: 'Read whether a run is broken, erased or masked',
    needs: 'read',
    answer: says.standing,
  },
  'POST /api/runs/:id/reveal': {
    summary: 'Reveal a run’s masked values',
    needs: 'resolve',
    body: asks.reasonBody,
    answer: says.standing,
  },
  'POST /api/runs/:id/erase': {
    summary: 'Erase the payloads of a closed run, and of every run in the same workflow',
    ...admin,
    body: asks.reasonBody,
  },
  'GET /api/erasure': {
    summary: 'Count the runs that closed so many days ago',
    ...admin,
    query: asks.erasureQuery,
    answer: z.object({ before: z.number(), count: z.int() }),
  },
  'POST /api/erasure': {
    summary: 'Erase every run that closed before a time',
    ...admin,
    body: asks.erasureBody,
    result: says.erasureReport,
  },
};

export const ACCESS: Operations = {
  'GET /api/me': { summary: 'Read who you are', needs: 'read', answer: access.me },
  'GET /api/me/account': { summary: 'Read whether you have a password', needs: 'read', answer: access.ownAccount },
  'POST /api/me/password': { summary: 'Change your password', needs: 'read', body: access.passwordBody },
  'POST /api/sign-out': { summary: 'End your session', needs: 'read' },
  'GET /api/sign-in': { summary: 'List the ways to sign in', ...anyone, answer: access.signInOptions },
  'POST /api/sign-in': { summary: 'Sign in, and get a session cookie', ...anyone, body: access.signInBody },
  'GET /api/sign-in/link': {
    summary: 'Read a one-time link',
    ...anyone,
    query: access.linkQuery,
    answer: access.linkView,
  },
  'POST /api/sign-in/link': { summary: 'Use a one-time link', ...anyone, body: access.useLinkBody },
  'POST /api/sign-in/demo': { summary: 'Sign in to `drydock demo`', ...anyone, body: access.demoSignInBody },
  'GET /api/sign-in/sso': {
    summary: 'Begin single sign-on',
    ...anyone,
    query: z.object({ next: text, again: text }),
    statuses: [302],
  },
  'GET /api/sign-in/sso/callback': {
    summary: 'Return from the provider',
    ...anyone,
    query: z.object({ state: text, code: text }),
    statuses: [302],
  },
  'GET /api/people': { summary: 'List people and invitations', ...admin, answer: access.people },
  'PATCH /api/people/:id': {
    summary: 'Change a person’s role, or disable them',
    ...admin,
    body: access.userChangeBody,
  },
  'DELETE /api/people/:id/sessions': { summary: 'Sign a person out everywhere', ...admin },
  'POST /api/invitations': {
    summary: 'Invite a person',
    ...admin,
    body: access.invitationBody,
    ...CREATED,
    answer: access.issuedLink,
  },
  'DELETE /api/invitations/:id': { summary: 'Withdraw an invitation', ...admin },
  'POST /api/reset-links': {
    summary: 'Make a link that sets a password',
    ...admin,
    body: access.resetLinkBody,
    ...CREATED,
    answer: access.issuedLink,
  },
  'GET /api/tokens': { summary: 'List tokens', ...admin, answer: z.array(access.tokenView) },
  'POST /api/tokens': {
    summary: 'Make a token',
    ...admin,
    body: access.tokenBody,
    ...CREATED,
    answer: access.issuedToken,
  },
  'DELETE /api/tokens/:id': { summary: 'Revoke a token', ...admin },
};

export const SERVER: Operations = {
  'GET /api/alerts': { summary: 'List alert endpoints and recent deliveries', ...admin, answer: alerts.alertSettings },
  'POST /api/alerts/endpoints': {
    summary: 'Add an alert endpoint',
    ...admin,
    body: endpointBody,
    ...CREATED,
    answer: alerts.createdEndpoint,
  },
  'DELETE /api/alerts/endpoints/:id': { summary: 'Remove an alert endpoint', ...admin },
  'POST /api/alerts/endpoints/:id/test': { summary: 'Send a test alert', ...admin, answer: alerts.sendResult },
  'POST /api/import': {
    summary: 'Import a file, followed in the body by any write-ahead log and anchor',
    ...admin,
    query: asks.importQuery,
    body: 'application/octet-stream',
    result: says.importReport,
  },
  'POST /api/backup': { summary: 'Take a backup', ...admin, answer: 'application/gzip' },
  'GET /api/openapi.json': {
    summary: 'Read this document',
    needs: 'readLogs',
    answer: z.looseObject({ openapi: z.string() }),
  },
  'GET /metrics': { summary: 'Scrape Prometheus metrics', needs: 'monitor', answer: 'text/plain' },
  'GET /healthz': {
    summary: 'Check that the database answers',
    ...anyone,
    answer: z.object({ status: z.literal('ok') }),
  },
};
