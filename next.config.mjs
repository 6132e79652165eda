/** @type {import('next').NextConfig} */
export default {
  turbopack: { root: import.meta.dirname },
  images: { unoptimized: true },
  poweredByHeader: false,
  // Set by the server, and never during a build: see lib/server/platform/pages/next-server.ts.
  assetPrefix: globalThis.DRYDOCK_BASE_PATH,
  // `npm run typecheck` checks types, so a build need not do it again.
  typescript: { ignoreBuildErrors: true },
};
