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
INSERT INTO "attempts" VALUES('pcmvfohxnxymnk0kuczm00000','nxymnk0kuczm',0,0,'east','train',2,'{"source_id":"a100-2","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":2,"cpu":16.0,"memory_bytes":137438953472,"card_memory_bytes":null,"shared_memory_bytes":17179869184,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"4","detail":{"name":"2xA100"},"id":3,"platform":"east","status":"on_shelf","available":true,"unit_price":"3.750000","priced_by_operator":true,"synced":true}','2026-11-30 12:00:00.000000','succeeded',NULL,'kaef9282cc47b8866aced31c052a42ea','succeeded',NULL,NULL,'2026-11-30 12:00:00.000000','2026-11-30 17:00:00.000000','2026-11-30 17:00:00.000000',18000000000,0,NULL,'{}',NULL,NULL,'alice','vision',NULL,'GPU',4,3750000,NULL,'{"workspace": "default-workspace"}','2026-11-30 12:00:00.000000',NULL,0,0,0,0,0,0,NULL,NULL,NULL,0,'n','A100',NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxiu7fvyejux1i00000','iu7fvyejux1i',0,0,'east','inference',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:00:00.000000','failed','{"code":"job_failed","message":"failed on east"}','k2e6b36ba5894ead030142ad4462d87f','failed',NULL,NULL,'2026-11-30 17:00:00.000000','2026-11-30 17:10:01.000000','2026-11-30 17:10:02.000000',601000000,0,'2026-11-30 18:00:00.000000','{}',NULL,NULL,'bob','speech',NULL,'CPU',0,500000,3600000000,'{"workspace": "default-workspace"}','2026-11-30 17:00:00.000000',NULL,0,0,0,0,0,0,NULL,NULL,NULL,0,'i',NULL,NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxiu7fvyejux1i00001','iu7fvyejux1i',0,1,'east','inference',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:10:02.000000','failed','{"code":"job_failed","message":"failed on east"}','k1c8fcd64d098d73c7b8a6096ee7053b','failed',NULL,NULL,'2026-11-30 17:10:03.000000','2026-11-30 17:20:04.000000','2026-11-30 17:20:05.000000',601000000,0,'2026-11-30 18:10:03.000000','{}',NULL,NULL,'bob','speech',NULL,'CPU',0,500000,3600000000,'{"workspace": "default-workspace"}','2026-11-30 17:10:02.000000',NULL,0,0,0,0,0,0,NULL,NULL,NULL,0,'i',NULL,NULL,NULL,1,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxye5spy7rv1pq00000','ye5spy7rv1pq',0,0,'west','benchmark',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":7,"platform":"west","status":"on_shelf","available":true,"unit_price":"1.000000","priced_by_operator":false,"synced":true}','2026-11-30 17:20:06.000000','stopped',NULL,'ke0ec8b917a169504c4fad0dfefa659f','stopped',NULL,NULL,'2026-11-30 17:20:06.000000','2026-11-30 17:35:06.000000','2026-11-30 17:35:06.000000',900000000,0,NULL,'{}',NULL,NULL,'carol','vision',NULL,'CPU',0,1000000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:20:06.000000',NULL,0,1,1,0,0,1,NULL,NULL,NULL,0,'y',NULL,NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxkw7d329ale4u00000','kw7d329ale4u',0,0,'west','benchmark',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":7,"platform":"west","status":"on_shelf","available":true,"unit_price":"1.000000","priced_by_operator":false,"synced":true}','2026-11-30 17:35:06.000000','running',NULL,'k75b21c099186afcc477f4f19703d17e','running',NULL,NULL,'2026-11-30 17:35:06.000000',NULL,'2026-11-30 17:35:06.000000',NULL,0,NULL,'{}',NULL,NULL,'carol','vision',NULL,'CPU',0,1000000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:35:06.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'k',NULL,NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxindng8g4i0t400000','indng8g4i0t4',0,0,'east','train',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:35:06.000000','succeeded',NULL,'kf6497ac06e3358af2bdc70cca33b2fb','succeeded',NULL,NULL,'2026-11-30 17:35:07.000000','2026-11-30 17:36:07.000000','2026-11-30 17:36:07.000000',60000000,0,NULL,'{}',NULL,NULL,'alice','vision',NULL,'CPU',0,500000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:35:07.000000',NULL,0,0,0,0,0,0,NULL,NULL,NULL,0,'i',NULL,NULL,NULL,0,'done',1);
INSERT INTO "attempts" VALUES('pcmvfohxqajwvurheijd00000','qajwvurheijd',0,0,'east','train',1,'{"source_id":"ascend910-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"NPU","card":"ASCEND910","cards":1,"cpu":24.0,"memory_bytes":206158430208,"card_memory_bytes":null,"shared_memory_bytes":25769803776,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"1.5","detail":{"name":"1xAscend 910"},"id":5,"platform":"east","status":"on_shelf","available":true,"unit_price":"1.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:36:08.000000','running',NULL,'k70d8b4f15ddb7f3de331b5534eb3d12','running',NULL,NULL,'2026-11-30 17:36:08.000000',NULL,'2026-11-30 17:36:08.000000',NULL,0,'2026-11-30 23:36:08.000000','{}',NULL,NULL,'bob','speech',NULL,'NPU',1,1500000,21600000000,'{"workspace": "default-workspace"}','2026-11-30 17:36:08.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'q','ASCEND910',NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxqh59axam2kxc00000','qh59axam2kxc',0,0,'east','service',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:36:08.000000','running',NULL,'k05ac36f41817c1811491897887f3d33','Available',NULL,'https://svc.example.test/seldon/u5b0e7c1d9a34f6e8b2c4d6f8a0b1c3e/k05ac36f41817c1811491897887f3d33/','2026-11-30 17:36:08.000000',NULL,'2026-11-30 17:36:09.000000',NULL,0,NULL,'{}',NULL,NULL,'dave',NULL,NULL,'CPU',0,500000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:36:08.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'q',NULL,NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxc3z0317co1ib00000','c3z0317co1ib',0,0,'east','train',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:36:09.000000','pending',NULL,'kef64606b6a0ecaa32bbd92c762d168a','pending',NULL,NULL,NULL,NULL,'2026-11-30 17:36:10.000000',NULL,0,NULL,'{}',NULL,NULL,'alice','vision',NULL,'CPU',0,500000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:36:09.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'c',NULL,NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxrhxscy9mdrmt00000','rhxscy9mdrmt',0,0,'east','train',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:36:09.000000','succeeded',NULL,'k1afc60e8a3cc84cd12744029aa246a7','succeeded',NULL,NULL,'2026-11-30 17:36:09.000000','2026-11-30 17:41:10.000000','2026-11-30 17:41:10.000000',301000000,0,NULL,'{}',NULL,NULL,'carol','vision','sweep-z4qz91g4srdr','CPU',0,500000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:36:09.000000',NULL,0,0,0,0,0,0,NULL,NULL,NULL,0,'r',NULL,NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxjg2klmuod5iz00000','jg2klmuod5iz',0,0,'east','train',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:41:10.000000','running',NULL,'ke4ab22a950eeeb830fd95a7259b97e2','running',NULL,NULL,'2026-11-30 17:41:10.000000',NULL,'2026-11-30 17:41:11.000000',NULL,0,NULL,'{}',NULL,NULL,'carol','vision','sweep-z4qz91g4srdr','CPU',0,500000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:41:10.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'j',NULL,NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxnqoaw1pqapti00000','nqoaw1pqapti',0,0,'east','train',1,'{"source_id":"a100-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"2","detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":"2.000000","priced_by_operator":false,"synced":true}','2026-11-30 17:41:21.000000','running',NULL,'k0d48464ad3d2c577fe77d5c507fd6ff','running',NULL,NULL,'2026-11-30 17:41:21.000000',NULL,'2026-11-30 17:41:22.000000',NULL,0,NULL,'{}',NULL,NULL,'dave',NULL,NULL,'GPU',1,2000000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:41:21.000000',NULL,0,1,0,1,0,0,NULL,'2026-11-30 17:41:24.000000',NULL,0,'n','A100',NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxchzu3cocfieh00000','chzu3cocfieh',0,0,'east','train',1,'{"source_id":"a100-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"2","detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":"2.000000","priced_by_operator":false,"synced":true}','2026-11-30 17:41:24.000000','submitting','{"code":"outcome_unknown","message":"east may or may not have created the job (POST /openaiserver/v1/trainmanage/trainjob: the connection was dropped); looking it up"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,'{}',NULL,NULL,'alice','vision',NULL,'GPU',1,2000000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:41:24.000000','2026-11-30 17:41:44.500000',0,0,0,0,0,2,NULL,'2026-11-30 17:41:24.500000',NULL,1,'c','A100',NULL,NULL,0,NULL,0);
INSERT INTO "attempts" VALUES('pcmvfohxlsknl5fet1v300000','lsknl5fet1v3',0,0,'east','train',1,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:41:24.000000','submitting',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,'{}',NULL,NULL,'dave',NULL,NULL,'CPU',0,500000,NULL,'{}',NULL,NULL,0,0,0,0,0,0,NULL,'2026-11-30 17:41:24.000000',NULL,0,'l',NULL,NULL,NULL,0,NULL,0);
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
INSERT INTO "audit" VALUES(1,'2026-11-30 12:00:00.000000','operator','org','vision','add',NULL,'{"name": "vision", "members": ["alice", "carol"]}',NULL,NULL);
INSERT INTO "audit" VALUES(2,'2026-11-30 12:00:00.000000','operator','org','speech','add',NULL,'{"name": "speech", "members": ["bob"]}',NULL,NULL);
INSERT INTO "audit" VALUES(3,'2026-11-30 12:00:00.000000','configuration','installation','secret_key','set',NULL,'{"id": "96303fd8afd3"}',NULL,NULL);
INSERT INTO "audit" VALUES(4,'2026-11-30 12:00:00.000000','operator','secret','alice API_KEY','set',NULL,NULL,NULL,NULL);
INSERT INTO "audit" VALUES(5,'2026-11-30 12:00:00.000000','operator','schedule','alice nightly','add',NULL,'{"cron": "0 2 * * *", "timezone": "UTC", "overlap": "replace"}',NULL,NULL);
INSERT INTO "audit" VALUES(6,'2026-11-30 12:00:00.000000','operator','schedule','alice nightly','pause',NULL,NULL,NULL,NULL);
INSERT INTO "audit" VALUES(7,'2026-11-30 12:00:00.000000','configuration','installation','timezone','set','{"timezone": "UTC"}','{"timezone": "Asia/Shanghai"}',NULL,NULL);
INSERT INTO "audit" VALUES(8,'2026-11-30 12:00:00.000000','configuration','installation','secret_key','set','{"id": "96303fd8afd3"}','{"id": "ec52d4e61856"}',NULL,NULL);
INSERT INTO "audit" VALUES(9,'2026-11-30 12:00:00.000000','sync','spec','1','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "0.50", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}',NULL,NULL);
INSERT INTO "audit" VALUES(10,'2026-11-30 12:00:00.000000','sync','spec','2','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(11,'2026-11-30 12:00:00.000000','sync','spec','3','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(12,'2026-11-30 12:00:00.000000','sync','spec','4','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(13,'2026-11-30 12:00:00.000000','sync','spec','5','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.50", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}',NULL,NULL);
INSERT INTO "audit" VALUES(14,'2026-11-30 12:00:00.000000','sync','spec','6','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(15,'2026-11-30 12:00:00.000000','sync','spec','7','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}',NULL,NULL);
INSERT INTO "audit" VALUES(16,'2026-11-30 12:00:00.000000','sync','spec','8','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(17,'2026-11-30 12:00:00.000000','sync','spec','9','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "8.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(18,'2026-11-30 12:00:00.000000','sync','spec','10','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "6.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(19,'2026-11-30 12:00:00.000000','sync','spec','11','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}',NULL,NULL);
INSERT INTO "audit" VALUES(20,'2026-11-30 12:00:00.000000','sync','spec','12','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}',NULL,NULL);
INSERT INTO "audit" VALUES(21,'2026-11-30 12:00:00.000000','operator','spec','3','price','{"unit_price": "4.00", "priced_by_operator": false}','{"unit_price": "3.75", "priced_by_operator": true}','a discount',NULL);
INSERT INTO "audit" VALUES(22,'2026-11-30 12:00:00.000000','operator','spec','6','unshelve','{"status": "on_shelf"}','{"status": "off_shelf"}','faulty cards',NULL);
INSERT INTO "audit" VALUES(23,'2026-11-30 12:00:00.000000','operator','spec','13','add',NULL,'{"platform": "west", "centre": null, "queue": null, "source_id": "h100-8", "kinds": ["train"], "accelerator": "GPU", "card": "H100", "cards": 8, "cpu": null, "memory_bytes": null, "card_memory_bytes": null, "shared_memory_bytes": null, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": null, "status": "unverified", "available": true, "detail": {"rack": "7"}, "priced_by_operator": false, "synced": false, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": null}',NULL,NULL);
INSERT INTO "audit" VALUES(24,'2026-11-30 12:00:00.000000','operator','scene','npu','add',NULL,'{"name": "npu", "kind": "train", "specs": [5], "public": false, "orgs": ["speech"]}',NULL,NULL);
INSERT INTO "audit" VALUES(25,'2026-11-30 12:00:00.000000','operator','data','dataset corpus','add','{}','{"east": "ds-19c2:V3", "west": "ds-19c2:V3"}',NULL,NULL);
INSERT INTO "audit" VALUES(26,'2026-11-30 12:00:00.000000','operator','quota','each user','set',NULL,'{"scope": "user", "subject": null, "kinds": [], "platforms": [], "accelerators": [], "jobs": 20, "cards": null, "budget": null, "stop_running": null, "expires_at": null}',NULL,NULL);
INSERT INTO "audit" VALUES(27,'2026-11-30 12:00:00.000000','operator','quota','user bob','set',NULL,'{"scope": "user", "subject": "bob", "kinds": [], "platforms": [], "accelerators": [], "jobs": 1, "cards": null, "budget": null, "stop_running": null, "expires_at": null}',NULL,NULL);
INSERT INTO "audit" VALUES(28,'2026-11-30 12:00:00.000000','operator','quota','org vision','set',NULL,'{"scope": "org", "subject": "vision", "kinds": ["train"], "platforms": ["east"], "accelerators": ["GPU"], "jobs": null, "cards": 16, "budget": null, "stop_running": null, "expires_at": null}',NULL,NULL);
INSERT INTO "audit" VALUES(29,'2026-11-30 12:00:00.000000','operator','quota','org speech','set',NULL,'{"scope": "org", "subject": "speech", "kinds": [], "platforms": [], "accelerators": [], "jobs": null, "cards": null, "budget": "500.25", "stop_running": true, "expires_at": null}',NULL,NULL);
INSERT INTO "audit" VALUES(30,'2026-11-30 12:00:00.000000','operator','quota','user alice','set',NULL,'{"scope": "user", "subject": "alice", "kinds": [], "platforms": [], "accelerators": [], "jobs": null, "cards": 32, "budget": null, "stop_running": null, "expires_at": "2026-12-07T12:00:00.000Z"}',NULL,NULL);
INSERT INTO "audit" VALUES(31,'2026-11-30 12:00:00.000000','operator','org','vision','managers','{"name": "vision", "members": ["alice", "carol"]}','{"name": "vision", "members": ["alice", "carol"], "managers": ["carol"]}',NULL,NULL);
INSERT INTO "audit" VALUES(32,'2026-11-30 12:00:00.000000','operator','user','carol','add',NULL,'{"name": "carol", "role": "user", "disabled": false, "oidc_subject": null}',NULL,NULL);
INSERT INTO "audit" VALUES(33,'2026-11-30 12:00:00.000000','operator','user','vera','add',NULL,'{"name": "vera", "role": "viewer", "disabled": false, "oidc_subject": null}',NULL,NULL);
INSERT INTO "audit" VALUES(34,'2026-11-30 12:00:00.000000','operator','user','vera','edit','{"name": "vera", "role": "viewer", "disabled": false, "oidc_subject": null}','{"name": "vera", "role": "viewer", "disabled": true, "oidc_subject": "https://id.example.org#7c1e52"}',NULL,NULL);
INSERT INTO "audit" VALUES(35,'2026-11-30 12:00:00.000000','operator','token','tok-f4724c2fe086ef6d','create',NULL,'{"user": "carol", "description": "a laptop", "from_sign_in": false, "expires_at": "2027-02-28T12:00:00.000Z"}',NULL,NULL);
INSERT INTO "audit" VALUES(36,'2026-11-30 12:00:00.000000','operator','token','tok-f4724c2fe086ef6d','revoke','{"user": "carol", "description": "a laptop", "from_sign_in": false, "expires_at": "2027-02-28T12:00:00.000Z"}',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(37,'2026-11-30 12:00:00.000000','operator','token','tok-86e8397d67cb99f8','create',NULL,'{"user": "carol", "description": null, "from_sign_in": false, "expires_at": "2027-02-28T12:00:00.000Z"}',NULL,NULL);
INSERT INTO "audit" VALUES(38,'2026-11-30 12:00:00.000000','operator','user','portal','add',NULL,'{"name": "portal", "role": "service", "disabled": false, "oidc_subject": null}',NULL,NULL);
INSERT INTO "audit" VALUES(39,'2026-11-30 12:00:00.000000','operator','token','tok-4c8b4c600b3399c6','create',NULL,'{"user": "portal", "description": null, "from_sign_in": false, "expires_at": "2036-11-27T12:00:00.000Z"}',NULL,NULL);
INSERT INTO "audit" VALUES(40,'2026-11-30 12:00:00.000000','portal','job','b2i1fu0i9nfd','submit',NULL,NULL,NULL,'erin');
INSERT INTO "audit" VALUES(41,'2026-11-30 12:00:00.000000','operator','import','earlier.jsonl','import',NULL,'{"added": 2, "updated": 0}',NULL,NULL);
INSERT INTO "audit" VALUES(42,'2026-11-30 12:00:00.000000','backfill','spec','14','add',NULL,'{"platform": "east", "centre": null, "queue": null, "source_id": "past-e4d35f06f624", "kinds": [], "accelerator": "GPU", "card": "V100", "cards": 4, "cpu": null, "memory_bytes": null, "card_memory_bytes": null, "shared_memory_bytes": null, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": null, "status": "off_shelf", "available": false, "detail": {}, "priced_by_operator": false, "synced": false, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": null}','the job wdm3zi2dibab ran on it',NULL);
INSERT INTO "audit" VALUES(43,'2026-11-30 17:36:08.000000','ops','job','zk4xc67bdoai','prioritize',NULL,NULL,'a deadline',NULL);
INSERT INTO "audit" VALUES(44,'2026-11-30 17:41:21.000000','operator','platform','west','cordon',NULL,'{"actor": "operator", "reason": "new drivers", "until": "2026-11-30T17:43:21.000Z", "drain": false}','new drivers',NULL);
CREATE TABLE catalogue_edits (
	token TEXT NOT NULL,
	CONSTRAINT catalogue_edits_pk PRIMARY KEY (token)
);
INSERT INTO "catalogue_edits" VALUES('5090a86a955cf90acf7971f59a3e6ea6');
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
INSERT INTO "collections" VALUES('pcmvfohxindng8g4i0t400000-output','pcmvfohxindng8g4i0t400000','output','indng8g4i0t4','east','ready',NULL,2,21,'{"loss": 0.25}','jobs/indng8g4i0t4/pcmvfohxindng8g4i0t400000-output/e947cad0e4c79cf0/manifest.json','2026-11-30 17:36:07.000000','2026-11-30 17:36:08.000000',0,NULL,NULL);
CREATE TABLE copies (
	type TEXT NOT NULL,
	name TEXT NOT NULL,
	platform TEXT NOT NULL,
	reference TEXT NOT NULL,
	CONSTRAINT copies_pk PRIMARY KEY (type, name, platform)
);
INSERT INTO "copies" VALUES('dataset','corpus','east','ds-19c2:V3');
INSERT INTO "copies" VALUES('dataset','corpus','west','ds-19c2:V3');
CREATE TABLE counters (
	metric TEXT NOT NULL,
	platform TEXT NOT NULL,
	operation TEXT NOT NULL,
	part TEXT NOT NULL,
	total DOUBLE NOT NULL,
	CONSTRAINT counters_pk PRIMARY KEY (metric, platform, operation, part)
);
INSERT INTO "counters" VALUES('call_time','east','active','0.1',1.0);
INSERT INTO "counters" VALUES('call_time','east','active','sum',3.60808283999972445599e-01);
INSERT INTO "counters" VALUES('call_time','east','balance','0.025',3.0);
INSERT INTO "counters" VALUES('call_time','east','balance','sum',1.75324020000289237941e-02);
INSERT INTO "counters" VALUES('call_time','east','create','0.025',10.0);
INSERT INTO "counters" VALUES('call_time','east','create','sum',4.80517749998625731677e-02);
INSERT INTO "counters" VALUES('call_time','east','specs','0.1',1.0);
INSERT INTO "counters" VALUES('call_time','east','specs','sum',6.45687200000111261033e-02);
INSERT INTO "counters" VALUES('call_time','east','statuses','0.025',31.0);
INSERT INTO "counters" VALUES('call_time','east','statuses','sum',2.27554934999488978064e-01);
INSERT INTO "counters" VALUES('call_time','west','active','0.025',9.0);
INSERT INTO "counters" VALUES('call_time','west','active','sum',8.85723740001367332297e-02);
INSERT INTO "counters" VALUES('call_time','west','balance','0.025',3.0);
INSERT INTO "counters" VALUES('call_time','west','balance','sum',2.00266159999955561943e-02);
INSERT INTO "counters" VALUES('call_time','west','specs','0.025',3.0);
INSERT INTO "counters" VALUES('call_time','west','specs','sum',3.76038849998394653084e-02);
INSERT INTO "counters" VALUES('calls','east','active','ok',9.0);
INSERT INTO "counters" VALUES('calls','east','balance','ok',3.0);
INSERT INTO "counters" VALUES('calls','east','create','ok',10.0);
INSERT INTO "counters" VALUES('calls','east','specs','ok',3.0);
INSERT INTO "counters" VALUES('calls','east','statuses','ok',33.0);
INSERT INTO "counters" VALUES('calls','west','active','ok',9.0);
INSERT INTO "counters" VALUES('calls','west','balance','ok',3.0);
INSERT INTO "counters" VALUES('calls','west','specs','ok',3.0);
INSERT INTO "counters" VALUES('queue_wait','east','','1.0',7.0);
INSERT INTO "counters" VALUES('queue_wait','east','','sum',302.0);
INSERT INTO "counters" VALUES('ended','east','','succeeded',3.0);
INSERT INTO "counters" VALUES('call_time','east','active','0.025',7.0);
INSERT INTO "counters" VALUES('call_time','east','logs','0.025',4.0);
INSERT INTO "counters" VALUES('call_time','east','logs','sum',8.05928600016159180086e-03);
INSERT INTO "counters" VALUES('call_time','east','specs','0.025',2.0);
INSERT INTO "counters" VALUES('calls','east','logs','ok',4.0);
INSERT INTO "counters" VALUES('call_time','east','active','0.5',1.0);
INSERT INTO "counters" VALUES('ended','east','','failed',1.0);
INSERT INTO "counters" VALUES('call_time','east','log_tail','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','east','log_tail','sum',2.05225700005939870607e-03);
INSERT INTO "counters" VALUES('calls','east','log_tail','ok',1.0);
INSERT INTO "counters" VALUES('call_time','west','create','0.025',2.0);
INSERT INTO "counters" VALUES('call_time','west','create','sum',6.36158299994349363259e-03);
INSERT INTO "counters" VALUES('call_time','west','statuses','0.025',22.0);
INSERT INTO "counters" VALUES('call_time','west','statuses','sum',3.79006349999144731555e-02);
INSERT INTO "counters" VALUES('calls','west','create','ok',2.0);
INSERT INTO "counters" VALUES('calls','west','statuses','ok',22.0);
INSERT INTO "counters" VALUES('queue_wait','west','','1.0',2.0);
INSERT INTO "counters" VALUES('queue_wait','west','','sum',0.0);
INSERT INTO "counters" VALUES('ended','west','','stopped',1.0);
INSERT INTO "counters" VALUES('call_time','west','status','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','west','status','sum',1.43995899998117238283e-03);
INSERT INTO "counters" VALUES('call_time','west','stop','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','west','stop','sum',2.19111999990673211868e-03);
INSERT INTO "counters" VALUES('calls','west','status','ok',1.0);
INSERT INTO "counters" VALUES('calls','west','stop','ok',1.0);
INSERT INTO "counters" VALUES('queue_wait','east','','900.0',1.0);
INSERT INTO "counters" VALUES('call_time','east','statuses','0.1',2.0);
INSERT INTO "counters" VALUES('call_time','east','assets','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','east','assets','sum',3.48201700001027347752e-03);
INSERT INTO "counters" VALUES('calls','east','assets','ok',1.0);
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
INSERT INTO "deliveries" VALUES(1,'upstream',64,NULL,'{"type": "stray", "timestamp": "2026-11-30T17:41:16.000Z", "data": {"event": {"id": 64, "at": "2026-11-30T17:41:16.000Z", "type": "stray", "job_id": null, "state": null, "platform": "east", "message": "pcmvfohxzzzzzzzzzzzz00000 (k70eb163e93091fdfb4f47f05ce28435) on east is unknown and left running"}, "job": null}}','delivered',1,NULL,'2026-11-30 17:41:21.000000',NULL,'2026-11-30 17:41:21.000000',NULL);
INSERT INTO "deliveries" VALUES(2,'upstream',65,'mm89wan73cub','{"type": "accepted", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 65, "at": "2026-11-30T17:41:21.000Z", "type": "accepted", "job_id": "mm89wan73cub", "state": "saved", "platform": null, "message": "accepted for carol"}, "job": {"id": "mm89wan73cub", "name": "pipeline-train", "key": null, "user": "carol", "org": "vision", "sweep_id": null, "kind": "train", "state": "saved", "reason": {"code": "saved", "message": "saved until it is released"}, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [], "pipeline_id": "pipeline-b6ouzb3l7wa4", "step": "train", "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "pipeline-train", "user": "carol", "image": "img1", "command": "python train.py", "hold": true}, "outputs": null, "metrics": {}, "warnings": []}}}','delivered',1,NULL,'2026-11-30 17:41:21.000000',NULL,'2026-11-30 17:41:21.000000',NULL);
INSERT INTO "deliveries" VALUES(3,'upstream',66,'l2dsmm2c2bl0','{"type": "accepted", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 66, "at": "2026-11-30T17:41:21.000Z", "type": "accepted", "job_id": "l2dsmm2c2bl0", "state": "saved", "platform": null, "message": "accepted for carol"}, "job": {"id": "l2dsmm2c2bl0", "name": "pipeline-evaluate", "key": null, "user": "carol", "org": "vision", "sweep_id": null, "kind": "train", "state": "saved", "reason": {"code": "saved", "message": "saved until it is released"}, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [], "pipeline_id": "pipeline-b6ouzb3l7wa4", "step": "evaluate", "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "pipeline-evaluate", "user": "carol", "image": "img1", "command": "python train.py", "hold": true, "after": ["mm89wan73cub"]}, "outputs": null, "metrics": {}, "warnings": []}}}','delivered',1,NULL,'2026-11-30 17:41:21.000000',NULL,'2026-11-30 17:41:21.000000',NULL);
INSERT INTO "deliveries" VALUES(4,'upstream',67,'vzis40ra8940','{"type": "accepted", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 67, "at": "2026-11-30T17:41:21.000Z", "type": "accepted", "job_id": "vzis40ra8940", "state": "queued", "platform": null, "message": "accepted for dave"}, "job": {"id": "vzis40ra8940", "name": "waits-for-west", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "queued", "reason": {"code": "cordoned", "message": "west is cordoned by operator until 2026-11-30T17:43:21.000Z: new drivers"}, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "west", "cluster_id": "west"}], "attempts": [], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "waits-for-west", "user": "dave", "image": "img1", "command": "python train.py", "platforms": ["west"]}, "outputs": null, "metrics": {}, "warnings": []}}}','delivered',1,NULL,'2026-11-30 17:41:21.000000',NULL,'2026-11-30 17:41:21.000000',NULL);
INSERT INTO "deliveries" VALUES(5,'upstream',68,'nqoaw1pqapti','{"type": "accepted", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 68, "at": "2026-11-30T17:41:21.000Z", "type": "accepted", "job_id": "nqoaw1pqapti", "state": "queued", "platform": null, "message": "accepted for dave"}, "job": {"id": "nqoaw1pqapti", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "pending", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcmvfohxnqoaw1pqapti00000", "remote_id": "k0d48464ad3d2c577fe77d5c507fd6ff", "state": "pending", "remote_state": null, "reason": null, "exit_code": null, "started_at": null, "ended_at": null, "seen_at": null, "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}, "outputs": null, "metrics": {}, "warnings": []}}}','pending',3,'HTTP 503','2026-11-30 17:41:21.000000','2026-11-30 17:41:27.197479',NULL,NULL);
INSERT INTO "deliveries" VALUES(6,'upstream',69,'nqoaw1pqapti','{"type": "state", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 69, "at": "2026-11-30T17:41:21.000Z", "type": "state", "job_id": "nqoaw1pqapti", "state": "submitting", "platform": "east", "message": "placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)"}, "job": {"id": "nqoaw1pqapti", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "pending", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcmvfohxnqoaw1pqapti00000", "remote_id": "k0d48464ad3d2c577fe77d5c507fd6ff", "state": "pending", "remote_state": null, "reason": null, "exit_code": null, "started_at": null, "ended_at": null, "seen_at": null, "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}, "outputs": null, "metrics": {}, "warnings": []}}}','pending',0,NULL,'2026-11-30 17:41:21.000000',NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(7,'upstream',70,'nqoaw1pqapti','{"type": "state", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 70, "at": "2026-11-30T17:41:21.000Z", "type": "state", "job_id": "nqoaw1pqapti", "state": "pending", "platform": "east", "message": "pending on east"}, "job": {"id": "nqoaw1pqapti", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "pending", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcmvfohxnqoaw1pqapti00000", "remote_id": "k0d48464ad3d2c577fe77d5c507fd6ff", "state": "pending", "remote_state": null, "reason": null, "exit_code": null, "started_at": null, "ended_at": null, "seen_at": null, "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}, "outputs": null, "metrics": {}, "warnings": []}}}','pending',0,NULL,'2026-11-30 17:41:21.000000',NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(8,'upstream',71,'nqoaw1pqapti','{"type": "state", "timestamp": "2026-11-30T17:41:22.000Z", "data": {"event": {"id": 71, "at": "2026-11-30T17:41:22.000Z", "type": "state", "job_id": "nqoaw1pqapti", "state": "running", "platform": "east", "message": "running on east"}, "job": {"id": "nqoaw1pqapti", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "running", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.000556", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcmvfohxnqoaw1pqapti00000", "remote_id": "k0d48464ad3d2c577fe77d5c507fd6ff", "state": "running", "remote_state": "running", "reason": null, "exit_code": null, "started_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "seen_at": "2026-11-30T17:41:22.000Z", "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}, "outputs": null, "metrics": {}, "warnings": []}}}','pending',0,NULL,'2026-11-30 17:41:22.000000',NULL,NULL,NULL);
CREATE TABLE dependencies (
	after_id TEXT NOT NULL,
	job_id TEXT NOT NULL,
	CONSTRAINT dependencies_pk PRIMARY KEY (after_id, job_id),
	CONSTRAINT dependencies_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "dependencies" VALUES('jeern1pe9zgd','xv2gw4wke98q');
INSERT INTO "dependencies" VALUES('qajwvurheijd','iebgsl3xisum');
INSERT INTO "dependencies" VALUES('mm89wan73cub','l2dsmm2c2bl0');
INSERT INTO "dependencies" VALUES('indng8g4i0t4','mn411hwcycxf');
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
INSERT INTO "duties" VALUES('east','pcm.answer_inquiries',NULL,NULL,NULL,NULL,'2026-11-30 17:41:24.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.answer_inquiries',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.backfill_specs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.backfill_specs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.check_jobs',NULL,'2026-11-30 17:41:24.000000',NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.check_jobs',NULL,NULL,NULL,NULL,'2026-11-30 17:35:06.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.collect',NULL,NULL,NULL,NULL,'2026-11-30 17:36:08.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.collect',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.discard',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.discard',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.enforce_budgets','2026-11-30 17:41:24.035000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.fetch_logs',NULL,NULL,NULL,NULL,'2026-11-30 17:36:08.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.fetch_logs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.move_jobs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.place',NULL,'2026-11-30 17:41:24.000000',NULL,NULL,'2026-11-30 17:41:24.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.poll','2026-11-30 17:41:25.000000',NULL,NULL,NULL,'2026-11-30 17:41:22.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.poll','2026-11-30 17:41:25.000000',NULL,NULL,NULL,'2026-11-30 17:41:23.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.poll_parts',NULL,NULL,NULL,NULL,'2026-11-30 17:41:24.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.poll_parts',NULL,NULL,NULL,NULL,'2026-11-30 17:41:24.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.probe','2026-11-30 17:41:24.000000','2026-11-30 17:41:24.000000',NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.probe',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.prune','2026-11-30 18:41:21.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.resolve_dependencies','2026-11-30 17:41:24.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.run_schedules',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.send_webhooks',NULL,NULL,NULL,NULL,'2026-11-30 17:41:24.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.stage',NULL,NULL,NULL,NULL,'2026-11-30 17:35:07.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.stage',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.submit',NULL,'2026-11-30 17:41:24.000000',NULL,NULL,'2026-11-30 17:41:24.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.submit',NULL,NULL,NULL,NULL,'2026-11-30 17:35:06.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.survey',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.survey',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.sweep_strays','2026-11-30 17:41:27.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.sweep_strays','2026-11-30 17:41:27.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.sync_specs','2026-11-30 18:41:21.000000',NULL,NULL,NULL,'2026-11-30 17:41:21.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.sync_specs','2026-11-30 18:41:21.000000',NULL,NULL,NULL,'2026-11-30 17:41:21.000000',NULL);
INSERT INTO "duties" VALUES('','pcm.tick',NULL,'2026-11-30 17:41:21.000000',NULL,NULL,'2026-11-30 17:41:22.000000','2026-11-30 17:41:44.000000');
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	at DATETIME NOT NULL,
	type TEXT NOT NULL,
	job_id TEXT,
	state TEXT,
	platform TEXT,
	message TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'2026-11-30 12:00:00.000000','accepted','jeern1pe9zgd','saved',NULL,'accepted for alice');
INSERT INTO "events" VALUES(2,'2026-11-30 12:00:00.000000','accepted','xv2gw4wke98q','saved',NULL,'accepted for alice');
INSERT INTO "events" VALUES(3,'2026-11-30 12:00:00.000000','accepted','x3flqv80bqrk','saved',NULL,'accepted for alice');
INSERT INTO "events" VALUES(4,'2026-11-30 12:00:00.000000','accepted','o4geo9lfegop','saved',NULL,'accepted for alice');
INSERT INTO "events" VALUES(5,'2026-11-30 12:00:00.000000','accepted','b2i1fu0i9nfd','saved',NULL,'accepted for erin');
INSERT INTO "events" VALUES(6,'2026-11-30 12:00:00.000000','accepted','nxymnk0kuczm','queued',NULL,'accepted for alice');
INSERT INTO "events" VALUES(7,'2026-11-30 12:00:00.000000','state','nxymnk0kuczm','submitting','east','placed on east, spec 3 (2 x A100, 16 CPU, 128Gi)');
INSERT INTO "events" VALUES(8,'2026-11-30 12:00:00.000000','state','nxymnk0kuczm','pending','east','pending on east');
INSERT INTO "events" VALUES(9,'2026-11-30 12:00:00.000000','state','nxymnk0kuczm','running','east','running on east');
INSERT INTO "events" VALUES(10,'2026-11-30 17:00:00.000000','state','nxymnk0kuczm','succeeded','east','succeeded on east');
INSERT INTO "events" VALUES(11,'2026-11-30 17:00:00.000000','accepted','iu7fvyejux1i','queued',NULL,'accepted for bob');
INSERT INTO "events" VALUES(12,'2026-11-30 17:00:00.000000','state','iu7fvyejux1i','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(13,'2026-11-30 17:00:00.000000','state','iu7fvyejux1i','pending','east','pending on east');
INSERT INTO "events" VALUES(14,'2026-11-30 17:00:01.000000','state','iu7fvyejux1i','running','east','running on east');
INSERT INTO "events" VALUES(15,'2026-11-30 17:10:02.000000','state','iu7fvyejux1i','queued','east','failed on east');
INSERT INTO "events" VALUES(16,'2026-11-30 17:10:02.000000','state','iu7fvyejux1i','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(17,'2026-11-30 17:10:02.000000','state','iu7fvyejux1i','pending','east','pending on east');
INSERT INTO "events" VALUES(18,'2026-11-30 17:10:04.000000','state','iu7fvyejux1i','running','east','running on east');
INSERT INTO "events" VALUES(19,'2026-11-30 17:20:05.000000','state','iu7fvyejux1i','failed','east','failed on east');
INSERT INTO "events" VALUES(20,'2026-11-30 17:20:06.000000','accepted','ye5spy7rv1pq','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(21,'2026-11-30 17:20:06.000000','state','ye5spy7rv1pq','submitting','west','placed on west, spec 7 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(22,'2026-11-30 17:20:06.000000','state','ye5spy7rv1pq','pending','west','pending on west');
INSERT INTO "events" VALUES(23,'2026-11-30 17:20:06.000000','state','ye5spy7rv1pq','running','west','running on west');
INSERT INTO "events" VALUES(24,'2026-11-30 17:35:06.000000','state','ye5spy7rv1pq','stopping',NULL,'stopped by carol');
INSERT INTO "events" VALUES(25,'2026-11-30 17:35:06.000000','state','ye5spy7rv1pq','stopped','west','stopped by carol');
INSERT INTO "events" VALUES(26,'2026-11-30 17:35:06.000000','accepted','kw7d329ale4u','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(27,'2026-11-30 17:35:06.000000','restarted','ye5spy7rv1pq','stopped',NULL,'carol restarted ye5spy7rv1pq as kw7d329ale4u');
INSERT INTO "events" VALUES(28,'2026-11-30 17:35:06.000000','restarted','kw7d329ale4u','queued',NULL,'carol restarted ye5spy7rv1pq as kw7d329ale4u');
INSERT INTO "events" VALUES(29,'2026-11-30 17:35:06.000000','state','kw7d329ale4u','submitting','west','placed on west, spec 7 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(30,'2026-11-30 17:35:06.000000','state','kw7d329ale4u','pending','west','pending on west');
INSERT INTO "events" VALUES(31,'2026-11-30 17:35:06.000000','state','kw7d329ale4u','running','west','running on west');
INSERT INTO "events" VALUES(32,'2026-11-30 17:35:06.000000','accepted','indng8g4i0t4','queued',NULL,'accepted for alice');
INSERT INTO "events" VALUES(33,'2026-11-30 17:35:06.000000','state','indng8g4i0t4','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(34,'2026-11-30 17:35:07.000000','state','indng8g4i0t4','pending','east','pending on east');
INSERT INTO "events" VALUES(35,'2026-11-30 17:35:07.000000','state','indng8g4i0t4','running','east','running on east');
INSERT INTO "events" VALUES(36,'2026-11-30 17:36:07.000000','state','indng8g4i0t4','succeeded','east','succeeded on east');
INSERT INTO "events" VALUES(37,'2026-11-30 17:36:08.000000','outputs','indng8g4i0t4','succeeded','east','collected its outputs: 2 files, 21B');
INSERT INTO "events" VALUES(38,'2026-11-30 17:36:08.000000','accepted','icm5w4l8qstm','saved',NULL,'accepted for alice');
INSERT INTO "events" VALUES(39,'2026-11-30 17:36:08.000000','accepted','qajwvurheijd','queued',NULL,'accepted for bob');
INSERT INTO "events" VALUES(40,'2026-11-30 17:36:08.000000','state','qajwvurheijd','submitting','east','placed on east, spec 5 (1 x ASCEND910, 24 CPU, 192Gi)');
INSERT INTO "events" VALUES(41,'2026-11-30 17:36:08.000000','state','qajwvurheijd','pending','east','pending on east');
INSERT INTO "events" VALUES(42,'2026-11-30 17:36:08.000000','state','qajwvurheijd','running','east','running on east');
INSERT INTO "events" VALUES(43,'2026-11-30 17:36:08.000000','accepted','zk4xc67bdoai','queued',NULL,'accepted for bob');
INSERT INTO "events" VALUES(44,'2026-11-30 17:36:08.000000','accepted','iebgsl3xisum','queued',NULL,'accepted for alice');
INSERT INTO "events" VALUES(45,'2026-11-30 17:36:08.000000','accepted','qh59axam2kxc','queued',NULL,'accepted for dave');
INSERT INTO "events" VALUES(46,'2026-11-30 17:36:08.000000','state','qh59axam2kxc','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(47,'2026-11-30 17:36:08.000000','state','qh59axam2kxc','pending','east','pending on east');
INSERT INTO "events" VALUES(48,'2026-11-30 17:36:09.000000','endpoint','qh59axam2kxc','running','east','ready at https://svc.example.test/seldon/u5b0e7c1d9a34f6e8b2c4d6f8a0b1c3e/k05ac36f41817c1811491897887f3d33/');
INSERT INTO "events" VALUES(49,'2026-11-30 17:36:09.000000','state','qh59axam2kxc','running','east','running on east');
INSERT INTO "events" VALUES(50,'2026-11-30 17:36:09.000000','accepted','c3z0317co1ib','saved',NULL,'accepted for alice');
INSERT INTO "events" VALUES(51,'2026-11-30 17:36:09.000000','state','c3z0317co1ib','queued',NULL,'queued');
INSERT INTO "events" VALUES(52,'2026-11-30 17:36:09.000000','state','c3z0317co1ib','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(53,'2026-11-30 17:36:09.000000','state','c3z0317co1ib','pending','east','pending on east');
INSERT INTO "events" VALUES(54,'2026-11-30 17:36:09.000000','accepted','rhxscy9mdrmt','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(55,'2026-11-30 17:36:09.000000','accepted','jg2klmuod5iz','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(56,'2026-11-30 17:36:09.000000','accepted','noset0zjva8j','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(57,'2026-11-30 17:36:09.000000','state','rhxscy9mdrmt','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(58,'2026-11-30 17:36:09.000000','state','rhxscy9mdrmt','pending','east','pending on east');
INSERT INTO "events" VALUES(59,'2026-11-30 17:36:10.000000','state','rhxscy9mdrmt','running','east','running on east');
INSERT INTO "events" VALUES(60,'2026-11-30 17:41:10.000000','state','rhxscy9mdrmt','succeeded','east','succeeded on east');
INSERT INTO "events" VALUES(61,'2026-11-30 17:41:10.000000','state','jg2klmuod5iz','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(62,'2026-11-30 17:41:10.000000','state','jg2klmuod5iz','pending','east','pending on east');
INSERT INTO "events" VALUES(63,'2026-11-30 17:41:11.000000','state','jg2klmuod5iz','running','east','running on east');
INSERT INTO "events" VALUES(64,'2026-11-30 17:41:16.000000','stray',NULL,NULL,'east','pcmvfohxzzzzzzzzzzzz00000 (k70eb163e93091fdfb4f47f05ce28435) on east is unknown and left running');
INSERT INTO "events" VALUES(65,'2026-11-30 17:41:21.000000','accepted','mm89wan73cub','saved',NULL,'accepted for carol');
INSERT INTO "events" VALUES(66,'2026-11-30 17:41:21.000000','accepted','l2dsmm2c2bl0','saved',NULL,'accepted for carol');
INSERT INTO "events" VALUES(67,'2026-11-30 17:41:21.000000','accepted','vzis40ra8940','queued',NULL,'accepted for dave');
INSERT INTO "events" VALUES(68,'2026-11-30 17:41:21.000000','accepted','nqoaw1pqapti','queued',NULL,'accepted for dave');
INSERT INTO "events" VALUES(69,'2026-11-30 17:41:21.000000','state','nqoaw1pqapti','submitting','east','placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)');
INSERT INTO "events" VALUES(70,'2026-11-30 17:41:21.000000','state','nqoaw1pqapti','pending','east','pending on east');
INSERT INTO "events" VALUES(71,'2026-11-30 17:41:22.000000','state','nqoaw1pqapti','running','east','running on east');
INSERT INTO "events" VALUES(72,'2026-11-30 17:41:24.000000','state','nqoaw1pqapti','stopping',NULL,'stopped by dave');
INSERT INTO "events" VALUES(73,'2026-11-30 17:41:24.000000','accepted','chzu3cocfieh','queued',NULL,'accepted for alice');
INSERT INTO "events" VALUES(74,'2026-11-30 17:41:24.000000','state','chzu3cocfieh','submitting','east','placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)');
INSERT INTO "events" VALUES(75,'2026-11-30 17:41:24.000000','in_doubt','chzu3cocfieh','submitting','east','no clear answer: POST /openaiserver/v1/trainmanage/trainjob: the connection was dropped');
INSERT INTO "events" VALUES(76,'2026-11-30 17:41:24.000000','accepted','lsknl5fet1v3','queued',NULL,'accepted for dave');
INSERT INTO "events" VALUES(77,'2026-11-30 17:41:24.000000','state','lsknl5fet1v3','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(78,'2026-11-30 17:41:24.000000','accepted','cwqosg6el0v5','queued',NULL,'accepted for dave');
INSERT INTO "events" VALUES(79,'2026-11-30 17:41:24.000000','accepted','mn411hwcycxf','queued',NULL,'accepted for alice');
CREATE TABLE findings (
	id INTEGER NOT NULL,
	job_id TEXT NOT NULL,
	platform TEXT NOT NULL,
	sighting TEXT NOT NULL,
	scope JSON NOT NULL,
	CONSTRAINT findings_pk PRIMARY KEY (id),
	CONSTRAINT findings_scope_ck CHECK (scope IS NULL OR json_valid(scope) AND json_type(scope) = 'object')
);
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
INSERT INTO "gates" VALUES('east','train','{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}',39,0,NULL,NULL);
INSERT INTO "gates" VALUES('east','inference','{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}',34,0,NULL,NULL);
INSERT INTO "gates" VALUES('west','benchmark','{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}',34,0,NULL,NULL);
INSERT INTO "gates" VALUES('east','service','{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}',33,0,NULL,NULL);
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
INSERT INTO "imported" VALUES('aa2rl85y6juk','east','old-1','{"platform":"east","id":"old-1","user":"dave","state":"succeeded","created_at":"2024-03-05T08:00:00Z","started_at":"2024-03-05T08:01:00Z","ended_at":"2024-03-05T09:00:00Z","name":null,"org":null,"kind":"train","nodes":1,"remote_id":null,"footprint":{"source_id":"a100-1","centre":null,"queue":null,"accelerator":null,"card":null,"cards":null,"cpu":null,"memory_bytes":null,"card_memory_bytes":null,"shared_memory_bytes":null}}','{"source_id":"a100-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":null,"detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":null,"priced_by_operator":false,"synced":true}',NULL,0,NULL,NULL);
INSERT INTO "imported" VALUES('wdm3zi2dibab','east','old-2','{"platform":"east","id":"old-2","user":"dave","state":"failed","created_at":"2024-03-05T08:00:00Z","started_at":null,"ended_at":null,"name":null,"org":null,"kind":"train","nodes":1,"remote_id":null,"footprint":{"source_id":null,"centre":null,"queue":null,"accelerator":null,"card":"V100","cards":4,"cpu":null,"memory_bytes":null,"card_memory_bytes":null,"shared_memory_bytes":null}}','{"source_id":"past-e4d35f06f624","kinds":[],"centre":"","queue":"","accelerator":"GPU","card":"V100","cards":4,"cpu":null,"memory_bytes":null,"card_memory_bytes":null,"shared_memory_bytes":null,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":null,"detail":{},"id":14,"platform":"east","status":"off_shelf","available":false,"unit_price":null,"priced_by_operator":false,"synced":false}',NULL,0,NULL,NULL);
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
INSERT INTO "inquiries" VALUES('f55f3810b067b78dad0c30fd94b1fe65','east','images',NULL,'{"token":null,"assets":[{"reference":"img1","name":"img1:latest"}],"load":[],"balance":null,"problem":null}',NULL,NULL,'2026-11-30 17:41:34.000000');
CREATE TABLE installation (
	id TEXT NOT NULL,
	timezone TEXT,
	pruned_to BIGINT, require_org BOOLEAN, public_key TEXT,
	CONSTRAINT installation_pk PRIMARY KEY (id)
);
INSERT INTO "installation" VALUES('vfohx','Asia/Shanghai',NULL,NULL,'ec52d4e6185604763ff6e05fb5203b00428f3f472fdd9b52e5e9c5d1bf26413c');
CREATE TABLE job_entries (
	id TEXT NOT NULL,
	seq BIGINT NOT NULL,
	user TEXT NOT NULL,
	org TEXT,
	created_at DATETIME NOT NULL,
	CONSTRAINT job_entries_pk PRIMARY KEY (id)
);
INSERT INTO "job_entries" VALUES('jeern1pe9zgd',1,'alice','vision','2026-11-30 12:00:00.000000');
INSERT INTO "job_entries" VALUES('xv2gw4wke98q',2,'alice','vision','2026-11-30 12:00:00.000000');
INSERT INTO "job_entries" VALUES('x3flqv80bqrk',3,'alice','vision','2026-11-30 12:00:00.000000');
INSERT INTO "job_entries" VALUES('o4geo9lfegop',4,'alice','vision','2026-11-30 12:00:00.000000');
INSERT INTO "job_entries" VALUES('b2i1fu0i9nfd',5,'erin',NULL,'2026-11-30 12:00:00.000000');
INSERT INTO "job_entries" VALUES('aa2rl85y6juk',-1,'dave',NULL,'2024-03-05 08:00:00.000000');
INSERT INTO "job_entries" VALUES('wdm3zi2dibab',-2,'dave',NULL,'2024-03-05 08:00:00.000000');
INSERT INTO "job_entries" VALUES('nxymnk0kuczm',6,'alice','vision','2026-11-30 12:00:00.000000');
INSERT INTO "job_entries" VALUES('iu7fvyejux1i',7,'bob','speech','2026-11-30 17:00:00.000000');
INSERT INTO "job_entries" VALUES('ye5spy7rv1pq',8,'carol','vision','2026-11-30 17:20:06.000000');
INSERT INTO "job_entries" VALUES('kw7d329ale4u',9,'carol','vision','2026-11-30 17:35:06.000000');
INSERT INTO "job_entries" VALUES('indng8g4i0t4',10,'alice','vision','2026-11-30 17:35:06.000000');
INSERT INTO "job_entries" VALUES('icm5w4l8qstm',11,'alice','vision','2026-11-30 17:36:08.000000');
INSERT INTO "job_entries" VALUES('qajwvurheijd',12,'bob','speech','2026-11-30 17:36:08.000000');
INSERT INTO "job_entries" VALUES('zk4xc67bdoai',13,'bob','speech','2026-11-30 17:36:08.000000');
INSERT INTO "job_entries" VALUES('iebgsl3xisum',14,'alice','vision','2026-11-30 17:36:08.000000');
INSERT INTO "job_entries" VALUES('qh59axam2kxc',15,'dave',NULL,'2026-11-30 17:36:08.000000');
INSERT INTO "job_entries" VALUES('c3z0317co1ib',16,'alice','vision','2026-11-30 17:36:09.000000');
INSERT INTO "job_entries" VALUES('rhxscy9mdrmt',17,'carol','vision','2026-11-30 17:36:09.000000');
INSERT INTO "job_entries" VALUES('jg2klmuod5iz',18,'carol','vision','2026-11-30 17:36:09.000000');
INSERT INTO "job_entries" VALUES('noset0zjva8j',19,'carol','vision','2026-11-30 17:36:09.000000');
INSERT INTO "job_entries" VALUES('mm89wan73cub',20,'carol','vision','2026-11-30 17:41:21.000000');
INSERT INTO "job_entries" VALUES('l2dsmm2c2bl0',21,'carol','vision','2026-11-30 17:41:21.000000');
INSERT INTO "job_entries" VALUES('vzis40ra8940',22,'dave',NULL,'2026-11-30 17:41:21.000000');
INSERT INTO "job_entries" VALUES('nqoaw1pqapti',23,'dave',NULL,'2026-11-30 17:41:21.000000');
INSERT INTO "job_entries" VALUES('chzu3cocfieh',24,'alice','vision','2026-11-30 17:41:24.000000');
INSERT INTO "job_entries" VALUES('lsknl5fet1v3',25,'dave',NULL,'2026-11-30 17:41:24.000000');
INSERT INTO "job_entries" VALUES('cwqosg6el0v5',26,'dave',NULL,'2026-11-30 17:41:24.000000');
INSERT INTO "job_entries" VALUES('mn411hwcycxf',27,'alice','vision','2026-11-30 17:41:24.000000');
CREATE TABLE job_terms (
	term TEXT NOT NULL,
	seq BIGINT NOT NULL,
	user TEXT NOT NULL,
	org TEXT,
	CONSTRAINT job_terms_pk PRIMARY KEY (term, seq)
);
INSERT INTO "job_terms" VALUES('kind=notebook',1,'alice','vision');
INSERT INTO "job_terms" VALUES('name=saved',1,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=service',2,'alice','vision');
INSERT INTO "job_terms" VALUES('name=every-field',2,'alice','vision');
INSERT INTO "job_terms" VALUES('key=every-field',2,'alice','vision');
INSERT INTO "job_terms" VALUES('label=team=vision',2,'alice','vision');
INSERT INTO "job_terms" VALUES('label=team',2,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=train',3,'alice','vision');
INSERT INTO "job_terms" VALUES('name=with-workdir',3,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=train',4,'alice','vision');
INSERT INTO "job_terms" VALUES('name=with-secret',4,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=train',5,'erin',NULL);
INSERT INTO "job_terms" VALUES('name=through-the-server',5,'erin',NULL);
INSERT INTO "job_terms" VALUES('kind=train',-1,'dave',NULL);
INSERT INTO "job_terms" VALUES('kind=train',-2,'dave',NULL);
INSERT INTO "job_terms" VALUES('platform=east',-1,'dave',NULL);
INSERT INTO "job_terms" VALUES('platform=east',-2,'dave',NULL);
INSERT INTO "job_terms" VALUES('kind=train',6,'alice','vision');
INSERT INTO "job_terms" VALUES('name=across-months',6,'alice','vision');
INSERT INTO "job_terms" VALUES('platform=east',6,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=inference',7,'bob','speech');
INSERT INTO "job_terms" VALUES('name=failed',7,'bob','speech');
INSERT INTO "job_terms" VALUES('platform=east',7,'bob','speech');
INSERT INTO "job_terms" VALUES('kind=benchmark',8,'carol','vision');
INSERT INTO "job_terms" VALUES('name=stopped',8,'carol','vision');
INSERT INTO "job_terms" VALUES('platform=west',8,'carol','vision');
INSERT INTO "job_terms" VALUES('kind=benchmark',9,'carol','vision');
INSERT INTO "job_terms" VALUES('name=stopped',9,'carol','vision');
INSERT INTO "job_terms" VALUES('platform=west',9,'carol','vision');
INSERT INTO "job_terms" VALUES('kind=train',10,'alice','vision');
INSERT INTO "job_terms" VALUES('name=round-trip',10,'alice','vision');
INSERT INTO "job_terms" VALUES('platform=east',10,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=train',11,'alice','vision');
INSERT INTO "job_terms" VALUES('name=with-resume',11,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=train',12,'bob','speech');
INSERT INTO "job_terms" VALUES('name=running',12,'bob','speech');
INSERT INTO "job_terms" VALUES('platform=east',12,'bob','speech');
INSERT INTO "job_terms" VALUES('kind=train',13,'bob','speech');
INSERT INTO "job_terms" VALUES('name=blocked-by-quota',13,'bob','speech');
INSERT INTO "job_terms" VALUES('kind=train',14,'alice','vision');
INSERT INTO "job_terms" VALUES('name=dependent',14,'alice','vision');
INSERT INTO "job_terms" VALUES('key=dependent',14,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=service',15,'dave',NULL);
INSERT INTO "job_terms" VALUES('name=service',15,'dave',NULL);
INSERT INTO "job_terms" VALUES('platform=east',15,'dave',NULL);
INSERT INTO "job_terms" VALUES('kind=train',16,'alice','vision');
INSERT INTO "job_terms" VALUES('name=released',16,'alice','vision');
INSERT INTO "job_terms" VALUES('key=released',16,'alice','vision');
INSERT INTO "job_terms" VALUES('platform=east',16,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=train',17,'carol','vision');
INSERT INTO "job_terms" VALUES('name=sweep-0',17,'carol','vision');
INSERT INTO "job_terms" VALUES('kind=train',18,'carol','vision');
INSERT INTO "job_terms" VALUES('name=sweep-1',18,'carol','vision');
INSERT INTO "job_terms" VALUES('kind=train',19,'carol','vision');
INSERT INTO "job_terms" VALUES('name=sweep-2',19,'carol','vision');
INSERT INTO "job_terms" VALUES('platform=east',17,'carol','vision');
INSERT INTO "job_terms" VALUES('platform=east',18,'carol','vision');
INSERT INTO "job_terms" VALUES('kind=train',20,'carol','vision');
INSERT INTO "job_terms" VALUES('name=pipeline-train',20,'carol','vision');
INSERT INTO "job_terms" VALUES('kind=train',21,'carol','vision');
INSERT INTO "job_terms" VALUES('name=pipeline-evaluate',21,'carol','vision');
INSERT INTO "job_terms" VALUES('kind=train',22,'dave',NULL);
INSERT INTO "job_terms" VALUES('name=waits-for-west',22,'dave',NULL);
INSERT INTO "job_terms" VALUES('kind=train',23,'dave',NULL);
INSERT INTO "job_terms" VALUES('name=stopping',23,'dave',NULL);
INSERT INTO "job_terms" VALUES('platform=east',23,'dave',NULL);
INSERT INTO "job_terms" VALUES('kind=train',24,'alice','vision');
INSERT INTO "job_terms" VALUES('name=outcome-unknown',24,'alice','vision');
INSERT INTO "job_terms" VALUES('platform=east',24,'alice','vision');
INSERT INTO "job_terms" VALUES('kind=train',25,'dave',NULL);
INSERT INTO "job_terms" VALUES('name=not-sent-yet',25,'dave',NULL);
INSERT INTO "job_terms" VALUES('platform=east',25,'dave',NULL);
INSERT INTO "job_terms" VALUES('kind=train',26,'dave',NULL);
INSERT INTO "job_terms" VALUES('name=not-placed-yet',26,'dave',NULL);
INSERT INTO "job_terms" VALUES('kind=train',27,'alice','vision');
INSERT INTO "job_terms" VALUES('name=not-staged-yet',27,'alice','vision');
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
INSERT INTO "jobs" VALUES(-2,'wdm3zi2dibab','dave',NULL,NULL,'train','{}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,NULL,'',1,1,0,NULL,NULL,'failed','{"code":"imported","message":"imported from an earlier system"}',0,'{}',NULL,'2024-03-05 08:00:00.000000','2024-03-05 08:00:00.000000',NULL,NULL,'',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(-1,'aa2rl85y6juk','dave',NULL,NULL,'train','{}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,NULL,'',1,1,0,NULL,NULL,'succeeded','{"code":"imported","message":"imported from an earlier system"}',0,'{}',NULL,'2024-03-05 08:00:00.000000','2024-03-05 09:00:00.000000',NULL,NULL,'',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(1,'jeern1pe9zgd','alice',NULL,'saved','notebook','{"name": "saved", "user": "alice", "kind": "notebook", "image": "img1", "command": "python train.py", "hold": true}',NULL,'vision',0,NULL,NULL,NULL,'["east","west"]','[]',1,NULL,0,'/','e758a815f8209d2845857c3a46de6050',1,1,0,NULL,NULL,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,'c55bd806ee0e99b876635832cca60b43',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(2,'xv2gw4wke98q','alice','every-field','every-field','service','{"name": "every-field", "key": "every-field", "user": "alice", "kind": "service", "resources": {"card": "A100", "accelerator": "GPU", "spec": 2, "cards": 1, "cpu": 0.5, "memory": "1536Mi", "card_memory": "16Gi", "nodes": 2, "internet": false}, "image": {"east": "img1", "west": "img1"}, "code": "algo-7f3a:V1", "dataset": ["@corpus"], "model": "m1:V1", "output": {"east": "results/run-1", "west": null}, "script": {"east": "train.py"}, "command": {"west": "python train.py --small"}, "shell": "bash", "params": [["lr", "1e-4"], ["tag", "a,b"], ["title", "\u6a21\u578b ''one''"]], "env": [["SEED", "007"]], "service": {"port": 8080, "framework": "pytorch"}, "platforms": ["west", "east"], "retries": 2, "max_runtime": "12h", "max_wait": "2d", "org": "vision", "strategy": "weighted", "weights": {"east": 3, "west": 1}, "replicas": 2, "priority": 5, "move_after": "1h30m", "hold": true, "after": ["jeern1pe9zgd"], "labels": {"team": "vision"}}',NULL,'vision',5,NULL,NULL,5400000000,'["east","west"]','[]',1,NULL,1,'/','0c91087bb0d5af04e6fddac4ae75cf38',2,2,2,43200000000,172800000000,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,'30d2def3781a5ad1f72dee8458bf22fd',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(3,'x3flqv80bqrk','alice',NULL,'with-workdir','train','{"name": "with-workdir", "user": "alice", "image": "img1", "command": "python train.py", "hold": true, "workdir": ".", "snapshot": "0ef8fc771a728d1c4b22a38857fa39af068246290532553fa3271d77355f705a", "setup": "make"}',NULL,'vision',0,NULL,NULL,NULL,'["east","west"]','[]',1,NULL,0,'/','c0ca7f9fe9caff6d335210613090ec48',1,1,0,NULL,NULL,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,'f3920fd93479396bda87f525f5d79808',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(4,'o4geo9lfegop','alice',NULL,'with-secret','train','{"name": "with-secret", "user": "alice", "image": "img1", "command": "python train.py", "hold": true, "secrets": ["API_KEY"]}',NULL,'vision',0,NULL,NULL,NULL,'["east","west"]','[]',1,NULL,0,'/','b9690081556a6453c587ab72761d4ed2',1,1,0,NULL,NULL,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,'a5ef23bfb5ea7a2778b6f20c2f368cf9',0,NULL,'direct',1,NULL,NULL);
INSERT INTO "jobs" VALUES(5,'b2i1fu0i9nfd','erin',NULL,'through-the-server','train','{"name": "through-the-server", "user": "erin", "image": "img1", "command": "python train.py", "hold": true, "from_user": true}',NULL,NULL,0,NULL,NULL,NULL,'["east","west"]','[]',1,NULL,0,'/','ebcb489c64df6881c6fa41660c7dff57',1,1,0,NULL,NULL,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,'ba5a65c286a31950a10a8d5d96b7881f',0,NULL,'user',0,NULL,NULL);
INSERT INTO "jobs" VALUES(6,'nxymnk0kuczm','alice',NULL,'across-months','train','{"name": "across-months", "user": "alice", "resources": {"card": "A100", "cards": 2, "nodes": 2}, "image": "img1", "command": "python train.py"}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','d9a6dbae09abb8c3edf9ea42afc14f2e',1,2,0,NULL,NULL,'succeeded',NULL,0,'{}',NULL,'2026-11-30 12:00:00.000000','2026-11-30 17:00:00.000000',NULL,NULL,'6d8bb57469cc917885c7acd6502e9b8b',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(7,'iu7fvyejux1i','bob',NULL,'failed','inference','{"name": "failed", "user": "bob", "kind": "inference", "image": "img1", "command": "python train.py", "retries": 1, "max_runtime": "1h"}',NULL,'speech',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','970c211655be80efb886bc40d81f27ba',1,1,1,3600000000,NULL,'failed','{"code":"job_failed","message":"failed on east"}',0,'{}','{"code":"job_failed","message":"failed on east"}','2026-11-30 17:00:00.000000','2026-11-30 17:20:05.000000',NULL,NULL,'3308bc0fb0780d212add8dbc603f3938',0,'2026-11-30 17:20:05.000000','direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(8,'ye5spy7rv1pq','carol',NULL,'stopped','benchmark','{"name": "stopped", "user": "carol", "kind": "benchmark", "image": "img1", "command": "python train.py", "platforms": ["west"]}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','8bdfe9a9c152ae1619b5f7ee6369f67f',1,1,0,NULL,NULL,'stopped','{"code":"stopped_by_user","message":"stopped by carol"}',0,'{}','{"code":"stopped_by_user","message":"stopped by carol"}','2026-11-30 17:20:06.000000','2026-11-30 17:35:06.000000',NULL,NULL,'ce05ac6979dc797160d2a5fe7c4bc7d7',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(9,'kw7d329ale4u','carol',NULL,'stopped','benchmark','{"name": "stopped", "user": "carol", "kind": "benchmark", "image": "img1", "command": "python train.py", "platforms": ["west"], "org": "vision"}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','6af957d086d2b84791f9ba8c05981cca',1,1,0,NULL,NULL,'running',NULL,0,'{}',NULL,'2026-11-30 17:35:06.000000',NULL,NULL,NULL,'77c05914d7b6536d1a5698211e8826c9',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(10,'indng8g4i0t4','alice',NULL,'round-trip','train','{"name": "round-trip", "user": "alice", "image": "img1", "command": "python train.py", "platforms": ["east"], "workdir": ".", "snapshot": "0ef8fc771a728d1c4b22a38857fa39af068246290532553fa3271d77355f705a"}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','cb5c622dc026e22f60d78459612b6584',1,1,0,NULL,NULL,'succeeded',NULL,0,'{}',NULL,'2026-11-30 17:35:06.000000','2026-11-30 17:36:07.000000',NULL,NULL,'47193cf2b563c39716021e8ac9b276ce',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(11,'icm5w4l8qstm','alice',NULL,'with-resume','train','{"name": "with-resume", "user": "alice", "image": "img1", "command": "python train.py", "hold": true, "resume": "indng8g4i0t4"}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',1,NULL,0,'/','420c5ee5c3658c49ed4590fd9f94b448',1,1,0,NULL,NULL,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 17:36:08.000000',NULL,NULL,NULL,'60fa623f9741ac96b797b9379efd518b',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(12,'qajwvurheijd','bob',NULL,'running','train','{"name": "running", "user": "bob", "resources": {"accelerator": "NPU"}, "image": "img1", "command": "python train.py", "max_runtime": "6h"}',NULL,'speech',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','5ca2ae64e8646e8afeefe8f69051b866',1,1,0,21600000000,NULL,'running',NULL,0,'{}',NULL,'2026-11-30 17:36:08.000000',NULL,NULL,'2026-11-30 23:36:08.000000','8814490a4ee49f7f3c44e892c9724fdb',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(13,'zk4xc67bdoai','bob',NULL,'blocked-by-quota','train','{"name": "blocked-by-quota", "user": "bob", "resources": {"accelerator": "NPU"}, "image": "img1", "command": "python train.py", "max_runtime": "6h"}',NULL,'speech',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','5ca2ae64e8646e8afeefe8f69051b866',1,1,0,21600000000,NULL,'queued',NULL,1,'{}',NULL,'2026-11-30 17:36:08.000000',NULL,NULL,NULL,'8814490a4ee49f7f3c44e892c9724fdb-first',1,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(14,'iebgsl3xisum','alice','dependent','dependent','train','{"name": "dependent", "key": "dependent", "user": "alice", "image": {"east": "img1", "west": "img1"}, "code": "algo-7f3a:V1", "dataset": ["@corpus"], "model": "m1:V1", "script": {"east": "train.py"}, "command": {"west": "python train.py --small"}, "params": [["lr", "1e-4"], ["tag", "a,b"], ["title", "\u6a21\u578b ''one''"]], "env": [["SEED", "007"]], "platforms": ["west", "east"], "retries": 2, "max_runtime": "12h", "max_wait": "2d", "org": "vision", "strategy": "weighted", "weights": {"east": 3, "west": 1}, "replicas": 2, "priority": 5, "move_after": "1h30m", "after": ["qajwvurheijd"]}',NULL,'vision',5,NULL,NULL,5400000000,NULL,'[]',0,NULL,1,'/','7ea5392082fe3073dfc27c78740e9b15',2,1,2,43200000000,172800000000,'queued','{"code":"dependency","message":"waiting for 1 of the jobs in its `after` or `inputs` to succeed"}',0,'{}',NULL,'2026-11-30 17:36:08.000000',NULL,'2026-12-02 17:36:08.000000','2026-12-02 17:36:08.000000','73325b7d1f5d69c7dbf816f97885b923',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(15,'qh59axam2kxc','dave',NULL,'service','service','{"name": "service", "user": "dave", "kind": "service", "model": "m1:V1", "service": {"framework": "pytorch"}}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','1612298c1cf2866d390281ad2fdeb994',1,1,0,NULL,NULL,'running',NULL,0,'{}',NULL,'2026-11-30 17:36:08.000000',NULL,NULL,NULL,'4a58a8764c19ab5c000fedd3e1e8851c',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(16,'c3z0317co1ib','alice','released','released','train','{"name": "released", "key": "released", "user": "alice", "image": "img1", "dataset": {"east": "ds-19c2:V3"}, "command": "python train.py", "hold": false}','{"name": "released", "key": "released", "user": "alice", "image": "img1", "command": "python train.py", "hold": true}','vision',0,NULL,NULL,NULL,NULL,'[]',0,'e39af5c6d1d0becd3604bd28d2bb350d',0,'/','b6a7508cb3862ebd1ded16989f0aa8e2',1,1,0,NULL,NULL,'pending',NULL,0,'{}',NULL,'2026-11-30 17:36:09.000000',NULL,NULL,NULL,'55bba1566c0ec91ec2f5a543810fbd63',0,'2026-11-30 17:36:09.000000','direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(17,'rhxscy9mdrmt','carol',NULL,'sweep-0','train','{"name": "sweep-0", "user": "carol", "image": "img1", "command": "python train.py", "params": [["lr", "0.1"]]}',NULL,'vision',0,'sweep-z4qz91g4srdr',0,NULL,NULL,'[]',0,NULL,0,'/','3847190382fd4223a455561b643e18d9',1,1,0,NULL,NULL,'succeeded',NULL,0,'{}',NULL,'2026-11-30 17:36:09.000000','2026-11-30 17:41:10.000000',NULL,NULL,'80b2282ab084f81d037dc7e4f0303950',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(18,'jg2klmuod5iz','carol',NULL,'sweep-1','train','{"name": "sweep-1", "user": "carol", "image": "img1", "command": "python train.py", "params": [["lr", "1e-2"]]}',NULL,'vision',0,'sweep-z4qz91g4srdr',1,NULL,NULL,'[]',0,NULL,0,'/','3847190382fd4223a455561b643e18d9',1,1,0,NULL,NULL,'running',NULL,0,'{}',NULL,'2026-11-30 17:36:09.000000',NULL,NULL,NULL,'80b2282ab084f81d037dc7e4f0303950',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(19,'noset0zjva8j','carol',NULL,'sweep-2','train','{"name": "sweep-2", "user": "carol", "image": "img1", "command": "python train.py", "params": [["lr", "1e-3"]]}',NULL,'vision',0,'sweep-z4qz91g4srdr',2,NULL,NULL,'[]',0,NULL,0,'/','3847190382fd4223a455561b643e18d9',1,1,0,NULL,NULL,'queued',NULL,1,'{}',NULL,'2026-11-30 17:36:09.000000',NULL,NULL,NULL,'80b2282ab084f81d037dc7e4f0303950',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(20,'mm89wan73cub','carol',NULL,'pipeline-train','train','{"name": "pipeline-train", "user": "carol", "image": "img1", "command": "python train.py", "hold": true}',NULL,'vision',0,NULL,NULL,NULL,'["east","west"]','[]',1,NULL,0,'/','e647085a2b4e8e1587a93ed16b788756',1,1,0,NULL,NULL,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 17:41:21.000000',NULL,NULL,NULL,'2c7012b33f3cdc8953d7fbe2dc28f7a2',0,NULL,'direct',0,'pipeline-b6ouzb3l7wa4','train');
INSERT INTO "jobs" VALUES(21,'l2dsmm2c2bl0','carol',NULL,'pipeline-evaluate','train','{"name": "pipeline-evaluate", "user": "carol", "image": "img1", "command": "python train.py", "hold": true, "after": ["mm89wan73cub"]}',NULL,'vision',0,NULL,NULL,NULL,'["east","west"]','[]',1,NULL,1,'/','e647085a2b4e8e1587a93ed16b788756',1,1,0,NULL,NULL,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 17:41:21.000000',NULL,NULL,NULL,'2c7012b33f3cdc8953d7fbe2dc28f7a2',0,NULL,'direct',0,'pipeline-b6ouzb3l7wa4','evaluate');
INSERT INTO "jobs" VALUES(22,'vzis40ra8940','dave',NULL,'waits-for-west','train','{"name": "waits-for-west", "user": "dave", "image": "img1", "command": "python train.py", "platforms": ["west"]}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','644d859d15db07eed145c523cfde3fbe',1,1,0,NULL,NULL,'queued',NULL,1,'{}',NULL,'2026-11-30 17:41:21.000000',NULL,NULL,NULL,'068a3e8046f4abb3cf93bc2fc346fd63',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(23,'nqoaw1pqapti','dave',NULL,'stopping','train','{"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','0636d721ec356b74deb4870fede7161d',1,1,0,NULL,NULL,'stopping','{"code":"stopped_by_user","message":"stopped by dave"}',0,'{}','{"code":"stopped_by_user","message":"stopped by dave"}','2026-11-30 17:41:21.000000',NULL,NULL,NULL,'5d969719b34edca9438e8aa7145fc28a',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(24,'chzu3cocfieh','alice',NULL,'outcome-unknown','train','{"name": "outcome-unknown", "user": "alice", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','a39a8ddc3c5a58d80205e57efe12410f',1,1,0,NULL,NULL,'submitting','{"code":"outcome_unknown","message":"east may or may not have created the job (POST /openaiserver/v1/trainmanage/trainjob: the connection was dropped); looking it up"}',0,'{}',NULL,'2026-11-30 17:41:24.000000',NULL,NULL,NULL,'8ac87d84a19e936594ecaf5b7dbb40d5',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(25,'lsknl5fet1v3','dave',NULL,'not-sent-yet','train','{"name": "not-sent-yet", "user": "dave", "image": "img1", "command": "python train.py"}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','6d7c85cdda9c9be4970ac4360ef67447',1,1,0,NULL,NULL,'submitting',NULL,0,'{}',NULL,'2026-11-30 17:41:24.000000',NULL,NULL,NULL,'fb5e7e53be7297a79410058b44bf5bc1',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(26,'cwqosg6el0v5','dave',NULL,'not-placed-yet','train','{"name": "not-placed-yet", "user": "dave", "image": "img1", "command": "python train.py", "priority": -1}',NULL,NULL,-1,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','6ddd399c43dae5373206685090026722',1,1,0,NULL,NULL,'queued',NULL,1,'{}',NULL,'2026-11-30 17:41:24.000000',NULL,NULL,NULL,'dc3da28f3fa31dfdec68b9b282d809a2',0,NULL,'direct',0,NULL,NULL);
INSERT INTO "jobs" VALUES(27,'mn411hwcycxf','alice',NULL,'not-staged-yet','train','{"name": "not-staged-yet", "user": "alice", "image": "img1", "command": "python train.py", "workdir": ".", "snapshot": "0ef8fc771a728d1c4b22a38857fa39af068246290532553fa3271d77355f705a", "inputs": {"weights": "indng8g4i0t4"}}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,1,'/','e5bbc8a946a1be5ed1c7d4788c3e38c3',1,1,0,NULL,NULL,'queued','{"code":"dependency","message":"waiting for 1 of the jobs in its `after` or `inputs` to succeed"}',0,'{}',NULL,'2026-11-30 17:41:24.000000',NULL,NULL,NULL,'01aa9985ff176ee89e2d20142939b4d7',0,NULL,'direct',0,NULL,NULL);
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
INSERT INTO "lanes" VALUES('8814490a4ee49f7f3c44e892c9724fdb-first','bob','speech',0,1,1,13,'2026-11-30 17:36:08.000000',1,21600000000,21600.0,'[[[["user","bob"],"jobs"],1.0]]','2026-11-30 23:36:08.000000',27,'[["user","bob"]]');
INSERT INTO "lanes" VALUES('80b2282ab084f81d037dc7e4f0303950','carol','vision',0,0,1,19,'2026-11-30 17:41:10.000000',1,NULL,0.0,'[[[["sweep","sweep-z4qz91g4srdr"],""],1.0]]',NULL,28,'[["sweep","sweep-z4qz91g4srdr"]]');
INSERT INTO "lanes" VALUES('068a3e8046f4abb3cf93bc2fc346fd63','dave',NULL,0,0,1,22,'2026-11-30 17:41:21.000000',1,NULL,0.0,'[[[["platform","west"],"closed"],1.0]]',NULL,32,'[["platform","west"]]');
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
INSERT INTO "ledger" VALUES(1,'2026-11-30 17:00:00.000000','charge','2026-11','nxymnk0kuczm','across-months','pcmvfohxnxymnk0kuczm00000','kaef9282cc47b8866aced31c052a42ea','alice','vision','train','east','GPU',4,2,3750000,14400000000,30000000,0,NULL,NULL);
INSERT INTO "ledger" VALUES(2,'2026-11-30 17:00:00.000000','charge','2026-12','nxymnk0kuczm','across-months','pcmvfohxnxymnk0kuczm00000','kaef9282cc47b8866aced31c052a42ea','alice','vision','train','east','GPU',4,2,3750000,3600000000,7500000,0,NULL,NULL);
INSERT INTO "ledger" VALUES(3,'2026-11-30 17:00:00.000000','correction','2026-12','nxymnk0kuczm','across-months','pcmvfohxnxymnk0kuczm00000','kaef9282cc47b8866aced31c052a42ea','alice','vision','train','east','GPU',4,2,NULL,0,-1500000,0,'a slow node','operator');
INSERT INTO "ledger" VALUES(4,'2026-11-30 17:10:02.000000','charge','2026-12','iu7fvyejux1i','failed','pcmvfohxiu7fvyejux1i00000','k2e6b36ba5894ead030142ad4462d87f','bob','speech','inference','east','CPU',0,1,500000,601000000,83472,0,NULL,NULL);
INSERT INTO "ledger" VALUES(5,'2026-11-30 17:20:05.000000','charge','2026-12','iu7fvyejux1i','failed','pcmvfohxiu7fvyejux1i00001','k1c8fcd64d098d73c7b8a6096ee7053b','bob','speech','inference','east','CPU',0,1,500000,601000000,83472,0,NULL,NULL);
INSERT INTO "ledger" VALUES(6,'2026-11-30 17:35:06.000000','charge','2026-12','ye5spy7rv1pq','stopped','pcmvfohxye5spy7rv1pq00000','ke0ec8b917a169504c4fad0dfefa659f','carol','vision','benchmark','west','CPU',0,1,1000000,900000000,250000,0,NULL,NULL);
INSERT INTO "ledger" VALUES(7,'2026-11-30 17:36:07.000000','charge','2026-12','indng8g4i0t4','round-trip','pcmvfohxindng8g4i0t400000','kf6497ac06e3358af2bdc70cca33b2fb','alice','vision','train','east','CPU',0,1,500000,60000000,8333,0,NULL,NULL);
INSERT INTO "ledger" VALUES(8,'2026-11-30 17:41:10.000000','charge','2026-12','rhxscy9mdrmt','sweep-0','pcmvfohxrhxscy9mdrmt00000','k1afc60e8a3cc84cd12744029aa246a7','carol','vision','train','east','CPU',0,1,500000,301000000,41806,0,NULL,NULL);
CREATE TABLE log_chunks (
	attempt TEXT NOT NULL,
	upto BIGINT NOT NULL,
	data BLOB NOT NULL,
	CONSTRAINT log_chunks_pk PRIMARY KEY (attempt, upto),
	CONSTRAINT log_chunks_attempt_fk FOREIGN KEY(attempt) REFERENCES logs (attempt)
);
INSERT INTO "log_chunks" VALUES('pcmvfohxnxymnk0kuczm00000',22,X'65706F636820310AE58786E7A1AEE78E8720302E390A');
INSERT INTO "log_chunks" VALUES('pcmvfohxqajwvurheijd00000',15,X'7468652066697273742068616C660A');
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
INSERT INTO "logs" VALUES('pcmvfohxnxymnk0kuczm00000','east','22',22,1,'2026-11-30 17:10:02.000000',NULL,NULL,NULL,NULL,'2026-11-30 17:10:02.000000',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "logs" VALUES('pcmvfohxiu7fvyejux1i00001','east',NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-11-30 17:20:06.000000',X'0A73746570203138390A73746570203139300A73746570203139310A73746570203139320A73746570203139330A73746570203139340A73746570203139350A73746570203139360A73746570203139370A73746570203139380A73746570203139390A',0,1690);
INSERT INTO "logs" VALUES('pcmvfohxqajwvurheijd00000','east','15',15,0,'2026-11-30 17:36:08.000000',NULL,NULL,NULL,NULL,'2026-11-30 17:36:08.000000',NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE managers (
	user TEXT NOT NULL,
	org TEXT NOT NULL,
	CONSTRAINT managers_pk PRIMARY KEY (user, org),
	CONSTRAINT managers_org_fk FOREIGN KEY(org) REFERENCES orgs (name) ON DELETE CASCADE
);
INSERT INTO "managers" VALUES('carol','vision');
CREATE TABLE members (
	user TEXT NOT NULL,
	org TEXT NOT NULL,
	CONSTRAINT members_pk PRIMARY KEY (user, org),
	CONSTRAINT members_org_fk FOREIGN KEY(org) REFERENCES orgs (name)
);
INSERT INTO "members" VALUES('bob','speech');
INSERT INTO "members" VALUES('carol','vision');
INSERT INTO "members" VALUES('alice','vision');
CREATE TABLE orgs (
	name TEXT NOT NULL,
	CONSTRAINT orgs_pk PRIMARY KEY (name)
);
INSERT INTO "orgs" VALUES('vision');
INSERT INTO "orgs" VALUES('speech');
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
INSERT INTO "pipelines" VALUES(1,'pipeline-b6ouzb3l7wa4','carol','vision','pipeline','pipeline','{"name": "pipeline", "key": "pipeline", "user": "carol", "steps": {"train": {"image": "img1", "command": "python train.py", "hold": true}, "evaluate": {"image": "img1", "command": "python train.py", "hold": true, "after": ["train"]}}}','{"train": [], "evaluate": ["train"]}','2026-11-30 17:41:21.000000');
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
INSERT INTO "platforms" VALUES('east','octopus','1001','{"kinds":{"train":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"inference":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"benchmark":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"notebook":{"carries":["code","env","dataset","shell","command","secrets","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]}},"extras":["images","algorithms","datasets","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null,"enters_folder":false,"collects":["output"],"keeps_checkpoints":true,"checkpoints_need_files":false}',NULL,0,'2026-11-30 17:41:44.000000','ok',NULL,NULL,0,'2026-11-30 17:41:24.000000','2026-11-30 17:41:21.000000','{"platform":"east","at":"2026-11-30T17:41:21Z","error":null,"offered":6,"added":0,"changed":0,"withdrawn":0,"set_aside":[]}','"1000.000000"',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "platforms" VALUES('west','octopus','west','{"kinds":{"train":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"inference":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"benchmark":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"notebook":{"carries":["code","env","dataset","shell","command","secrets","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]}},"extras":["images","algorithms","datasets","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null,"enters_folder":false,"collects":["output"],"keeps_checkpoints":true,"checkpoints_need_files":false}',NULL,0,'2026-11-30 17:41:44.000000','ok',NULL,NULL,0,'2026-11-30 17:41:24.000000','2026-11-30 17:41:21.000000','{"platform":"west","at":"2026-11-30T17:41:21Z","error":null,"offered":6,"added":0,"changed":0,"withdrawn":0,"set_aside":[]}','"2000.000000"','{"actor":"operator","reason":"new drivers","until":"2026-11-30T17:43:21Z","drain":false}',NULL,NULL,'{"A100":64}',NULL,NULL);
CREATE TABLE poll_parts (
	platform TEXT NOT NULL,
	part TEXT NOT NULL,
	due_at DATETIME,
	lease TEXT,
	polled_at DATETIME,
	CONSTRAINT poll_parts_pk PRIMARY KEY (platform, part)
);
INSERT INTO "poll_parts" VALUES('east','c',NULL,NULL,'2026-11-30 17:41:24.000000');
INSERT INTO "poll_parts" VALUES('east','j',NULL,NULL,'2026-11-30 17:41:24.000000');
INSERT INTO "poll_parts" VALUES('east','n',NULL,NULL,'2026-11-30 17:41:24.000000');
INSERT INTO "poll_parts" VALUES('east','q',NULL,NULL,'2026-11-30 17:41:24.000000');
INSERT INTO "poll_parts" VALUES('west','k',NULL,NULL,'2026-11-30 17:41:24.000000');
CREATE TABLE queue_changes (
	id INTEGER NOT NULL,
	urgency INTEGER NOT NULL,
	change TEXT NOT NULL,
	CONSTRAINT queue_changes_pk PRIMARY KEY (id)
);
INSERT INTO "queue_changes" VALUES(1,0,'{"lanes":["dc3da28f3fa31dfdec68b9b282d809a2"],"freed":[],"known_from_pass":null,"new_rules":[],"all_rules":false}');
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
INSERT INTO "queues" VALUES(9,'west','','','GPU','H100');
INSERT INTO "queues" VALUES(10,'east','','','GPU','V100');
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
INSERT INTO "quotas" VALUES('user','','{"kinds":[],"platforms":[],"accelerators":[]}',0,20,NULL,NULL,NULL,NULL);
INSERT INTO "quotas" VALUES('user','bob','{"kinds":[],"platforms":[],"accelerators":[]}',0,1,NULL,NULL,NULL,NULL);
INSERT INTO "quotas" VALUES('org','vision','{"kinds":["train"],"platforms":["east"],"accelerators":["GPU"]}',0,NULL,16,NULL,NULL,NULL);
INSERT INTO "quotas" VALUES('org','speech','{"kinds":[],"platforms":[],"accelerators":[]}',0,NULL,NULL,500250000,1,NULL);
INSERT INTO "quotas" VALUES('user','alice','{"kinds":[],"platforms":[],"accelerators":[]}',1,NULL,32,NULL,NULL,'2026-12-07 12:00:00.000000');
CREATE TABLE receipts (
	id TEXT NOT NULL,
	request TEXT NOT NULL,
	at DATETIME NOT NULL,
	status INTEGER NOT NULL,
	body BLOB NOT NULL,
	CONSTRAINT receipts_pk PRIMARY KEY (id)
);
INSERT INTO "receipts" VALUES('64990fb8436253f2aab7fec242be1f8189c5bc2c8b2109f15dd3336140718835','b109b053510fa5b204017e83cd818a02b52eb1cc580efdcaf030668c5a054cbf','2026-11-30 12:00:00.000000',201,X'7B226964223A226232693166753069396E6664222C226E616D65223A227468726F7567682D7468652D736572766572222C226B6579223A6E756C6C2C2275736572223A226572696E222C226F7267223A6E756C6C2C2273776565705F6964223A6E756C6C2C226B696E64223A22747261696E222C227374617465223A227361766564222C22726561736F6E223A7B22636F6465223A227361766564222C226D657373616765223A22736176656420756E74696C2069742069732072656C6561736564227D2C22706172616D73223A7B7D2C22656E64706F696E74223A6E756C6C2C22637265617465645F6174223A22323032362D31312D33305431323A30303A30302E3030305A222C22656E6465645F6174223A6E756C6C2C22636F7374223A22302E3030222C2263616E64696461746573223A5B7B22706C6174666F726D223A2265617374222C22636C75737465725F6964223A2231303031227D2C7B22706C6174666F726D223A2277657374222C22636C75737465725F6964223A2277657374227D5D2C22617474656D707473223A5B5D2C22706970656C696E655F6964223A6E756C6C2C2273746570223A6E756C6C2C227072696F726974697A6564223A66616C73652C226C6162656C73223A7B7D2C22656E765F6E616D6573223A5B5D2C22646F63756D656E74223A7B226E616D65223A227468726F7567682D7468652D736572766572222C2275736572223A226572696E222C22696D616765223A22696D6731222C22636F6D6D616E64223A22707974686F6E20747261696E2E7079222C22686F6C64223A747275657D2C226F757470757473223A6E756C6C2C226D657472696373223A7B7D2C227761726E696E6773223A5B5D7D');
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
INSERT INTO "reservations" VALUES('zk4xc67bdoai','[["user","bob"],"jobs"]','[[[["user","bob"],"jobs"],1]]',13,'8814490a4ee49f7f3c44e892c9724fdb-first','bob',0,1,'2026-11-30 17:36:08.000000','2026-11-30 23:36:08.000000','2026-12-01 05:36:08.000000','2026-11-30 23:36:08.000000',NULL,NULL);
CREATE TABLE restarts (
	job_id TEXT NOT NULL,
	origin_id TEXT NOT NULL,
	CONSTRAINT restarts_pk PRIMARY KEY (job_id),
	CONSTRAINT restarts_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT restarts_origin_id_fk FOREIGN KEY(origin_id) REFERENCES jobs (id)
);
INSERT INTO "restarts" VALUES('kw7d329ale4u','ye5spy7rv1pq');
CREATE TABLE scene_orgs (
	scene TEXT NOT NULL,
	org TEXT NOT NULL,
	CONSTRAINT scene_orgs_pk PRIMARY KEY (scene, org),
	CONSTRAINT scene_orgs_org_fk FOREIGN KEY(org) REFERENCES orgs (name),
	CONSTRAINT scene_orgs_scene_fk FOREIGN KEY(scene) REFERENCES scenes (name) ON DELETE CASCADE
);
INSERT INTO "scene_orgs" VALUES('npu','speech');
CREATE TABLE scene_specs (
	scene TEXT NOT NULL,
	spec_id INTEGER NOT NULL,
	CONSTRAINT scene_specs_pk PRIMARY KEY (scene, spec_id),
	CONSTRAINT scene_specs_scene_fk FOREIGN KEY(scene) REFERENCES scenes (name) ON DELETE CASCADE,
	CONSTRAINT scene_specs_spec_id_fk FOREIGN KEY(spec_id) REFERENCES specs (id)
);
INSERT INTO "scene_specs" VALUES('npu',5);
CREATE TABLE scenes (
	name TEXT NOT NULL,
	kind TEXT NOT NULL,
	CONSTRAINT scenes_pk PRIMARY KEY (name)
);
INSERT INTO "scenes" VALUES('npu','train');
CREATE TABLE scheduler (
	id INTEGER NOT NULL,
	passes BIGINT NOT NULL,
	rules TEXT NOT NULL,
	platforms TEXT NOT NULL,
	reviewed_to TEXT NOT NULL,
	reviewed_at DATETIME NOT NULL,
	CONSTRAINT scheduler_pk PRIMARY KEY (id)
);
INSERT INTO "scheduler" VALUES(1,36,'e4bf7f83b605ed13','{"east":["3c02bac694e165f7","26a2267eb8c8296c"],"west":["81bf5f29f949eb48","26a2267eb8c8296c"]}','','2026-11-30 17:41:10.000000');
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
INSERT INTO "schedules" VALUES('alice','nightly','0 2 * * *','UTC','replace','{"user": "alice", "image": "img1", "command": "python train.py"}','/','direct','2026-11-30 12:00:00.000000',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE secrets (
	user TEXT NOT NULL,
	name TEXT NOT NULL,
	version TEXT NOT NULL,
	sealed TEXT NOT NULL,
	set_at DATETIME NOT NULL,
	CONSTRAINT secrets_pk PRIMARY KEY (user, name)
);
INSERT INTO "secrets" VALUES('alice','API_KEY','52be66f5d01951b6','96303fd8afd3:In2CppQJE1KXDbrxWUOAx3/IZvOJlc5d40LVfehMemro8763QMoxfvjjpfI7t3dQsgKiB54L3yg=','2026-11-30 12:00:00.000000');
CREATE TABLE sent_secrets (
	job_id TEXT NOT NULL,
	version TEXT NOT NULL,
	user TEXT NOT NULL,
	name TEXT NOT NULL,
	sealed TEXT NOT NULL,
	CONSTRAINT sent_secrets_pk PRIMARY KEY (job_id, version),
	CONSTRAINT sent_secrets_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "sent_secrets" VALUES('o4geo9lfegop','52be66f5d01951b6','alice','API_KEY','96303fd8afd3:In2CppQJE1KXDbrxWUOAx3/IZvOJlc5d40LVfehMemro8763QMoxfvjjpfI7t3dQsgKiB54L3yg=');
CREATE TABLE sessions (
	digest TEXT NOT NULL,
	token_id TEXT NOT NULL,
	owns_token BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	expires_at DATETIME NOT NULL,
	CONSTRAINT sessions_pk PRIMARY KEY (digest),
	CONSTRAINT sessions_token_id_fk FOREIGN KEY(token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
INSERT INTO "sessions" VALUES('205c5b4663c7d6416cb72829532ad66d92bb51261f77628ca9cd2c2d0342d40a','tok-86e8397d67cb99f8',0,'2026-11-30 12:00:00.000000','2026-12-07 12:00:00.000000');
CREATE TABLE shares (
	day DATE NOT NULL,
	org TEXT NOT NULL,
	user TEXT NOT NULL,
	seconds DOUBLE NOT NULL,
	CONSTRAINT shares_pk PRIMARY KEY (day, org, user)
);
INSERT INTO "shares" VALUES('2026-11-30','vision','alice',72060.0);
INSERT INTO "shares" VALUES('2026-11-30','speech','bob',1202.0);
INSERT INTO "shares" VALUES('2026-11-30','vision','carol',1201.0);
CREATE TABLE snapshot_jobs (
	snapshot_id TEXT NOT NULL,
	job_id TEXT NOT NULL,
	CONSTRAINT snapshot_jobs_pk PRIMARY KEY (snapshot_id, job_id),
	CONSTRAINT snapshot_jobs_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT snapshot_jobs_snapshot_id_fk FOREIGN KEY(snapshot_id) REFERENCES snapshots (id) ON DELETE CASCADE
);
INSERT INTO "snapshot_jobs" VALUES('a9bd8dd0bbcaa113ea10c83ed3f0c2e5','x3flqv80bqrk');
INSERT INTO "snapshot_jobs" VALUES('a9bd8dd0bbcaa113ea10c83ed3f0c2e5','indng8g4i0t4');
INSERT INTO "snapshot_jobs" VALUES('a9bd8dd0bbcaa113ea10c83ed3f0c2e5','mn411hwcycxf');
CREATE TABLE snapshot_pins (
	snapshot_id TEXT NOT NULL,
	holder TEXT NOT NULL,
	CONSTRAINT snapshot_pins_pk PRIMARY KEY (snapshot_id, holder),
	CONSTRAINT snapshot_pins_snapshot_id_fk FOREIGN KEY(snapshot_id) REFERENCES snapshots (id)
);
INSERT INTO "snapshot_pins" VALUES('a9bd8dd0bbcaa113ea10c83ed3f0c2e5','a holder');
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
INSERT INTO "snapshots" VALUES('a9bd8dd0bbcaa113ea10c83ed3f0c2e5','alice','0ef8fc771a728d1c4b22a38857fa39af068246290532553fa3271d77355f705a','stored',1,8,'2026-11-30 12:00:00.000000');
CREATE TABLE sources (
	source_id TEXT NOT NULL,
	job_id TEXT NOT NULL,
	CONSTRAINT sources_pk PRIMARY KEY (source_id, job_id),
	CONSTRAINT sources_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT sources_source_id_fk FOREIGN KEY(source_id) REFERENCES jobs (id)
);
INSERT INTO "sources" VALUES('indng8g4i0t4','icm5w4l8qstm');
INSERT INTO "sources" VALUES('indng8g4i0t4','mn411hwcycxf');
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
INSERT INTO "specs" VALUES(3,'east','','common-pool','a100-2','["train","inference","notebook","service","benchmark"]','GPU','A100',2,16.0,137438953472,NULL,17179869184,NULL,NULL,'"4"','{"name": "2xA100"}','on_shelf',1,3750000,1,1,2,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(4,'east','','common-pool','a100-80g-1','["train","inference","notebook","service","benchmark"]','GPU','A100',1,8.0,68719476736,85899345920,8589934592,NULL,NULL,'"3"','{"name": "1xA100 80G"}','on_shelf',1,3000000,0,1,2,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(5,'east','','common-pool','ascend910-1','["train","inference","notebook","service","benchmark"]','NPU','ASCEND910',1,24.0,206158430208,NULL,25769803776,NULL,NULL,'"1.5"','{"name": "1xAscend 910"}','on_shelf',1,1500000,0,1,4,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(6,'east','','common-pool','bi-v100-1','["train","inference","notebook","service","benchmark"]','ILUVATAR-GPGPU','BI-V100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"1"','{"name": "1xBI-V100"}','off_shelf',1,1000000,0,1,3,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(7,'west','','common-pool','cpu-4','["train","inference","notebook","service","benchmark"]','CPU',NULL,0,4.0,34359738368,NULL,4294967296,NULL,NULL,'"0.5"','{"name": "4 CPUs"}','on_shelf',1,1000000,0,1,5,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(8,'west','','common-pool','a100-1','["train","inference","notebook","service","benchmark"]','GPU','A100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"2"','{"name": "1xA100"}','on_shelf',1,4000000,0,1,6,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(9,'west','','common-pool','a100-2','["train","inference","notebook","service","benchmark"]','GPU','A100',2,16.0,137438953472,NULL,17179869184,NULL,NULL,'"4"','{"name": "2xA100"}','on_shelf',1,8000000,0,1,6,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(10,'west','','common-pool','a100-80g-1','["train","inference","notebook","service","benchmark"]','GPU','A100',1,8.0,68719476736,85899345920,8589934592,NULL,NULL,'"3"','{"name": "1xA100 80G"}','on_shelf',1,6000000,0,1,6,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(11,'west','','common-pool','ascend910-1','["train","inference","notebook","service","benchmark"]','NPU','ASCEND910',1,24.0,206158430208,NULL,25769803776,NULL,NULL,'"1.5"','{"name": "1xAscend 910"}','on_shelf',1,3000000,0,1,8,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(12,'west','','common-pool','bi-v100-1','["train","inference","notebook","service","benchmark"]','ILUVATAR-GPGPU','BI-V100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"1"','{"name": "1xBI-V100"}','on_shelf',1,2000000,0,1,7,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(13,'west','','','h100-8','["train"]','GPU','H100',8,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"rack": "7"}','unverified',1,NULL,0,0,9,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(14,'east','','','past-e4d35f06f624','[]','GPU','V100',4,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}','off_shelf',0,NULL,0,0,10,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "spending" VALUES('2026-11','alice','vision','train','east','GPU',30000000);
INSERT INTO "spending" VALUES('2026-12','alice','vision','train','east','GPU',6000000);
INSERT INTO "spending" VALUES('2026-12','bob','speech','inference','east','CPU',166944);
INSERT INTO "spending" VALUES('2026-12','carol','vision','benchmark','west','CPU',250000);
INSERT INTO "spending" VALUES('2026-12','alice','vision','train','east','CPU',8333);
INSERT INTO "spending" VALUES('2026-12','carol','vision','train','east','CPU',41806);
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
INSERT INTO "stagings" VALUES('indng8g4i0t4/0/0/east','east','indng8g4i0t4',0,0,'{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','{}','{"workspace": "default-workspace"}','2026-11-30 17:35:06.000000','{"algorithm": "39996f5769c745e7ad35de21c3305e28:V1"}',0,'2026-12-01 17:36:07.000000',NULL);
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
INSERT INTO "strays" VALUES('east','k70eb163e93091fdfb4f47f05ce28435','pcmvfohxzzzzzzzzzzzz00000','train',NULL,'2026-11-30 17:41:16.000000',NULL);
CREATE TABLE surveys (
	platform TEXT NOT NULL,
	began_at DATETIME NOT NULL,
	since DATETIME NOT NULL,
	state TEXT NOT NULL,
	problem TEXT,
	CONSTRAINT surveys_pk PRIMARY KEY (platform)
);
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
INSERT INTO "sweeps" VALUES('sweep-z4qz91g4srdr','carol','sweep','sweep','{"name": "sweep", "key": "sweep", "user": "carol", "image": "img1", "command": "python train.py", "sweep": {"grid": [["lr", ["0.1", "1e-2", "1e-3"]]], "max_parallel": 1, "pause_after_failures": 2}}','2026-11-30 17:36:09.000000',1,2,0,0);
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
INSERT INTO "tokens" VALUES('tok-f4724c2fe086ef6d','carol','73629f799dfd5617bc80bb4982ee69c60f8d0393d6895d353b37767cddef2223','a laptop',0,'2026-11-30 12:00:00.000000','2027-02-28 12:00:00.000000','2026-11-30 12:00:00.000000');
INSERT INTO "tokens" VALUES('tok-86e8397d67cb99f8','carol','ca6b515e4842b6add0a6da2f4d4d93a9d531cefdcb0e8c841cf17eb2c0cfba7f',NULL,0,'2026-11-30 12:00:00.000000','2027-02-28 12:00:00.000000',NULL);
INSERT INTO "tokens" VALUES('tok-4c8b4c600b3399c6','portal','be2e5d08186a24adb1ced8bd660d8d262c3f935bc382c6359be983640482a121',NULL,0,'2026-11-30 12:00:00.000000','2036-11-27 12:00:00.000000',NULL);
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
INSERT INTO "users" VALUES('carol','carol','user',0,'2026-11-30 12:00:00.000000',NULL);
INSERT INTO "users" VALUES('vera','vera','viewer',1,'2026-11-30 12:00:00.000000','https://id.example.org#7c1e52');
INSERT INTO "users" VALUES('portal','portal','service',0,'2026-11-30 12:00:00.000000',NULL);
CREATE TABLE waits (
	shape TEXT NOT NULL,
	reason TEXT NOT NULL,
	CONSTRAINT waits_pk PRIMARY KEY (shape)
);
INSERT INTO "waits" VALUES('8814490a4ee49f7f3c44e892c9724fdb-first','{"code":"quota","message":"over user bob''s limit of 1 active job: 1 in use by qajwvurheijd"}');
INSERT INTO "waits" VALUES('80b2282ab084f81d037dc7e4f0303950','{"code":"max_parallel","message":"sweep-z4qz91g4srdr is at its max_parallel of 1"}');
INSERT INTO "waits" VALUES('068a3e8046f4abb3cf93bc2fc346fd63','{"code":"cordoned","message":"west is cordoned by operator until 2026-11-30T17:43:21.000Z: new drivers"}');
CREATE TABLE webhooks (
	name TEXT NOT NULL,
	cursor BIGINT NOT NULL,
	failures INTEGER NOT NULL,
	paused_until DATETIME,
	problem TEXT,
	CONSTRAINT webhooks_pk PRIMARY KEY (name)
);
INSERT INTO "webhooks" VALUES('upstream',71,3,'2026-11-30 17:41:24.000000','HTTP 503');
CREATE TABLE workers (
	id TEXT NOT NULL,
	host TEXT NOT NULL,
	queues TEXT NOT NULL,
	alive_until DATETIME NOT NULL,
	settings TEXT NOT NULL,
	edited TEXT NOT NULL,
	CONSTRAINT workers_pk PRIMARY KEY (id)
);
INSERT INTO "workers" VALUES('ea5901616f464be5b58e5b759639cd1c','worker-1','["pcm.control","pcm.platform.east","pcm.platform.west"]','2026-11-30 17:41:44.000000','{"pcm.platform.east":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms.east.type":"octopus","platforms.east.auto_shelve":"true","platforms.east.price_factor":"1","platforms.east.sync_interval":"1h","platforms.east.cluster_id":"1001","platforms.east.poll_interval":"1s","platforms.east.request_timeout":"20s","platforms.east.lookup_grace":"10s","platforms.east.rate_limit":"not set","platforms.east.max_active":"not set","platforms.east.max_cards":"not set","platforms.east.url":"https://east.example.org","platforms.east.ca_file":"not set","platforms.east.username":"pcm@example.test","platforms.east.pool":"common-pool","platforms.east.workspace":"default-workspace","platforms.east.log_lag":"2s","platforms.east.output_lag":"1m","platforms.east.addr":"not set"},"pcm.platform.west":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms.west.type":"octopus","platforms.west.auto_shelve":"true","platforms.west.price_factor":"2","platforms.west.sync_interval":"1h","platforms.west.cluster_id":"not set","platforms.west.poll_interval":"1s","platforms.west.request_timeout":"20s","platforms.west.lookup_grace":"10s","platforms.west.rate_limit":"not set","platforms.west.max_active":"not set","platforms.west.url":"https://west.example.org","platforms.west.ca_file":"not set","platforms.west.username":"pcm@example.test","platforms.west.pool":"common-pool","platforms.west.workspace":"default-workspace","platforms.west.log_lag":"2s","platforms.west.output_lag":"1m","platforms.west.addr":"not set"},"pcm.control":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms":"east, west","retention.events":"not set","retention.deliveries":"7d","retention.logs":"not set","retention.snapshots":"30d","retention.outputs":"90d"}}','{"pcm.control":[],"pcm.platform.east":[],"pcm.platform.west":[]}');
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
INSERT INTO "sqlite_sequence" VALUES('events',79);
INSERT INTO "sqlite_sequence" VALUES('deliveries',8);
COMMIT;
