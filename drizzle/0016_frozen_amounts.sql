CREATE TABLE "frozen_amounts" (
	"population" integer PRIMARY KEY NOT NULL,
	"amounts" text NOT NULL
);
--> statement-breakpoint
CREATE INDEX "proposals_by_run" ON "proposals" USING btree ("run_id");