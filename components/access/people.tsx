'use client';
import { Plus, Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type DialogSlot, FormDialog, useDialogSlot } from '@/components/forms/form-dialog';
import { Row, Rows, Section } from '@/components/forms/settings-section';
import { LinkShownOnce } from '@/components/forms/shown-once';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { Empty, Loaded } from '@/components/ui/states';
import { RelativeTime } from '@/components/ui/time';
import type { InvitationView, UserView } from '@/lib/api/access/access';
import { api, at } from '@/lib/api/client';
import { useMe } from '@/lib/client/access/me';
import { useApi } from '@/lib/client/use-api';
import { ManagePerson } from './manage-person';
import { ProjectLimit, ProjectTag } from './projects';
import { RoleChoice } from './role-choice';
import { PEOPLE_ROLES, ROLE_WORDS } from './roles';

function Invite({ onClose }: { onClose: () => void }): ReactNode {
  const [projects, setProjects] = useState<string[] | null>(null);
  return (
    <FormDialog
      title="Invite a person"
      path={at(api.invitations)}
      fixed={{ projects: projects ?? undefined }}
      submit="Create invitation"
      onClose={onClose}
      receipt={(link) => <LinkShownOnce link={link} onClose={onClose} />}
    >
      {(field) => (
        <>
          <TextField
            label="Email"
            type="email"
            hint="No mail is sent. You get a link to pass on."
            autoComplete="off"
            required
            {...field('email')}
          />
          <RoleChoice roles={PEOPLE_ROLES} />
          <ProjectLimit value={projects} error={field('projects').error} onChange={setProjects} />
        </>
      )}
    </FormDialog>
  );
}

function UserRow({ user, slot }: { user: UserView; slot: DialogSlot }): ReactNode {
  const me = useMe();
  const verb = user.disabled ? 'Enable' : 'Manage';
  return (
    <Row
      title={user.name}
      badge={
        <>
          {user.sso && <Badge>SSO</Badge>}
          {user.disabled ? <Badge>Disabled</Badge> : user.id === me.id && <Badge>You</Badge>}
          <ProjectTag of={user.projects} />
        </>
      }
      detail={user.email}
      role={ROLE_WORDS[user.role].name}
      when={
        user.lastSignInAt && (
          <>
            Signed in <RelativeTime at={user.lastSignInAt} />
          </>
        )
      }
      inactive={user.disabled}
      action={
        <Button
          size="sm"
          aria-label={`${verb} ${user.name}`}
          onClick={() => slot.show(<ManagePerson user={user} onClose={slot.close} />)}
        >
          {verb}
        </Button>
      }
    />
  );
}

function InvitationRow({ invitation, slot }: { invitation: InvitationView; slot: DialogSlot }): ReactNode {
  const { id, email, role, expiresAt } = invitation;
  const withdraw = (
    <FormDialog
      title="Withdraw this invitation?"
      path={at(api.invitations[':id'], { id })}
      method="DELETE"
      submit="Withdraw"
      danger
      onClose={slot.close}
    >
      <p className="wrap-anywhere">The link for {email} stops working.</p>
    </FormDialog>
  );
  return (
    <Row
      title={email}
      badge={
        <>
          <Badge tone="info">Invited</Badge>
          <ProjectTag of={invitation.projects} />
        </>
      }
      detail="Has not joined yet"
      role={ROLE_WORDS[role].name}
      when={
        <>
          Expires <RelativeTime at={expiresAt} />
        </>
      }
      action={
        <Button size="sm" aria-label={`Withdraw ${email}`} onClick={() => slot.show(withdraw)}>
          Withdraw
        </Button>
      }
    />
  );
}

export function People(): ReactNode {
  const query = useApi(at(api.people));
  const slot = useDialogSlot();
  return (
    <Section
      lead="Who can sign in, and what they may do."
      action={
        <Button variant="primary" onClick={() => slot.show(<Invite onClose={slot.close} />)}>
          <Plus />
          Invite
        </Button>
      }
    >
      <Loaded query={query} label="people">
        {({ users, invitations }) =>
          users.length + invitations.length === 0 ? (
            <Empty card icon={Users} title="Nobody has an account yet">
              Invite an admin first.
            </Empty>
          ) : (
            <Rows label="People">
              {users.map((user) => (
                <UserRow key={user.id} user={user} slot={slot} />
              ))}
              {invitations.map((invitation) => (
                <InvitationRow key={invitation.id} invitation={invitation} slot={slot} />
              ))}
            </Rows>
          )
        }
      </Loaded>
      {slot.dialog}
    </Section>
  );
}
