import type { ReactNode } from 'react';
import { Logo } from '@/components/shell/logo';

export default function AccessLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <main className="mx-auto flex w-full max-w-md flex-col gap-6 px-4 pt-10 pb-10 sm:pt-[14vh]">
      <p className="flex items-center justify-center gap-2 text-lg font-semibold tracking-tight [&>svg]:size-6">
        <Logo />
        Drydock
      </p>
      <div className="card flex flex-col gap-5 p-5 sm:p-7">{children}</div>
    </main>
  );
}
