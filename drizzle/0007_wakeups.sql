CREATE TABLE "wakeups" (
	"run_id" uuid PRIMARY KEY NOT NULL,
	"root_id" uuid NOT NULL,
	"program" text NOT NULL,
	"since" double precision NOT NULL
);
--> statement-breakpoint
CREATE INDEX "wakeups_by_program" ON "wakeups" USING btree ("program","since");--> statement-breakpoint
CREATE INDEX "root_runs_by_activity" ON "runs" USING btree ("slot") WHERE strpos(head, '"parent":{') = 0;