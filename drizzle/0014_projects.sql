ALTER TABLE "links" ADD COLUMN "projects" text[];--> statement-breakpoint
ALTER TABLE "tokens" ADD COLUMN "project" text;--> statement-breakpoint
ALTER TABLE "users" ADD COLUMN "projects" text[];--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "project" text DEFAULT 'default' NOT NULL;--> statement-breakpoint
UPDATE tokens SET project = 'default' WHERE role = 'agent';
