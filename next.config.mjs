/** @type {import('next').NextConfig} */
export default {
  turbopack: { root: import.meta.dirname },
  images: { unoptimized: true },
  poweredByHeader: false,
  redirects: () => [{ source: '/', destination: '/inbox', permanent: false }],
  // `npm run typecheck` checks types, so a build need not do it again.
  typescript: { ignoreBuildErrors: true },
};
