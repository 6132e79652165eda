import { withBase } from '@/lib/api/base-path';
import '@fontsource-variable/geist';
import '@fontsource-variable/geist-mono';
import './globals.css';
import type { Metadata } from 'next';
import { cookies } from 'next/headers';
import type { ReactNode } from 'react';
import { Providers } from '@/components/shell/providers';
import { readPreferences } from '@/lib/client/preferences';

export function generateMetadata(): Metadata {
  return {
    title: { default: 'Drydock', template: '%s · Drydock' },
    icons: { icon: withBase('/icon.svg'), apple: withBase('/icon-180.png') },
    manifest: withBase('/manifest.webmanifest'),
  };
}

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const jar = await cookies();
  const preferences = readPreferences((name) => jar.get(name)?.value);
  return (
    <html lang="en" data-theme={preferences.theme}>
      <body>
        <Providers preferences={preferences} renderedAt={Date.now()}>
          {children}
        </Providers>
      </body>
    </html>
  );
}
