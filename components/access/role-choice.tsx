import type { ReactNode } from 'react';
import { Choice } from '@/components/ui/field';
import type { Role } from '@/lib/domain/access/roles';
import { ROLE_WORDS } from './roles';

export function RoleChoice({ roles, chosen = roles[0] }: { roles: readonly Role[]; chosen?: Role }): ReactNode {
  return (
    <fieldset className="flex flex-col gap-1.5">
      <legend className="mb-1.5 text-sm font-medium">Role</legend>
      {roles.map((role) => (
        <Choice
          key={role}
          type="radio"
          name="role"
          value={role}
          defaultChecked={role === chosen}
          label={ROLE_WORDS[role].name}
          hint={ROLE_WORDS[role].may}
        />
      ))}
    </fieldset>
  );
}
