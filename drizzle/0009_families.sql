DROP INDEX "root_runs_by_activity";--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "parent_id" uuid;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "root_id" uuid;--> statement-breakpoint
UPDATE runs SET
  parent_id = substring(head from '"parent":\{"run":"([0-9a-f-]{36})"')::uuid,
  root_id = substring(head from '"parent":\{"run":"[0-9a-f-]{36}","root":"([0-9a-f-]{36})"')::uuid
WHERE head LIKE '%"parent":{"run":"%';--> statement-breakpoint
CREATE INDEX "runs_by_root" ON "runs" USING btree ("root_id") WHERE "runs"."root_id" is not null;--> statement-breakpoint
CREATE INDEX "open_branches" ON "runs" USING btree ("parent_id") WHERE "runs"."parent_id" is not null and "runs"."state" <> 'closed';--> statement-breakpoint
CREATE INDEX "root_runs_by_activity" ON "runs" USING btree ("slot") WHERE num_nulls(root_id) <> 0;