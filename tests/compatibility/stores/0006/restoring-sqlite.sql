BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0006');
CREATE TABLE attempts (
	remote_name TEXT NOT NULL,
	job_id TEXT NOT NULL,
	replica INTEGER NOT NULL,
	number INTEGER NOT NULL,
	platform TEXT NOT NULL,
	kind TEXT NOT NULL,
	nodes INTEGER NOT NULL,
	spec TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	state TEXT NOT NULL,
	reason TEXT,
	remote_id TEXT,
	remote_state TEXT,
	exit_code BIGINT,
	endpoint TEXT,
	started_at DATETIME,
	ended_at DATETIME,
	seen_at DATETIME,
	run_time BIGINT,
	estimated BOOLEAN NOT NULL,
	deadline DATETIME,
	copies JSON NOT NULL,
	move_at DATETIME,
	moving TEXT,
	user TEXT NOT NULL,
	org TEXT,
	sweep_id TEXT,
	accelerator TEXT,
	cards BIGINT NOT NULL,
	unit_price BIGINT,
	max_runtime BIGINT,
	scope JSON NOT NULL,
	sent_at DATETIME,
	doubt_until DATETIME,
	resend BOOLEAN NOT NULL,
	stopping BOOLEAN NOT NULL,
	stop_sent BOOLEAN NOT NULL,
	listed BOOLEAN NOT NULL,
	misses INTEGER NOT NULL,
	tries INTEGER NOT NULL,
	trouble TEXT,
	due_at DATETIME,
	lease TEXT, fruitless_creates INTEGER DEFAULT '0' NOT NULL, poll_part TEXT DEFAULT '' NOT NULL, card TEXT, cpu DOUBLE, memory_bytes BIGINT, run INTEGER DEFAULT '0' NOT NULL, stage TEXT CONSTRAINT attempts_stage_ck CHECK (stage IN ('due', 'done')), collect BOOLEAN DEFAULT 0 NOT NULL,
	CONSTRAINT attempts_pk PRIMARY KEY (remote_name),
	CONSTRAINT attempts_kind_ck CHECK (kind IN ('train', 'inference', 'benchmark', 'service', 'notebook')),
	CONSTRAINT attempts_state_ck CHECK (state IN ('submitting', 'pending', 'running', 'succeeded', 'failed', 'stopped', 'lost', 'refused')),
	CONSTRAINT attempts_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT attempts_copies_ck CHECK (copies IS NULL OR json_valid(copies) AND json_type(copies) = 'object'),
	CONSTRAINT attempts_scope_ck CHECK (scope IS NULL OR json_valid(scope) AND json_type(scope) = 'object'),
	CONSTRAINT attempts_job_id_replica_number_uq UNIQUE (job_id, replica, number)
);
INSERT INTO "attempts" VALUES('pcm8wo9tdddwnzu55ctt00000','dddwnzu55ctt',0,0,'east','train',1,'{"source_id":"a100-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"2","detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":"2.000000","priced_by_operator":false,"synced":true}','2026-11-30 12:00:00.000000','running',NULL,'k3837d50f64c8aab5e385a658b9341ec','running',NULL,NULL,'2026-11-30 12:00:00.000000',NULL,'2026-11-30 12:00:00.000000',NULL,0,NULL,'{}',NULL,NULL,'alice',NULL,NULL,'GPU',1,2000000,NULL,'{"workspace": "default-workspace"}','2026-11-30 12:00:00.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'d','A100',NULL,NULL,0,NULL,0);
CREATE TABLE audit (
	id INTEGER NOT NULL,
	at DATETIME NOT NULL,
	actor TEXT NOT NULL,
	topic TEXT NOT NULL,
	subject TEXT NOT NULL,
	action TEXT NOT NULL,
	old JSON,
	new JSON,
	reason TEXT, on_behalf_of TEXT,
	CONSTRAINT audit_pk PRIMARY KEY (id),
	CONSTRAINT audit_old_ck CHECK (old IS NULL OR json_valid(old) AND json_type(old) = 'object'),
	CONSTRAINT audit_new_ck CHECK (new IS NULL OR json_valid(new) AND json_type(new) = 'object')
);
INSERT INTO "audit" VALUES(1,'2026-11-30 12:00:00.000000','configuration','installation','timezone','set','{"timezone": "UTC"}','{"timezone": "Asia/Shanghai"}',NULL,NULL);
INSERT INTO "audit" VALUES(2,'2026-11-30 12:00:00.000000','sync','spec','1','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "0.50", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}',NULL,NULL);
INSERT INTO "audit" VALUES(3,'2026-11-30 12:00:00.000000','sync','spec','2','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(4,'2026-11-30 12:00:00.000000','sync','spec','3','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(5,'2026-11-30 12:00:00.000000','sync','spec','4','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(6,'2026-11-30 12:00:00.000000','sync','spec','5','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.50", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}',NULL,NULL);
INSERT INTO "audit" VALUES(7,'2026-11-30 12:00:00.000000','sync','spec','6','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(8,'2026-11-30 12:00:00.000000','sync','spec','7','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}',NULL,NULL);
INSERT INTO "audit" VALUES(9,'2026-11-30 12:00:00.000000','sync','spec','8','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(10,'2026-11-30 12:00:00.000000','sync','spec','9','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "8.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(11,'2026-11-30 12:00:00.000000','sync','spec','10','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "6.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(12,'2026-11-30 12:00:00.000000','sync','spec','11','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}',NULL,NULL);
INSERT INTO "audit" VALUES(13,'2026-11-30 12:00:00.000000','sync','spec','12','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(14,'2026-11-30 12:00:00.000000','operator','restore','database','restored',NULL,NULL,NULL,NULL);
CREATE TABLE catalogue_edits (
	token TEXT NOT NULL,
	CONSTRAINT catalogue_edits_pk PRIMARY KEY (token)
);
INSERT INTO "catalogue_edits" VALUES('657e028e865b36ff899dc7b8b51dac0f');
CREATE TABLE collections (
	id TEXT NOT NULL,
	attempt TEXT NOT NULL,
	folder TEXT NOT NULL,
	job_id TEXT NOT NULL,
	platform TEXT NOT NULL,
	state TEXT NOT NULL,
	message TEXT,
	files INTEGER NOT NULL,
	bytes BIGINT NOT NULL,
	metrics JSON NOT NULL,
	manifest TEXT,
	asked_at DATETIME NOT NULL,
	ready_at DATETIME,
	tries INTEGER NOT NULL,
	due_at DATETIME,
	lease TEXT,
	CONSTRAINT collections_pk PRIMARY KEY (id),
	CONSTRAINT collections_folder_ck CHECK (folder IN ('output', 'checkpoint')),
	CONSTRAINT collections_metrics_ck CHECK (metrics IS NULL OR json_valid(metrics) AND json_type(metrics) = 'object'),
	CONSTRAINT collections_state_ck CHECK (state IN ('not_collected', 'collecting', 'ready', 'failed', 'unavailable', 'expired')),
	CONSTRAINT collections_attempt_fk FOREIGN KEY(attempt) REFERENCES attempts (remote_name),
	CONSTRAINT collections_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id)
);
CREATE TABLE copies (
	type TEXT NOT NULL,
	name TEXT NOT NULL,
	platform TEXT NOT NULL,
	reference TEXT NOT NULL,
	CONSTRAINT copies_pk PRIMARY KEY (type, name, platform)
);
CREATE TABLE counters (
	metric TEXT NOT NULL,
	platform TEXT NOT NULL,
	operation TEXT NOT NULL,
	part TEXT NOT NULL,
	total DOUBLE NOT NULL,
	CONSTRAINT counters_pk PRIMARY KEY (metric, platform, operation, part)
);
INSERT INTO "counters" VALUES('call_time','east','active','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','east','active','sum',2.31161650000331064802e-02);
INSERT INTO "counters" VALUES('call_time','east','balance','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','east','balance','sum',9.39073300003201438812e-03);
INSERT INTO "counters" VALUES('call_time','east','create','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','east','create','sum',2.54261500003849505446e-03);
INSERT INTO "counters" VALUES('call_time','east','specs','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','east','specs','sum',1.942309399998976005e-02);
INSERT INTO "counters" VALUES('call_time','east','statuses','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','east','statuses','sum',6.22292600007767759962e-03);
INSERT INTO "counters" VALUES('call_time','west','active','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','west','active','sum',0.0243980579999743);
INSERT INTO "counters" VALUES('call_time','west','balance','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','west','balance','sum',0.00989812999989681);
INSERT INTO "counters" VALUES('call_time','west','specs','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','west','specs','sum',2.46452769999905285658e-02);
INSERT INTO "counters" VALUES('calls','east','active','ok',1.0);
INSERT INTO "counters" VALUES('calls','east','balance','ok',1.0);
INSERT INTO "counters" VALUES('calls','east','create','ok',1.0);
INSERT INTO "counters" VALUES('calls','east','specs','ok',1.0);
INSERT INTO "counters" VALUES('calls','east','statuses','ok',1.0);
INSERT INTO "counters" VALUES('calls','west','active','ok',1.0);
INSERT INTO "counters" VALUES('calls','west','balance','ok',1.0);
INSERT INTO "counters" VALUES('calls','west','specs','ok',1.0);
INSERT INTO "counters" VALUES('queue_wait','east','','1.0',1.0);
INSERT INTO "counters" VALUES('queue_wait','east','','sum',0.0);
CREATE TABLE deliveries (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	webhook TEXT NOT NULL,
	event_id BIGINT NOT NULL,
	job_id TEXT,
	payload JSON NOT NULL,
	state TEXT NOT NULL,
	tries INTEGER NOT NULL,
	problem TEXT,
	queued_at DATETIME NOT NULL,
	due_at DATETIME,
	ended_at DATETIME,
	lease TEXT,
	CONSTRAINT deliveries_webhook_fk FOREIGN KEY(webhook) REFERENCES webhooks (name),
	CONSTRAINT deliveries_payload_ck CHECK (payload IS NULL OR json_valid(payload) AND json_type(payload) = 'object'),
	CONSTRAINT deliveries_event_id_webhook_uq UNIQUE (event_id, webhook)
);
CREATE TABLE dependencies (
	after_id TEXT NOT NULL,
	job_id TEXT NOT NULL,
	CONSTRAINT dependencies_pk PRIMARY KEY (after_id, job_id),
	CONSTRAINT dependencies_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id)
);
CREATE TABLE duties (
	platform TEXT NOT NULL,
	duty TEXT NOT NULL,
	due_at DATETIME,
	woken_at DATETIME,
	lease TEXT,
	lease_until DATETIME,
	done_at DATETIME,
	served_until DATETIME,
	CONSTRAINT duties_pk PRIMARY KEY (platform, duty)
);
INSERT INTO "duties" VALUES('east','pcm.answer_inquiries',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.answer_inquiries',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.backfill_specs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.backfill_specs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.check_jobs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.check_jobs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.collect',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.collect',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.discard',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.discard',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.enforce_budgets',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.fetch_logs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.fetch_logs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.move_jobs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.place',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,'2026-11-30 12:00:00.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.poll','2026-11-30 12:00:01.000000',NULL,NULL,NULL,'2026-11-30 12:00:00.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.poll','2026-11-30 12:00:00.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.poll_parts',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.poll_parts',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.probe',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.probe',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.prune','2026-11-30 13:00:00.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.resolve_dependencies',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.run_schedules',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.send_webhooks',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.stage',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.stage',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.submit',NULL,NULL,NULL,NULL,'2026-11-30 12:00:00.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.submit',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.survey',NULL,NULL,NULL,NULL,'2026-11-30 12:01:00.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.survey','2026-11-30 12:00:00.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.sweep_strays','2026-11-30 12:00:06.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.sweep_strays','2026-11-30 12:00:06.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.sync_specs','2026-11-30 13:00:00.000000',NULL,NULL,NULL,'2026-11-30 12:00:00.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.sync_specs','2026-11-30 13:00:00.000000',NULL,NULL,NULL,'2026-11-30 12:00:00.000000',NULL);
INSERT INTO "duties" VALUES('','pcm.tick',NULL,NULL,NULL,NULL,'2026-11-30 12:00:00.000000','2026-11-30 12:01:20.000000');
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	at DATETIME NOT NULL,
	type TEXT NOT NULL,
	job_id TEXT,
	state TEXT,
	platform TEXT,
	message TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'2026-11-30 12:00:00.000000','accepted','dddwnzu55ctt','queued',NULL,'accepted for alice');
INSERT INTO "events" VALUES(2,'2026-11-30 12:00:00.000000','state','dddwnzu55ctt','submitting','east','placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)');
INSERT INTO "events" VALUES(3,'2026-11-30 12:00:00.000000','state','dddwnzu55ctt','pending','east','pending on east');
INSERT INTO "events" VALUES(4,'2026-11-30 12:00:00.000000','state','dddwnzu55ctt','running','east','running on east');
INSERT INTO "events" VALUES(5,'2026-11-30 12:00:00.000000','accepted','iy7vj5l92d91','queued',NULL,'accepted for bob');
INSERT INTO "events" VALUES(1796040000000000,'2026-11-30 12:00:00.000000','restored',NULL,NULL,NULL,'operator reported that the database was restored from a backup');
CREATE TABLE findings (
	id INTEGER NOT NULL,
	job_id TEXT NOT NULL,
	platform TEXT NOT NULL,
	sighting TEXT NOT NULL,
	scope JSON NOT NULL,
	CONSTRAINT findings_pk PRIMARY KEY (id),
	CONSTRAINT findings_scope_ck CHECK (scope IS NULL OR json_valid(scope) AND json_type(scope) = 'object')
);
INSERT INTO "findings" VALUES(1,'dddwnzu55ctt','east','{"id":"k3837d50f64c8aab5e385a658b9341ec","name":"pcm8wo9tdddwnzu55ctt00000","kind":"train","state":"running","word":"running","message":null,"started_at":"2026-11-30T12:00:00Z","ended_at":null,"run_seconds":60.0,"exit_code":null,"endpoint":null,"has_outputs":false}','{"workspace": "default-workspace"}');
CREATE TABLE gates (
	platform TEXT NOT NULL,
	kind TEXT NOT NULL,
	size TEXT NOT NULL,
	window INTEGER NOT NULL,
	refusals INTEGER NOT NULL,
	closed_until DATETIME,
	reason TEXT,
	CONSTRAINT gates_pk PRIMARY KEY (platform, kind, size),
	CONSTRAINT gates_platform_fk FOREIGN KEY(platform) REFERENCES platforms (name)
);
INSERT INTO "gates" VALUES('east','train','{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}',33,0,NULL,NULL);
CREATE TABLE imported (
	job_id TEXT NOT NULL,
	platform TEXT NOT NULL,
	earlier_id TEXT NOT NULL,
	past TEXT NOT NULL,
	spec TEXT,
	problem TEXT,
	tries INTEGER NOT NULL,
	due_at DATETIME,
	lease TEXT,
	CONSTRAINT imported_pk PRIMARY KEY (job_id),
	CONSTRAINT imported_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT imported_platform_fk FOREIGN KEY(platform) REFERENCES platforms (name),
	CONSTRAINT imported_platform_earlier_id_uq UNIQUE (platform, earlier_id)
);
CREATE TABLE inquiries (
	id TEXT NOT NULL,
	platform TEXT NOT NULL,
	topic TEXT NOT NULL,
	attempt TEXT,
	answer TEXT,
	due_at DATETIME,
	lease TEXT,
	expires_at DATETIME NOT NULL,
	CONSTRAINT inquiries_pk PRIMARY KEY (id)
);
CREATE TABLE installation (
	id TEXT NOT NULL,
	timezone TEXT,
	pruned_to BIGINT, require_org BOOLEAN, public_key TEXT,
	CONSTRAINT installation_pk PRIMARY KEY (id)
);
INSERT INTO "installation" VALUES('8wo9t','Asia/Shanghai',NULL,NULL,NULL);
CREATE TABLE job_entries (
	id TEXT NOT NULL,
	seq BIGINT NOT NULL,
	user TEXT NOT NULL,
	org TEXT,
	created_at DATETIME NOT NULL,
	CONSTRAINT job_entries_pk PRIMARY KEY (id)
);
INSERT INTO "job_entries" VALUES('dddwnzu55ctt',1,'alice',NULL,'2026-11-30 12:00:00.000000');
INSERT INTO "job_entries" VALUES('iy7vj5l92d91',2,'bob',NULL,'2026-11-30 12:00:00.000000');
CREATE TABLE job_terms (
	term TEXT NOT NULL,
	seq BIGINT NOT NULL,
	user TEXT NOT NULL,
	org TEXT,
	CONSTRAINT job_terms_pk PRIMARY KEY (term, seq)
);
INSERT INTO "job_terms" VALUES('kind=train',1,'alice',NULL);
INSERT INTO "job_terms" VALUES('name=running',1,'alice',NULL);
INSERT INTO "job_terms" VALUES('platform=east',1,'alice',NULL);
INSERT INTO "job_terms" VALUES('kind=train',2,'bob',NULL);
INSERT INTO "job_terms" VALUES('name=queued',2,'bob',NULL);
CREATE TABLE jobs (
	seq INTEGER NOT NULL,
	id TEXT NOT NULL,
	user TEXT NOT NULL,
	"key" TEXT,
	name TEXT,
	kind TEXT NOT NULL,
	document JSON NOT NULL,
	submitted JSON,
	org TEXT,
	priority INTEGER NOT NULL,
	sweep_id TEXT,
	point INTEGER,
	move_after BIGINT,
	candidates TEXT,
	"left" TEXT NOT NULL,
	saved BOOLEAN NOT NULL,
	release TEXT,
	blockers INTEGER NOT NULL,
	folder TEXT,
	shape TEXT NOT NULL,
	replicas INTEGER NOT NULL,
	nodes INTEGER NOT NULL,
	retries INTEGER NOT NULL,
	max_runtime BIGINT,
	max_wait BIGINT,
	state TEXT NOT NULL,
	reason TEXT,
	unplaced INTEGER NOT NULL,
	rejections JSON NOT NULL,
	halt TEXT,
	created_at DATETIME NOT NULL,
	ended_at DATETIME,
	wait_until DATETIME,
	alarm_at DATETIME, lane TEXT DEFAULT '' NOT NULL, prioritized BOOLEAN DEFAULT 0 NOT NULL, queued_at DATETIME, origin TEXT DEFAULT 'direct' NOT NULL, has_secrets BOOLEAN DEFAULT 0 NOT NULL, pipeline_id TEXT, step TEXT,
	CONSTRAINT jobs_pk PRIMARY KEY (seq),
	CONSTRAINT jobs_kind_ck CHECK (kind IN ('train', 'inference', 'benchmark', 'service', 'notebook')),
	CONSTRAINT jobs_state_ck CHECK (state IN ('saved', 'queued', 'submitting', 'pending', 'running', 'stopping', 'succeeded', 'failed', 'stopped')),
	CONSTRAINT jobs_sweep_id_fk FOREIGN KEY(sweep_id) REFERENCES sweeps (id),
	CONSTRAINT jobs_document_ck CHECK (document IS NULL OR json_valid(document) AND json_type(document) = 'object'),
	CONSTRAINT jobs_submitted_ck CHECK (submitted IS NULL OR json_valid(submitted) AND json_type(submitted) = 'object'),
	CONSTRAINT jobs_rejections_ck CHECK (rejections IS NULL OR json_valid(rejections) AND json_type(rejections) = 'object'),
	CONSTRAINT jobs_id_uq UNIQUE (id),
	CONSTRAINT jobs_user_key_uq UNIQUE (user, "key")
);
INSERT INTO "jobs" VALUES(1,'dddwnzu55ctt','alice',NULL,'running','train','{"name": "running", "user": "alice", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','cf078b2a8b885fb774da1afc7e248745',1,1,0,NULL,NULL,'running',NULL,0,'{}',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,'77824a73da4fcaf9c757a4b1acd9e5b7',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(2,'iy7vj5l92d91','bob',NULL,'queued','train','{"name": "queued", "user": "bob", "image": "img1", "command": "python train.py"}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','d5b4460383743a83a81602544bb0dd0a',1,1,0,NULL,NULL,'queued',NULL,1,'{}',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,'9435f50c260045b052b8146e0f5e145d',0,NULL,'direct',0,NULL,NULL);
CREATE TABLE lanes (
	id TEXT NOT NULL,
	user TEXT NOT NULL,
	org TEXT,
	priority INTEGER NOT NULL,
	prioritized BOOLEAN NOT NULL,
	jobs BIGINT NOT NULL,
	first_seq BIGINT NOT NULL,
	since DATETIME NOT NULL,
	weight BIGINT NOT NULL,
	shortest BIGINT,
	total_runtime DOUBLE NOT NULL,
	needs TEXT NOT NULL,
	due_at DATETIME,
	examined_in BIGINT NOT NULL,
	owners TEXT NOT NULL,
	CONSTRAINT lanes_pk PRIMARY KEY (id)
);
CREATE TABLE ledger (
	id INTEGER NOT NULL,
	at DATETIME NOT NULL,
	type TEXT NOT NULL,
	month TEXT NOT NULL,
	job_id TEXT NOT NULL,
	job_name TEXT,
	attempt TEXT NOT NULL,
	remote_id TEXT,
	user TEXT NOT NULL,
	org TEXT,
	kind TEXT NOT NULL,
	platform TEXT NOT NULL,
	accelerator TEXT,
	cards BIGINT NOT NULL,
	nodes INTEGER NOT NULL,
	unit_price BIGINT,
	run_time BIGINT NOT NULL,
	amount BIGINT,
	estimated BOOLEAN NOT NULL,
	reason TEXT,
	actor TEXT,
	CONSTRAINT ledger_pk PRIMARY KEY (id)
);
CREATE TABLE log_chunks (
	attempt TEXT NOT NULL,
	upto BIGINT NOT NULL,
	data BLOB NOT NULL,
	CONSTRAINT log_chunks_pk PRIMARY KEY (attempt, upto),
	CONSTRAINT log_chunks_attempt_fk FOREIGN KEY(attempt) REFERENCES logs (attempt)
);
CREATE TABLE logs (
	attempt TEXT NOT NULL,
	platform TEXT NOT NULL,
	cursor TEXT,
	size BIGINT NOT NULL,
	complete BOOLEAN NOT NULL,
	fetched_at DATETIME,
	problem TEXT,
	due_at DATETIME,
	lease TEXT, held_back TEXT, caught_up_at DATETIME, copy_until DATETIME, tail_wanted BOOLEAN, tail_at DATETIME, tail BLOB, tail_is_final BOOLEAN, remote_size BIGINT,
	CONSTRAINT logs_pk PRIMARY KEY (attempt),
	CONSTRAINT logs_attempt_fk FOREIGN KEY(attempt) REFERENCES attempts (remote_name)
);
CREATE TABLE managers (
	user TEXT NOT NULL,
	org TEXT NOT NULL,
	CONSTRAINT managers_pk PRIMARY KEY (user, org),
	CONSTRAINT managers_org_fk FOREIGN KEY(org) REFERENCES orgs (name) ON DELETE CASCADE
);
CREATE TABLE members (
	user TEXT NOT NULL,
	org TEXT NOT NULL,
	CONSTRAINT members_pk PRIMARY KEY (user, org),
	CONSTRAINT members_org_fk FOREIGN KEY(org) REFERENCES orgs (name)
);
CREATE TABLE orgs (
	name TEXT NOT NULL,
	CONSTRAINT orgs_pk PRIMARY KEY (name)
);
CREATE TABLE pipelines (
	seq INTEGER NOT NULL,
	id TEXT NOT NULL,
	user TEXT NOT NULL,
	org TEXT,
	"key" TEXT,
	name TEXT,
	document JSON NOT NULL,
	graph JSON NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pipelines_pk PRIMARY KEY (seq),
	CONSTRAINT pipelines_document_ck CHECK (document IS NULL OR json_valid(document) AND json_type(document) = 'object'),
	CONSTRAINT pipelines_graph_ck CHECK (graph IS NULL OR json_valid(graph) AND json_type(graph) = 'object'),
	CONSTRAINT pipelines_id_uq UNIQUE (id),
	CONSTRAINT pipelines_user_key_uq UNIQUE (user, "key")
);
CREATE TABLE platforms (
	name TEXT NOT NULL,
	type TEXT NOT NULL,
	cluster_id TEXT NOT NULL,
	abilities TEXT,
	max_active BIGINT,
	retired BOOLEAN NOT NULL,
	served_until DATETIME,
	health TEXT NOT NULL,
	health_message TEXT,
	held_since DATETIME,
	failures INTEGER NOT NULL,
	polled_at DATETIME,
	synced_at DATETIME,
	last_sync TEXT,
	balance TEXT,
	cordon TEXT,
	next_call_at DATETIME, clock_skew_seconds DOUBLE, max_cards TEXT, capacity TEXT, open_to_users BOOLEAN,
	CONSTRAINT platforms_pk PRIMARY KEY (name)
);
INSERT INTO "platforms" VALUES('east','octopus','1001','{"kinds":{"train":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"inference":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"benchmark":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"notebook":{"carries":["code","env","dataset","shell","command","secrets","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]}},"extras":["images","algorithms","datasets","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null,"enters_folder":false,"collects":["output"],"keeps_checkpoints":true,"checkpoints_need_files":false}',NULL,0,'2026-11-30 12:01:20.000000','ok',NULL,NULL,0,'2026-11-30 12:00:00.000000','2026-11-30 12:00:00.000000','{"platform":"east","at":"2026-11-30T12:00:00Z","error":null,"offered":6,"added":6,"changed":0,"withdrawn":0,"set_aside":[]}','"1000.000000"',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "platforms" VALUES('west','octopus','west','{"kinds":{"train":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"inference":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"benchmark":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"notebook":{"carries":["code","env","dataset","shell","command","secrets","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]}},"extras":["images","algorithms","datasets","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null,"enters_folder":false,"collects":["output"],"keeps_checkpoints":true,"checkpoints_need_files":false}',NULL,0,'2026-11-30 12:01:20.000000','ok',NULL,NULL,0,NULL,'2026-11-30 12:00:00.000000','{"platform":"west","at":"2026-11-30T12:00:00Z","error":null,"offered":6,"added":6,"changed":0,"withdrawn":0,"set_aside":[]}','"2000.000000"',NULL,NULL,NULL,'{"A100":64}',NULL,NULL);
CREATE TABLE poll_parts (
	platform TEXT NOT NULL,
	part TEXT NOT NULL,
	due_at DATETIME,
	lease TEXT,
	polled_at DATETIME,
	CONSTRAINT poll_parts_pk PRIMARY KEY (platform, part)
);
CREATE TABLE queue_changes (
	id INTEGER NOT NULL,
	urgency INTEGER NOT NULL,
	change TEXT NOT NULL,
	CONSTRAINT queue_changes_pk PRIMARY KEY (id)
);
INSERT INTO "queue_changes" VALUES(1,0,'{"lanes":["9435f50c260045b052b8146e0f5e145d"],"freed":[],"known_from_pass":null,"new_rules":[],"all_rules":false}');
CREATE TABLE queues (
	id INTEGER NOT NULL,
	platform TEXT NOT NULL,
	centre TEXT NOT NULL,
	queue TEXT NOT NULL,
	accelerator TEXT NOT NULL,
	card TEXT NOT NULL,
	CONSTRAINT queues_pk PRIMARY KEY (id),
	CONSTRAINT queues_platform_fk FOREIGN KEY(platform) REFERENCES platforms (name),
	CONSTRAINT queues_platform_centre_queue_accelerator_card_uq UNIQUE (platform, centre, queue, accelerator, card)
);
INSERT INTO "queues" VALUES(1,'east','','common-pool','CPU','');
INSERT INTO "queues" VALUES(2,'east','','common-pool','GPU','A100');
INSERT INTO "queues" VALUES(3,'east','','common-pool','ILUVATAR-GPGPU','BI-V100');
INSERT INTO "queues" VALUES(4,'east','','common-pool','NPU','ASCEND910');
INSERT INTO "queues" VALUES(5,'west','','common-pool','CPU','');
INSERT INTO "queues" VALUES(6,'west','','common-pool','GPU','A100');
INSERT INTO "queues" VALUES(7,'west','','common-pool','ILUVATAR-GPGPU','BI-V100');
INSERT INTO "queues" VALUES(8,'west','','common-pool','NPU','ASCEND910');
CREATE TABLE quotas (
	scope TEXT NOT NULL,
	subject TEXT NOT NULL,
	narrowing TEXT NOT NULL,
	"temporary" BOOLEAN NOT NULL,
	jobs BIGINT,
	cards BIGINT,
	budget BIGINT,
	stop_running BOOLEAN,
	expires_at DATETIME,
	CONSTRAINT quotas_pk PRIMARY KEY (scope, subject, narrowing, "temporary")
);
CREATE TABLE receipts (
	id TEXT NOT NULL,
	request TEXT NOT NULL,
	at DATETIME NOT NULL,
	status INTEGER NOT NULL,
	body BLOB NOT NULL,
	CONSTRAINT receipts_pk PRIMARY KEY (id)
);
CREATE TABLE reservations (
	job_id TEXT NOT NULL,
	bottleneck TEXT NOT NULL,
	claims TEXT NOT NULL,
	seq BIGINT NOT NULL,
	lane TEXT NOT NULL,
	user TEXT NOT NULL,
	priority INTEGER NOT NULL,
	prioritized BOOLEAN NOT NULL,
	waiting_since DATETIME NOT NULL,
	starts_at DATETIME NOT NULL,
	ends_at DATETIME NOT NULL,
	promised_at DATETIME,
	org TEXT,
	platform TEXT,
	CONSTRAINT reservations_pk PRIMARY KEY (job_id)
);
CREATE TABLE restarts (
	job_id TEXT NOT NULL,
	origin_id TEXT NOT NULL,
	CONSTRAINT restarts_pk PRIMARY KEY (job_id),
	CONSTRAINT restarts_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT restarts_origin_id_fk FOREIGN KEY(origin_id) REFERENCES jobs (id)
);
CREATE TABLE scene_orgs (
	scene TEXT NOT NULL,
	org TEXT NOT NULL,
	CONSTRAINT scene_orgs_pk PRIMARY KEY (scene, org),
	CONSTRAINT scene_orgs_org_fk FOREIGN KEY(org) REFERENCES orgs (name),
	CONSTRAINT scene_orgs_scene_fk FOREIGN KEY(scene) REFERENCES scenes (name) ON DELETE CASCADE
);
CREATE TABLE scene_specs (
	scene TEXT NOT NULL,
	spec_id INTEGER NOT NULL,
	CONSTRAINT scene_specs_pk PRIMARY KEY (scene, spec_id),
	CONSTRAINT scene_specs_scene_fk FOREIGN KEY(scene) REFERENCES scenes (name) ON DELETE CASCADE,
	CONSTRAINT scene_specs_spec_id_fk FOREIGN KEY(spec_id) REFERENCES specs (id)
);
CREATE TABLE scenes (
	name TEXT NOT NULL,
	kind TEXT NOT NULL,
	CONSTRAINT scenes_pk PRIMARY KEY (name)
);
CREATE TABLE scheduler (
	id INTEGER NOT NULL,
	passes BIGINT NOT NULL,
	rules TEXT NOT NULL,
	platforms TEXT NOT NULL,
	reviewed_to TEXT NOT NULL,
	reviewed_at DATETIME NOT NULL,
	CONSTRAINT scheduler_pk PRIMARY KEY (id)
);
INSERT INTO "scheduler" VALUES(1,3,'bc26e0b68b3812d2','{"east":["3c02bac694e165f7","26a2267eb8c8296c"],"west":["3c02bac694e165f7","26a2267eb8c8296c"]}','','2026-11-30 12:00:00.000000');
CREATE TABLE schedules (
	user TEXT NOT NULL,
	name TEXT NOT NULL,
	cron TEXT NOT NULL,
	timezone TEXT NOT NULL,
	overlap TEXT NOT NULL,
	document JSON NOT NULL,
	folder TEXT,
	rights TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	next_at DATETIME,
	planned_at DATETIME NOT NULL,
	restored_at DATETIME,
	last_at DATETIME,
	last_outcome TEXT,
	last_message TEXT,
	last_run TEXT,
	CONSTRAINT schedules_pk PRIMARY KEY (user, name),
	CONSTRAINT schedules_document_ck CHECK (document IS NULL OR json_valid(document) AND json_type(document) = 'object'),
	CONSTRAINT schedules_last_outcome_ck CHECK (last_outcome IN ('submitted', 'skipped', 'refused')),
	CONSTRAINT schedules_overlap_ck CHECK (overlap IN ('skip', 'allow', 'replace')),
	CONSTRAINT schedules_rights_ck CHECK (rights IN ('direct', 'owner', 'plain_user'))
);
CREATE TABLE secrets (
	user TEXT NOT NULL,
	name TEXT NOT NULL,
	version TEXT NOT NULL,
	sealed TEXT NOT NULL,
	set_at DATETIME NOT NULL,
	CONSTRAINT secrets_pk PRIMARY KEY (user, name)
);
CREATE TABLE sent_secrets (
	job_id TEXT NOT NULL,
	version TEXT NOT NULL,
	user TEXT NOT NULL,
	name TEXT NOT NULL,
	sealed TEXT NOT NULL,
	CONSTRAINT sent_secrets_pk PRIMARY KEY (job_id, version),
	CONSTRAINT sent_secrets_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id)
);
CREATE TABLE sessions (
	digest TEXT NOT NULL,
	token_id TEXT NOT NULL,
	owns_token BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	expires_at DATETIME NOT NULL,
	CONSTRAINT sessions_pk PRIMARY KEY (digest),
	CONSTRAINT sessions_token_id_fk FOREIGN KEY(token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
CREATE TABLE shares (
	day DATE NOT NULL,
	org TEXT NOT NULL,
	user TEXT NOT NULL,
	seconds DOUBLE NOT NULL,
	CONSTRAINT shares_pk PRIMARY KEY (day, org, user)
);
CREATE TABLE snapshot_jobs (
	snapshot_id TEXT NOT NULL,
	job_id TEXT NOT NULL,
	CONSTRAINT snapshot_jobs_pk PRIMARY KEY (snapshot_id, job_id),
	CONSTRAINT snapshot_jobs_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT snapshot_jobs_snapshot_id_fk FOREIGN KEY(snapshot_id) REFERENCES snapshots (id) ON DELETE CASCADE
);
CREATE TABLE snapshot_pins (
	snapshot_id TEXT NOT NULL,
	holder TEXT NOT NULL,
	CONSTRAINT snapshot_pins_pk PRIMARY KEY (snapshot_id, holder),
	CONSTRAINT snapshot_pins_snapshot_id_fk FOREIGN KEY(snapshot_id) REFERENCES snapshots (id)
);
CREATE TABLE snapshots (
	id TEXT NOT NULL,
	user TEXT NOT NULL,
	digest TEXT NOT NULL,
	state TEXT NOT NULL,
	files INTEGER NOT NULL,
	bytes BIGINT NOT NULL,
	used_at DATETIME NOT NULL,
	CONSTRAINT snapshots_pk PRIMARY KEY (id),
	CONSTRAINT snapshots_state_ck CHECK (state IN ('uploading', 'stored', 'expired'))
);
CREATE TABLE sources (
	source_id TEXT NOT NULL,
	job_id TEXT NOT NULL,
	CONSTRAINT sources_pk PRIMARY KEY (source_id, job_id),
	CONSTRAINT sources_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT sources_source_id_fk FOREIGN KEY(source_id) REFERENCES jobs (id)
);
CREATE TABLE specs (
	id INTEGER NOT NULL,
	platform TEXT NOT NULL,
	centre TEXT NOT NULL,
	queue TEXT NOT NULL,
	source_id TEXT NOT NULL,
	kinds TEXT NOT NULL,
	accelerator TEXT,
	card TEXT,
	cards INTEGER NOT NULL,
	cpu DOUBLE,
	memory_bytes BIGINT,
	card_memory_bytes BIGINT,
	shared_memory_bytes BIGINT,
	internet BOOLEAN,
	max_nodes BIGINT,
	price TEXT,
	detail JSON NOT NULL,
	status TEXT NOT NULL,
	available BOOLEAN NOT NULL,
	unit_price BIGINT,
	priced_by_operator BOOLEAN NOT NULL,
	synced BOOLEAN NOT NULL,
	queue_id INTEGER NOT NULL, max_runtime BIGINT, default_cpu DOUBLE, default_memory_bytes BIGINT, default_memory_per_cpu_bytes BIGINT, cpu_step DOUBLE,
	CONSTRAINT specs_pk PRIMARY KEY (id),
	CONSTRAINT specs_platform_fk FOREIGN KEY(platform) REFERENCES platforms (name),
	CONSTRAINT specs_queue_id_fk FOREIGN KEY(queue_id) REFERENCES queues (id),
	CONSTRAINT specs_detail_ck CHECK (detail IS NULL OR json_valid(detail) AND json_type(detail) = 'object'),
	CONSTRAINT specs_platform_centre_queue_source_id_uq UNIQUE (platform, centre, queue, source_id)
);
INSERT INTO "specs" VALUES(1,'east','','common-pool','cpu-4','["train","inference","notebook","service","benchmark"]','CPU',NULL,0,4.0,34359738368,NULL,4294967296,NULL,NULL,'"0.5"','{"name": "4 CPUs"}','on_shelf',1,500000,0,1,1,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(2,'east','','common-pool','a100-1','["train","inference","notebook","service","benchmark"]','GPU','A100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"2"','{"name": "1xA100"}','on_shelf',1,2000000,0,1,2,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(3,'east','','common-pool','a100-2','["train","inference","notebook","service","benchmark"]','GPU','A100',2,16.0,137438953472,NULL,17179869184,NULL,NULL,'"4"','{"name": "2xA100"}','on_shelf',1,4000000,0,1,2,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(4,'east','','common-pool','a100-80g-1','["train","inference","notebook","service","benchmark"]','GPU','A100',1,8.0,68719476736,85899345920,8589934592,NULL,NULL,'"3"','{"name": "1xA100 80G"}','on_shelf',1,3000000,0,1,2,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(5,'east','','common-pool','ascend910-1','["train","inference","notebook","service","benchmark"]','NPU','ASCEND910',1,24.0,206158430208,NULL,25769803776,NULL,NULL,'"1.5"','{"name": "1xAscend 910"}','on_shelf',1,1500000,0,1,4,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(6,'east','','common-pool','bi-v100-1','["train","inference","notebook","service","benchmark"]','ILUVATAR-GPGPU','BI-V100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"1"','{"name": "1xBI-V100"}','on_shelf',1,1000000,0,1,3,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(7,'west','','common-pool','cpu-4','["train","inference","notebook","service","benchmark"]','CPU',NULL,0,4.0,34359738368,NULL,4294967296,NULL,NULL,'"0.5"','{"name": "4 CPUs"}','on_shelf',1,1000000,0,1,5,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(8,'west','','common-pool','a100-1','["train","inference","notebook","service","benchmark"]','GPU','A100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"2"','{"name": "1xA100"}','on_shelf',1,4000000,0,1,6,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(9,'west','','common-pool','a100-2','["train","inference","notebook","service","benchmark"]','GPU','A100',2,16.0,137438953472,NULL,17179869184,NULL,NULL,'"4"','{"name": "2xA100"}','on_shelf',1,8000000,0,1,6,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(10,'west','','common-pool','a100-80g-1','["train","inference","notebook","service","benchmark"]','GPU','A100',1,8.0,68719476736,85899345920,8589934592,NULL,NULL,'"3"','{"name": "1xA100 80G"}','on_shelf',1,6000000,0,1,6,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(11,'west','','common-pool','ascend910-1','["train","inference","notebook","service","benchmark"]','NPU','ASCEND910',1,24.0,206158430208,NULL,25769803776,NULL,NULL,'"1.5"','{"name": "1xAscend 910"}','on_shelf',1,3000000,0,1,8,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(12,'west','','common-pool','bi-v100-1','["train","inference","notebook","service","benchmark"]','ILUVATAR-GPGPU','BI-V100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"1"','{"name": "1xBI-V100"}','on_shelf',1,2000000,0,1,7,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE spending (
	month TEXT NOT NULL,
	user TEXT NOT NULL,
	org TEXT NOT NULL,
	kind TEXT NOT NULL,
	platform TEXT NOT NULL,
	accelerator TEXT NOT NULL,
	amount BIGINT NOT NULL,
	CONSTRAINT spending_pk PRIMARY KEY (month, user, org, kind, platform, accelerator)
);
CREATE TABLE stagings (
	id TEXT NOT NULL,
	platform TEXT NOT NULL,
	job_id TEXT NOT NULL,
	replica INTEGER NOT NULL,
	run INTEGER NOT NULL,
	spec TEXT NOT NULL,
	copies JSON NOT NULL,
	scope JSON NOT NULL,
	began_at DATETIME NOT NULL,
	notes JSON,
	tries INTEGER NOT NULL,
	due_at DATETIME,
	lease TEXT,
	CONSTRAINT stagings_pk PRIMARY KEY (id),
	CONSTRAINT stagings_copies_ck CHECK (copies IS NULL OR json_valid(copies) AND json_type(copies) = 'object'),
	CONSTRAINT stagings_notes_ck CHECK (notes IS NULL OR json_valid(notes) AND json_type(notes) = 'object'),
	CONSTRAINT stagings_scope_ck CHECK (scope IS NULL OR json_valid(scope) AND json_type(scope) = 'object'),
	CONSTRAINT stagings_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id)
);
CREATE TABLE strays (
	platform TEXT NOT NULL,
	remote_id TEXT NOT NULL,
	remote_name TEXT NOT NULL,
	kind TEXT NOT NULL,
	job_id TEXT,
	found_at DATETIME NOT NULL,
	gone_at DATETIME,
	CONSTRAINT strays_pk PRIMARY KEY (platform, remote_id),
	CONSTRAINT strays_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id)
);
CREATE TABLE surveys (
	platform TEXT NOT NULL,
	began_at DATETIME NOT NULL,
	since DATETIME NOT NULL,
	state TEXT NOT NULL,
	problem TEXT,
	CONSTRAINT surveys_pk PRIMARY KEY (platform)
);
INSERT INTO "surveys" VALUES('east','2026-11-30 12:00:00.000000','2026-11-30 12:00:00.000000','listed',NULL);
INSERT INTO "surveys" VALUES('west','2026-11-30 12:00:00.000000','2026-11-30 12:00:00.000000','waiting',NULL);
CREATE TABLE sweeps (
	id TEXT NOT NULL,
	user TEXT NOT NULL,
	"key" TEXT,
	name TEXT,
	document JSON NOT NULL,
	created_at DATETIME NOT NULL,
	max_parallel INTEGER,
	pause_after_failures INTEGER,
	failures_in_a_row INTEGER NOT NULL,
	paused BOOLEAN NOT NULL,
	CONSTRAINT sweeps_pk PRIMARY KEY (id),
	CONSTRAINT sweeps_document_ck CHECK (document IS NULL OR json_valid(document) AND json_type(document) = 'object'),
	CONSTRAINT sweeps_user_key_uq UNIQUE (user, "key")
);
CREATE TABLE tokens (
	id TEXT NOT NULL,
	user TEXT NOT NULL,
	digest TEXT NOT NULL,
	description TEXT,
	from_sign_in BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	expires_at DATETIME NOT NULL,
	revoked_at DATETIME,
	CONSTRAINT tokens_pk PRIMARY KEY (id),
	CONSTRAINT tokens_user_fk FOREIGN KEY(user) REFERENCES users (name),
	CONSTRAINT tokens_digest_uq UNIQUE (digest)
);
CREATE TABLE users (
	name TEXT NOT NULL,
	folded_name TEXT NOT NULL,
	role TEXT NOT NULL,
	disabled BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	oidc_subject TEXT,
	CONSTRAINT users_pk PRIMARY KEY (name),
	CONSTRAINT users_role_ck CHECK (role IN ('user', 'viewer', 'service', 'operator')),
	CONSTRAINT users_folded_name_uq UNIQUE (folded_name),
	CONSTRAINT users_oidc_subject_uq UNIQUE (oidc_subject)
);
CREATE TABLE waits (
	shape TEXT NOT NULL,
	reason TEXT NOT NULL,
	CONSTRAINT waits_pk PRIMARY KEY (shape)
);
INSERT INTO "waits" VALUES('9435f50c260045b052b8146e0f5e145d','{"code":"restoring","message":"the database was restored, and jobs wait until every platform has been listed; see `pcm db recovery`"}');
CREATE TABLE webhooks (
	name TEXT NOT NULL,
	cursor BIGINT NOT NULL,
	failures INTEGER NOT NULL,
	paused_until DATETIME,
	problem TEXT,
	CONSTRAINT webhooks_pk PRIMARY KEY (name)
);
CREATE TABLE workers (
	id TEXT NOT NULL,
	host TEXT NOT NULL,
	queues TEXT NOT NULL,
	alive_until DATETIME NOT NULL,
	settings TEXT NOT NULL,
	edited TEXT NOT NULL,
	CONSTRAINT workers_pk PRIMARY KEY (id)
);
INSERT INTO "workers" VALUES('5b7e92007c844e62ba549e59b3273e47','worker-1','["pcm.control","pcm.platform.east","pcm.platform.west"]','2026-11-30 12:01:20.000000','{"pcm.platform.east":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms.east.type":"octopus","platforms.east.auto_shelve":"true","platforms.east.price_factor":"1","platforms.east.sync_interval":"1h","platforms.east.cluster_id":"1001","platforms.east.poll_interval":"1s","platforms.east.request_timeout":"20s","platforms.east.lookup_grace":"10s","platforms.east.rate_limit":"not set","platforms.east.max_active":"not set","platforms.east.max_cards":"not set","platforms.east.url":"https://east.example.org","platforms.east.ca_file":"not set","platforms.east.username":"pcm@example.test","platforms.east.pool":"common-pool","platforms.east.workspace":"default-workspace","platforms.east.log_lag":"2s","platforms.east.output_lag":"1m","platforms.east.addr":"not set"},"pcm.platform.west":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms.west.type":"octopus","platforms.west.auto_shelve":"true","platforms.west.price_factor":"2","platforms.west.sync_interval":"1h","platforms.west.cluster_id":"not set","platforms.west.poll_interval":"1s","platforms.west.request_timeout":"20s","platforms.west.lookup_grace":"10s","platforms.west.rate_limit":"not set","platforms.west.max_active":"not set","platforms.west.url":"https://west.example.org","platforms.west.ca_file":"not set","platforms.west.username":"pcm@example.test","platforms.west.pool":"common-pool","platforms.west.workspace":"default-workspace","platforms.west.log_lag":"2s","platforms.west.output_lag":"1m","platforms.west.addr":"not set"},"pcm.control":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms":"east, west","retention.events":"not set","retention.deliveries":"7d","retention.logs":"not set","retention.snapshots":"30d","retention.outputs":"90d"}}','{"pcm.control":[],"pcm.platform.east":[],"pcm.platform.west":[]}');
CREATE INDEX audit_by_subject ON audit (topic, subject, id);
CREATE INDEX events_by_job ON events (job_id, id);
CREATE INDEX findings_by_job ON findings (job_id);
CREATE INDEX ledger_by_job ON ledger (job_id);
CREATE INDEX ledger_by_month ON ledger (month);
CREATE UNIQUE INDEX ledger_once ON ledger (attempt, month) WHERE type = 'charge';
CREATE INDEX deliveries_by_state ON deliveries (state, ended_at);
CREATE INDEX deliveries_due ON deliveries (webhook, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_pending ON deliveries (webhook, job_id) WHERE ended_at IS NULL;
CREATE INDEX jobs_alarms ON jobs (alarm_at) WHERE alarm_at IS NOT NULL;
CREATE INDEX jobs_by_state ON jobs (state, seq);
CREATE INDEX jobs_by_sweep ON jobs (sweep_id, seq) WHERE sweep_id IS NOT NULL;
CREATE INDEX jobs_failures ON jobs (state, ended_at) WHERE state = 'failed';
CREATE INDEX attempts_due ON attempts (platform, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX attempts_moves ON attempts (move_at) WHERE move_at IS NOT NULL;
CREATE UNIQUE INDEX attempts_one_live ON attempts (job_id, replica) WHERE ended_at IS NULL;
CREATE INDEX imported_due ON imported (platform, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX restarts_by_origin ON restarts (origin_id);
CREATE INDEX logs_due ON logs (platform, due_at) WHERE due_at IS NOT NULL;
CREATE TRIGGER ledger_no_update BEFORE UPDATE ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only: add a correction instead'); END;
CREATE TRIGGER ledger_no_delete BEFORE DELETE ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only: add a correction instead'); END;
CREATE TRIGGER ledger_no_replace BEFORE INSERT ON ledger WHEN EXISTS (SELECT 1 FROM ledger WHERE id = NEW.id) OR (NEW.type = 'charge' AND EXISTS (SELECT 1 FROM ledger WHERE type = 'charge' AND attempt = NEW.attempt AND month = NEW.month)) BEGIN SELECT RAISE(ABORT, 'the ledger is append-only: add a correction instead'); END;
CREATE INDEX attempts_live ON attempts (platform, poll_part) WHERE ended_at IS NULL;
CREATE INDEX poll_parts_due ON poll_parts (platform, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_in_lanes ON jobs (lane, seq) WHERE unplaced > 0;
CREATE INDEX jobs_by_runtime ON jobs (lane, max_runtime, seq) WHERE unplaced > 0;
CREATE INDEX attempts_live_by_user ON attempts (user) WHERE ended_at IS NULL;
CREATE INDEX attempts_live_by_org ON attempts (org) WHERE ended_at IS NULL AND org IS NOT NULL;
CREATE INDEX attempts_live_by_sweep ON attempts (sweep_id) WHERE ended_at IS NULL AND sweep_id IS NOT NULL;
CREATE INDEX lanes_by_pass ON lanes (examined_in);
CREATE INDEX lanes_due ON lanes (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX lanes_empty ON lanes (examined_in) WHERE jobs = 0;
CREATE INDEX reservations_by_user ON reservations (user);
CREATE INDEX reservations_by_org ON reservations (org) WHERE org IS NOT NULL;
CREATE INDEX reservations_by_platform ON reservations (platform) WHERE platform IS NOT NULL;
CREATE INDEX queue_changes_in_order ON queue_changes (urgency, id);
CREATE INDEX tokens_by_user ON tokens (user);
CREATE INDEX receipts_by_age ON receipts (at);
CREATE INDEX jobs_by_user_and_state ON jobs (user, state, seq);
CREATE INDEX jobs_by_org_and_state ON jobs (org, state, seq) WHERE org IS NOT NULL;
CREATE INDEX job_entries_by_user_and_id ON job_entries (user, id);
CREATE INDEX job_entries_by_org_and_user ON job_entries (org, user, seq) WHERE org IS NOT NULL;
CREATE INDEX job_entries_by_time ON job_entries (created_at, seq);
CREATE INDEX job_entries_by_user_and_time ON job_entries (user, created_at, seq);
CREATE INDEX job_entries_by_org_and_time ON job_entries (org, created_at, seq) WHERE org IS NOT NULL;
CREATE INDEX job_terms_by_user ON job_terms (user, term, seq);
CREATE INDEX job_terms_by_org ON job_terms (org, term, seq) WHERE org IS NOT NULL;
CREATE TRIGGER jobs_index_insert AFTER INSERT ON jobs BEGIN INSERT INTO job_entries (id, seq, "user", org, created_at) SELECT id, seq, "user", org, created_at FROM (SELECT * FROM jobs WHERE seq = NEW.seq) AS job; INSERT INTO job_terms (term, seq, "user", org) SELECT 'kind=' || job.kind, seq, "user", org
        FROM (SELECT * FROM jobs WHERE seq = NEW.seq) AS job WHERE job.kind IS NOT NULL UNION ALL SELECT 'name=' || job.name, seq, "user", org
        FROM (SELECT * FROM jobs WHERE seq = NEW.seq) AS job WHERE job.name IS NOT NULL UNION ALL SELECT 'key=' || job.key, seq, "user", org
        FROM (SELECT * FROM jobs WHERE seq = NEW.seq) AS job WHERE job.key IS NOT NULL; INSERT INTO job_terms (term, seq, "user", org)
        SELECT 'label=' || label.key || CASE WHEN has_value THEN '=' || label.value ELSE '' END,
            job.seq, job."user", job.org
        FROM (SELECT * FROM jobs WHERE seq = NEW.seq) AS job, json_each(job.document, '$.labels') AS label,
            (SELECT true AS has_value UNION ALL SELECT false) AS form; END;
CREATE TRIGGER attempts_index_insert AFTER INSERT ON attempts BEGIN INSERT INTO job_terms (term, seq, "user", org) SELECT 'platform=' || run.platform, (SELECT jobs.seq FROM jobs WHERE id = run.job_id), run."user", run.org
        FROM (SELECT * FROM attempts WHERE remote_name = NEW.remote_name) AS run WHERE true ON CONFLICT DO NOTHING; END;
CREATE TRIGGER attempts_index_delete AFTER DELETE ON attempts BEGIN DELETE FROM job_terms WHERE (term, seq) IN (
        SELECT 'platform=' || run.platform, (SELECT seq FROM jobs WHERE id = run.job_id)
        FROM (SELECT OLD.job_id AS job_id, OLD.platform AS platform) AS run WHERE NOT EXISTS (
            SELECT 1 FROM attempts WHERE job_id = run.job_id AND platform = run.platform)); END;
CREATE TRIGGER imported_index_insert AFTER INSERT ON imported BEGIN INSERT INTO job_terms (term, seq, "user", org) SELECT 'platform=' || run.platform, (SELECT jobs.seq FROM jobs WHERE id = run.job_id), (SELECT jobs."user" FROM jobs WHERE id = run.job_id), (SELECT jobs.org FROM jobs WHERE id = run.job_id)
        FROM (SELECT * FROM imported WHERE job_id = NEW.job_id) AS run WHERE true ON CONFLICT DO NOTHING; END;
CREATE INDEX snapshots_by_use ON snapshots (state, used_at);
CREATE UNIQUE INDEX snapshots_stored ON snapshots (user, digest) WHERE state = 'stored';
CREATE INDEX snapshot_pins_by_holder ON snapshot_pins (holder);
CREATE INDEX stagings_by_job ON stagings (job_id);
CREATE INDEX stagings_due ON stagings (platform, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX collections_by_attempt ON collections (attempt);
CREATE INDEX collections_by_job ON collections (job_id);
CREATE INDEX collections_due ON collections (platform, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX collections_ready ON collections (ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX sent_secrets_by_version ON sent_secrets (version);
CREATE INDEX pipelines_by_org ON pipelines (org, seq) WHERE org IS NOT NULL;
CREATE INDEX pipelines_by_user ON pipelines (user, seq);
CREATE INDEX jobs_by_pipeline ON jobs (pipeline_id, seq) WHERE pipeline_id IS NOT NULL;
CREATE INDEX schedules_due ON schedules (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX schedules_planned ON schedules (planned_at) WHERE next_at IS NOT NULL;
CREATE INDEX sessions_by_token ON sessions (token_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',1796040000000000);
COMMIT;
