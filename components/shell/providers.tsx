'use client';
import { QueryClientProvider } from '@tanstack/react-query';
import { NuqsAdapter } from 'nuqs/adapters/next/app';
import { type ReactNode, useEffect, useState } from 'react';
import { DisplayProvider, type DisplayProviderProps } from '@/components/ui/display';
import { createQueryClient } from '@/lib/client/query';

export function Providers({ children, ...display }: DisplayProviderProps): ReactNode {
  const [queryClient] = useState(createQueryClient);
  // Says that every control now answers. Browser tests wait for it.
  useEffect(() => void document.documentElement.toggleAttribute('data-hydrated', true), []);
  return (
    <QueryClientProvider client={queryClient}>
      <NuqsAdapter>
        <DisplayProvider {...display}>{children}</DisplayProvider>
      </NuqsAdapter>
    </QueryClientProvider>
  );
}
