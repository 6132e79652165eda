CREATE TABLE "shared_keys" (
	"digest" text PRIMARY KEY NOT NULL,
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL
);
