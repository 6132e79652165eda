CREATE TABLE "kept_invokes" (
	"run_id" uuid PRIMARY KEY NOT NULL,
	"given" text NOT NULL
);
