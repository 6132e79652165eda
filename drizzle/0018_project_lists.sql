DROP INDEX "root_runs_by_activity";--> statement-breakpoint
DROP INDEX "runs_by_state";--> statement-breakpoint
DROP INDEX "runs_needing_people";--> statement-breakpoint
ALTER TABLE "endpoints" ADD COLUMN "projects" text[];--> statement-breakpoint
ALTER TABLE "batches" ADD COLUMN "projects" text[];--> statement-breakpoint
CREATE INDEX "root_runs_by_activity" ON "runs" USING btree ("project","slot") WHERE num_nulls(root_id) <> 0;--> statement-breakpoint
CREATE INDEX "runs_by_state" ON "runs" USING btree ("state","project","slot");--> statement-breakpoint
CREATE INDEX "runs_needing_people" ON "runs" USING btree ("cause","project","slot") WHERE "runs"."state" in ('parked', 'blocked', 'stalled');