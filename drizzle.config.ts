import { defineConfig } from 'drizzle-kit';

export default defineConfig({ dialect: 'postgresql', schema: './lib/server/db/schema/*.ts', out: './drizzle' });
