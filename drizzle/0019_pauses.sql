CREATE TABLE "pauses" (
	"tool" text NOT NULL,
	"project" text NOT NULL,
	"at" double precision NOT NULL,
	"by" text NOT NULL,
	CONSTRAINT "pauses_tool_project_pk" PRIMARY KEY("tool","project")
);
--> statement-breakpoint
CREATE INDEX "writes_by_time" ON "writes" USING btree ("tool",coalesce(released_at, at));