import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { CopyButton } from '@/components/ui/copy-button';
import { Actions } from '@/components/ui/dialog';
import { ExactTime } from '@/components/ui/time';
import type { IssuedLink } from '@/lib/api/access/access';

interface ShownOnceProps {
  what: 'link' | 'token' | 'secret';
  secret: string;
  onClose: () => void;
  children: ReactNode;
}

export function ShownOnce({ what, secret, onClose, children }: ShownOnceProps): ReactNode {
  return (
    <>
      <p role="status">Copy this {what} now. It will not be shown again.</p>
      <div className="flex items-center gap-3 rounded-md bg-sunken p-3">
        <code className="min-w-0 flex-1 text-sm break-all select-all">{secret}</code>
        <CopyButton text={secret} label={`Copy ${what}`}>
          Copy
        </CopyButton>
      </div>
      <p className="text-sm text-muted">{children}</p>
      <Actions>
        <Button variant="primary" autoFocus onClick={onClose}>
          Done
        </Button>
      </Actions>
    </>
  );
}

export function LinkShownOnce({ link, onClose }: { link: IssuedLink; onClose: () => void }): ReactNode {
  return (
    <ShownOnce what="link" secret={link.url} onClose={onClose}>
      Send it to them privately. It works once, until <ExactTime at={link.expiresAt} />.
    </ShownOnce>
  );
}
