'use client';
import { KeyRound, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { FormDialog, useDialogSlot } from '@/components/forms/form-dialog';
import { Row, Rows, Section } from '@/components/forms/settings-section';
import { ShownOnce } from '@/components/forms/shown-once';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { Empty, Loaded } from '@/components/ui/states';
import { RelativeTime } from '@/components/ui/time';
import type { TokenView } from '@/lib/api/access/access';
import { api, at } from '@/lib/api/client';
import { useApi } from '@/lib/client/use-api';
import { ProjectField, ProjectTag } from './projects';
import { RoleChoice } from './role-choice';
import { PEOPLE_ROLES, ROLE_WORDS } from './roles';

function CreateToken({ onClose }: { onClose: () => void }): ReactNode {
  const [project, setProject] = useState<string>();
  return (
    <FormDialog
      title="Create a token"
      path={at(api.tokens)}
      fixed={{ project }}
      submit="Create token"
      onClose={onClose}
      receipt={({ token }) => (
        <ShownOnce what="token" secret={token} onClose={onClose}>
          An agent passes it as <code>Client(url, token)</code>. The command line reads it from{' '}
          <code>DRYDOCK_TOKEN</code>.
        </ShownOnce>
      )}
    >
      {(field) => (
        <>
          <TextField
            label="Name"
            hint="What will use it. Its actions are recorded under this name."
            autoComplete="off"
            required
            {...field('name')}
          />
          <ProjectField
            hint="The only one that it sees. If this is blank, an agent is in default, and any other token sees what you do."
            error={field('project').error}
            onChange={setProject}
          />
          <RoleChoice roles={['agent', ...PEOPLE_ROLES, 'monitor']} />
        </>
      )}
    </FormDialog>
  );
}

function lastUse({ revokedAt, lastUsedAt }: TokenView): ReactNode {
  const at = revokedAt ?? lastUsedAt;
  if (at === null) return 'Never used';
  return (
    <>
      {revokedAt ? 'Revoked' : 'Used'} <RelativeTime at={at} />
    </>
  );
}

export function Tokens(): ReactNode {
  const query = useApi(at(api.tokens));
  const { dialog, show, close } = useDialogSlot();
  const revoke = ({ id, name }: TokenView): void =>
    show(
      <FormDialog
        title={`Revoke ${name}?`}
        path={at(api.tokens[':id'], { id })}
        method="DELETE"
        submit="Revoke token"
        danger
        onClose={close}
      >
        <p>Whatever uses this token is refused from its next request. This cannot be undone.</p>
      </FormDialog>,
    );

  return (
    <Section
      lead="Agents and scripts reach Drydock with a token."
      action={
        <Button variant="primary" onClick={() => show(<CreateToken onClose={close} />)}>
          <Plus />
          New token
        </Button>
      }
    >
      <Loaded query={query} label="tokens">
        {(tokens) =>
          tokens.length === 0 ? (
            <Empty card icon={KeyRound} title="No tokens yet">
              Give each agent its own, so that you can revoke one without stopping the rest.
            </Empty>
          ) : (
            <Rows label="Tokens">
              {tokens.map((token) => (
                <Row
                  key={token.id}
                  title={token.name}
                  badge={
                    <>
                      {token.revokedAt && <Badge>Revoked</Badge>}
                      <ProjectTag of={token.project} />
                    </>
                  }
                  detail={
                    <>
                      <code>dd_…{token.hint}</code> · {token.issuedBy}, <RelativeTime at={token.createdAt} />
                    </>
                  }
                  role={ROLE_WORDS[token.role].name}
                  when={lastUse(token)}
                  inactive={token.revokedAt !== null}
                  action={
                    !token.revokedAt && (
                      <Button size="sm" aria-label={`Revoke ${token.name}`} onClick={() => revoke(token)}>
                        Revoke
                      </Button>
                    )
                  }
                />
              ))}
            </Rows>
          )
        }
      </Loaded>
      {dialog}
    </Section>
  );
}
