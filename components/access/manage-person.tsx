'use client';
/** Everything an admin can do to one person. Each choice has its own review step. */

import { type ReactNode, useState } from 'react';
import { FormDialog } from '@/components/forms/form-dialog';
import { LinkShownOnce } from '@/components/forms/shown-once';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { Notice } from '@/components/ui/notice';
import type { UserView } from '@/lib/api/access/access';
import { api, at } from '@/lib/api/client';
import { useProjects } from '@/lib/client/access/me';
import { ProjectLimit } from './projects';
import { RoleChoice } from './role-choice';
import { PEOPLE_ROLES } from './roles';

const CHOICES = {
  role: 'Change role',
  projects: 'Change projects',
  reset: 'Reset password',
  signOut: 'Sign out everywhere',
  disable: 'Disable',
};

export function ManagePerson({ user, onClose }: { user: UserView; onClose: () => void }): ReactNode {
  const [choice, choose] = useState<string>();
  const [projects, setProjects] = useState(user.projects);
  const canLimit = useProjects().length > 1 || user.projects !== null;
  const { id, name, email, role, sso, tokens } = user;
  const change = { path: at(api.people[':id'], { id }), method: 'PATCH', onClose } as const;

  if (user.disabled) {
    return (
      <FormDialog {...change} title={`Enable ${name}?`} fixed={{ disabled: false }} submit="Enable">
        <p>They can sign in again. Their tokens stay revoked.</p>
      </FormDialog>
    );
  }
  switch (choice) {
    case 'role':
      return (
        <FormDialog {...change} title={`Change the role of ${name}`} submit="Change role">
          <RoleChoice roles={PEOPLE_ROLES} chosen={role} />
          {sso && <Notice tone="info">Their groups set their role again at their next single sign-on.</Notice>}
          {tokens > 0 && (
            <Notice>Tokens that they created for other roles are revoked. Agents’ tokens are kept.</Notice>
          )}
        </FormDialog>
      );
    case 'projects':
      return (
        <FormDialog {...change} title={`Change the projects of ${name}`} fixed={{ projects }} submit="Change projects">
          {(field) => (
            <>
              <ProjectLimit
                value={projects}
                former={user.projects}
                error={field('projects').error}
                onChange={setProjects}
              />
              {role === 'admin' && projects && (
                <Notice>An admin of only some projects cannot manage people or take a backup.</Notice>
              )}
              {sso && (
                <Notice tone="info">
                  If groups are mapped to projects, their next single sign-on sets this again.
                </Notice>
              )}
              {tokens > 0 && <Notice>Tokens that they created follow this. Agents’ tokens keep their project.</Notice>}
            </>
          )}
        </FormDialog>
      );
    case 'reset':
      return (
        <FormDialog
          title={`Reset the password of ${name}`}
          path={at(api['reset-links'])}
          fixed={{ email }}
          submit="Create link"
          onClose={onClose}
          receipt={(link) => <LinkShownOnce link={link} onClose={onClose} />}
        >
          <p>
            You get a one-time link to send them.{' '}
            {sso
              ? 'The password lets them in whatever their groups are, until their next single sign-on.'
              : 'Their password keeps working until they use it.'}
          </p>
        </FormDialog>
      );
    case 'signOut':
      return (
        <FormDialog
          title={`Sign ${name} out everywhere?`}
          path={at(api.people[':id'].sessions, { id })}
          method="DELETE"
          submit="Sign out"
          onClose={onClose}
        >
          <p>Use this for a lost phone or laptop. They can sign in again, and their tokens keep working.</p>
        </FormDialog>
      );
    case 'disable':
      return (
        <FormDialog {...change} title={`Disable ${name}?`} fixed={{ disabled: true }} submit="Disable" danger>
          <p>They are signed out everywhere and cannot sign in. What they did stays on record.</p>
          {tokens > 0 && (
            <Notice
              tone="accent"
              title={`This revokes ${tokens === 1 ? '1 token' : `${tokens} tokens`} that they created`}
            >
              An agent that uses one will stop. Give it a new token first.
            </Notice>
          )}
        </FormDialog>
      );
    default:
      return (
        <Dialog open title={name} onClose={onClose}>
          <div className="flex flex-col gap-2">
            {Object.entries(CHOICES)
              .filter(([key]) => key !== 'projects' || canLimit)
              .map(([key, label]) => (
                <Button key={key} className={key === 'disable' ? 'text-danger' : undefined} onClick={() => choose(key)}>
                  {label}
                </Button>
              ))}
          </div>
        </Dialog>
      );
  }
}
