DROP INDEX "root_runs_by_activity";--> statement-breakpoint
CREATE INDEX "root_runs_by_activity" ON "runs" USING btree ("slot") WHERE head not like '%"parent":{%';