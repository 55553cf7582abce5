BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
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
	lease TEXT, fruitless_creates INTEGER DEFAULT '0' NOT NULL, poll_part TEXT DEFAULT '' NOT NULL, card TEXT, cpu DOUBLE, memory_bytes BIGINT,
	CONSTRAINT attempts_pk PRIMARY KEY (remote_name),
	CONSTRAINT attempts_kind_ck CHECK (kind IN ('train', 'inference', 'benchmark', 'service', 'notebook')),
	CONSTRAINT attempts_state_ck CHECK (state IN ('submitting', 'pending', 'running', 'succeeded', 'failed', 'stopped', 'lost', 'refused')),
	CONSTRAINT attempts_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT attempts_copies_ck CHECK (copies IS NULL OR json_valid(copies) AND json_type(copies) = 'object'),
	CONSTRAINT attempts_scope_ck CHECK (scope IS NULL OR json_valid(scope) AND json_type(scope) = 'object'),
	CONSTRAINT attempts_job_id_replica_number_uq UNIQUE (job_id, replica, number)
);
INSERT INTO "attempts" VALUES('pcmfrek3vynqbsysv00f00000','vynqbsysv00f',0,0,'east','train',2,'{"source_id":"a100-2","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":2,"cpu":16.0,"memory_bytes":137438953472,"card_memory_bytes":null,"shared_memory_bytes":17179869184,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"4","detail":{"name":"2xA100"},"id":3,"platform":"east","status":"on_shelf","available":true,"unit_price":"3.750000","priced_by_operator":true,"synced":true}','2026-11-30 12:00:00.000000','succeeded',NULL,'ke32b6ac54bacb06222b96e8def29e04','succeeded',NULL,NULL,'2026-11-30 12:00:00.000000','2026-11-30 17:00:00.000000','2026-11-30 17:00:00.000000',18000000000,0,NULL,'{}',NULL,NULL,'alice','vision',NULL,'GPU',4,3750000,NULL,'{"workspace": "default-workspace"}','2026-11-30 12:00:00.000000',NULL,0,0,0,0,0,0,NULL,NULL,NULL,0,'v','A100',NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3s8fhftzwo7np00000','s8fhftzwo7np',0,0,'east','inference',1,'{"source_id":"cpu-4","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:00:00.000000','failed','{"code":"job_failed","message":"failed on east"}','k2ac2c9653d27864a97150a4ed04b8ac','failed',NULL,NULL,'2026-11-30 17:00:00.000000','2026-11-30 17:10:01.000000','2026-11-30 17:10:02.000000',601000000,0,'2026-11-30 18:00:00.000000','{}',NULL,NULL,'bob','speech',NULL,'CPU',0,500000,3600000000,'{"workspace": "default-workspace"}','2026-11-30 17:00:00.000000',NULL,0,0,0,0,0,0,NULL,NULL,NULL,0,'s',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3s8fhftzwo7np00001','s8fhftzwo7np',0,1,'east','inference',1,'{"source_id":"cpu-4","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:10:02.000000','failed','{"code":"job_failed","message":"failed on east"}','k4049257aed15f676a85d07ea601fb8c','failed',NULL,NULL,'2026-11-30 17:10:03.000000','2026-11-30 17:20:04.000000','2026-11-30 17:20:05.000000',601000000,0,'2026-11-30 18:10:03.000000','{}',NULL,NULL,'bob','speech',NULL,'CPU',0,500000,3600000000,'{"workspace": "default-workspace"}','2026-11-30 17:10:02.000000',NULL,0,0,0,0,0,0,NULL,NULL,NULL,0,'s',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3zuwpzvi2ufsy00000','zuwpzvi2ufsy',0,0,'west','benchmark',1,'{"source_id":"cpu-4","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":7,"platform":"west","status":"on_shelf","available":true,"unit_price":"1.000000","priced_by_operator":false,"synced":true}','2026-11-30 17:20:06.000000','stopped',NULL,'k869866a20866d04fe1c733455c4640e','stopped',NULL,NULL,'2026-11-30 17:20:06.000000','2026-11-30 17:35:06.000000','2026-11-30 17:35:06.000000',900000000,0,NULL,'{}',NULL,NULL,'carol','vision',NULL,'CPU',0,1000000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:20:06.000000',NULL,0,1,1,0,0,1,NULL,NULL,NULL,0,'z',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3w01bsdksr9u100000','w01bsdksr9u1',0,0,'west','benchmark',1,'{"source_id":"cpu-4","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":7,"platform":"west","status":"on_shelf","available":true,"unit_price":"1.000000","priced_by_operator":false,"synced":true}','2026-11-30 17:35:06.000000','running',NULL,'k4f85e7fa5f6b0436d5570e40a5a92a6','running',NULL,NULL,'2026-11-30 17:35:06.000000',NULL,'2026-11-30 17:35:06.000000',NULL,0,NULL,'{}',NULL,NULL,'carol','vision',NULL,'CPU',0,1000000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:35:06.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'w',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3cfw3jwn6m1cs00000','cfw3jwn6m1cs',0,0,'east','train',1,'{"source_id":"ascend910-1","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"NPU","card":"ASCEND910","cards":1,"cpu":24.0,"memory_bytes":206158430208,"card_memory_bytes":null,"shared_memory_bytes":25769803776,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"1.5","detail":{"name":"1xAscend 910"},"id":5,"platform":"east","status":"on_shelf","available":true,"unit_price":"1.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:35:06.000000','running',NULL,'ke99843fc87c9513cc500a9c21e88526','running',NULL,NULL,'2026-11-30 17:35:06.000000',NULL,'2026-11-30 17:35:06.000000',NULL,0,'2026-11-30 23:35:06.000000','{}',NULL,NULL,'bob','speech',NULL,'NPU',1,1500000,21600000000,'{"workspace": "default-workspace"}','2026-11-30 17:35:06.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'c','ASCEND910',NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3zrkugngv6edv00000','zrkugngv6edv',0,0,'east','service',1,'{"source_id":"cpu-4","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:35:06.000000','running',NULL,'k25773ff517907d099745c25b6896f3d','Available',NULL,'https://svc.example.test/seldon/u5b0e7c1d9a34f6e8b2c4d6f8a0b1c3e/k25773ff517907d099745c25b6896f3d/','2026-11-30 17:35:06.000000',NULL,'2026-11-30 17:35:07.000000',NULL,0,NULL,'{}',NULL,NULL,'dave',NULL,NULL,'CPU',0,500000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:35:06.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'z',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3lhvmabsw99mr00000','lhvmabsw99mr',0,0,'east','train',1,'{"source_id":"cpu-4","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:35:07.000000','pending',NULL,'ka4fb13c9a531513487883bfe9e434c2','pending',NULL,NULL,NULL,NULL,'2026-11-30 17:35:08.000000',NULL,0,NULL,'{}',NULL,NULL,'alice','vision',NULL,'CPU',0,500000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:35:07.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'l',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3tgz3vf59d8h100000','tgz3vf59d8h1',0,0,'east','train',1,'{"source_id":"cpu-4","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:35:07.000000','succeeded',NULL,'k63bc229b5cfe0919230d19bc6600274','succeeded',NULL,NULL,'2026-11-30 17:35:07.000000','2026-11-30 17:40:08.000000','2026-11-30 17:40:08.000000',301000000,0,NULL,'{}',NULL,NULL,'carol','vision','sweep-ahdx0h5x7oin','CPU',0,500000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:35:07.000000',NULL,0,0,0,0,0,0,NULL,NULL,NULL,0,'t',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3y5it3o38trw200000','y5it3o38trw2',0,0,'east','train',1,'{"source_id":"cpu-4","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:40:08.000000','running',NULL,'k55d21ce8e84797797194034d6eb91f1','running',NULL,NULL,'2026-11-30 17:40:08.000000',NULL,'2026-11-30 17:40:09.000000',NULL,0,NULL,'{}',NULL,NULL,'carol','vision','sweep-ahdx0h5x7oin','CPU',0,500000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:40:08.000000',NULL,0,0,0,1,0,0,NULL,NULL,NULL,0,'y',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3ih0toj7g6aky00000','ih0toj7g6aky',0,0,'east','train',1,'{"source_id":"a100-1","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"2","detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":"2.000000","priced_by_operator":false,"synced":true}','2026-11-30 17:40:19.000000','running',NULL,'kfb6762b0fba046a4cb5c3a68d50468c','running',NULL,NULL,'2026-11-30 17:40:19.000000',NULL,'2026-11-30 17:40:20.000000',NULL,0,NULL,'{}',NULL,NULL,'dave',NULL,NULL,'GPU',1,2000000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:40:19.000000',NULL,0,1,0,1,0,0,NULL,'2026-11-30 17:40:22.000000',NULL,0,'i','A100',NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3o7tfuzxp1lmq00000','o7tfuzxp1lmq',0,0,'east','train',1,'{"source_id":"a100-1","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"2","detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":"2.000000","priced_by_operator":false,"synced":true}','2026-11-30 17:40:22.000000','submitting','{"code":"outcome_unknown","message":"east may or may not have created the job (POST /openaiserver/v1/trainmanage/trainjob: the connection was dropped); looking it up"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,'{}',NULL,NULL,'alice','vision',NULL,'GPU',1,2000000,NULL,'{"workspace": "default-workspace"}','2026-11-30 17:40:22.000000','2026-11-30 17:40:42.500000',0,0,0,0,0,2,NULL,'2026-11-30 17:40:22.500000',NULL,1,'o','A100',NULL,NULL);
INSERT INTO "attempts" VALUES('pcmfrek3no0kgwdilv2j00000','no0kgwdilv2j',0,0,'east','train',1,'{"source_id":"cpu-4","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}','2026-11-30 17:40:22.000000','submitting',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,'{}',NULL,NULL,'dave',NULL,NULL,'CPU',0,500000,NULL,'{}',NULL,NULL,0,0,0,0,0,0,NULL,'2026-11-30 17:40:22.000000',NULL,0,'n',NULL,NULL,NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL,
	at DATETIME NOT NULL,
	actor TEXT NOT NULL,
	topic TEXT NOT NULL,
	subject TEXT NOT NULL,
	action TEXT NOT NULL,
	old JSON,
	new JSON,
	reason TEXT,
	CONSTRAINT audit_pk PRIMARY KEY (id),
	CONSTRAINT audit_old_ck CHECK (old IS NULL OR json_valid(old) AND json_type(old) = 'object'),
	CONSTRAINT audit_new_ck CHECK (new IS NULL OR json_valid(new) AND json_type(new) = 'object')
);
INSERT INTO "audit" VALUES(1,'2026-11-30 12:00:00.000000','operator','org','vision','add',NULL,'{"name": "vision", "members": ["alice", "carol"]}',NULL);
INSERT INTO "audit" VALUES(2,'2026-11-30 12:00:00.000000','operator','org','speech','add',NULL,'{"name": "speech", "members": ["bob"]}',NULL);
INSERT INTO "audit" VALUES(3,'2026-11-30 12:00:00.000000','configuration','installation','timezone','set','{"timezone": "UTC"}','{"timezone": "Asia/Shanghai"}',NULL);
INSERT INTO "audit" VALUES(4,'2026-11-30 12:00:00.000000','sync','spec','1','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "0.50", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}',NULL);
INSERT INTO "audit" VALUES(5,'2026-11-30 12:00:00.000000','sync','spec','2','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}',NULL);
INSERT INTO "audit" VALUES(6,'2026-11-30 12:00:00.000000','sync','spec','3','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}',NULL);
INSERT INTO "audit" VALUES(7,'2026-11-30 12:00:00.000000','sync','spec','4','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}',NULL);
INSERT INTO "audit" VALUES(8,'2026-11-30 12:00:00.000000','sync','spec','5','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.50", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}',NULL);
INSERT INTO "audit" VALUES(9,'2026-11-30 12:00:00.000000','sync','spec','6','add',NULL,'{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}',NULL);
INSERT INTO "audit" VALUES(10,'2026-11-30 12:00:00.000000','sync','spec','7','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}',NULL);
INSERT INTO "audit" VALUES(11,'2026-11-30 12:00:00.000000','sync','spec','8','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}',NULL);
INSERT INTO "audit" VALUES(12,'2026-11-30 12:00:00.000000','sync','spec','9','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "8.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}',NULL);
INSERT INTO "audit" VALUES(13,'2026-11-30 12:00:00.000000','sync','spec','10','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "6.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}',NULL);
INSERT INTO "audit" VALUES(14,'2026-11-30 12:00:00.000000','sync','spec','11','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}',NULL);
INSERT INTO "audit" VALUES(15,'2026-11-30 12:00:00.000000','sync','spec','12','add',NULL,'{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}',NULL);
INSERT INTO "audit" VALUES(16,'2026-11-30 12:00:00.000000','operator','spec','3','price','{"unit_price": "4.00", "priced_by_operator": false}','{"unit_price": "3.75", "priced_by_operator": true}','a discount');
INSERT INTO "audit" VALUES(17,'2026-11-30 12:00:00.000000','operator','spec','6','unshelve','{"status": "on_shelf"}','{"status": "off_shelf"}','faulty cards');
INSERT INTO "audit" VALUES(18,'2026-11-30 12:00:00.000000','operator','spec','13','add',NULL,'{"platform": "west", "centre": null, "queue": null, "source_id": "h100-8", "kinds": ["train"], "accelerator": "GPU", "card": "H100", "cards": 8, "cpu": null, "memory_bytes": null, "card_memory_bytes": null, "shared_memory_bytes": null, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": null, "status": "unverified", "available": true, "detail": {"rack": "7"}, "priced_by_operator": false, "synced": false, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": null}',NULL);
INSERT INTO "audit" VALUES(19,'2026-11-30 12:00:00.000000','operator','scene','npu','add',NULL,'{"name": "npu", "kind": "train", "specs": [5], "public": false, "orgs": ["speech"]}',NULL);
INSERT INTO "audit" VALUES(20,'2026-11-30 12:00:00.000000','operator','data','dataset corpus','add','{}','{"east": "ds-19c2:V3", "west": "ds-19c2:V3"}',NULL);
INSERT INTO "audit" VALUES(21,'2026-11-30 12:00:00.000000','operator','quota','each user','set',NULL,'{"scope": "user", "subject": null, "kinds": [], "platforms": [], "accelerators": [], "jobs": 20, "cards": null, "budget": null, "stop_running": null, "expires_at": null}',NULL);
INSERT INTO "audit" VALUES(22,'2026-11-30 12:00:00.000000','operator','quota','user bob','set',NULL,'{"scope": "user", "subject": "bob", "kinds": [], "platforms": [], "accelerators": [], "jobs": 1, "cards": null, "budget": null, "stop_running": null, "expires_at": null}',NULL);
INSERT INTO "audit" VALUES(23,'2026-11-30 12:00:00.000000','operator','quota','org vision','set',NULL,'{"scope": "org", "subject": "vision", "kinds": ["train"], "platforms": ["east"], "accelerators": ["GPU"], "jobs": null, "cards": 16, "budget": null, "stop_running": null, "expires_at": null}',NULL);
INSERT INTO "audit" VALUES(24,'2026-11-30 12:00:00.000000','operator','quota','org speech','set',NULL,'{"scope": "org", "subject": "speech", "kinds": [], "platforms": [], "accelerators": [], "jobs": null, "cards": null, "budget": "500.25", "stop_running": true, "expires_at": null}',NULL);
INSERT INTO "audit" VALUES(25,'2026-11-30 12:00:00.000000','operator','quota','user alice','set',NULL,'{"scope": "user", "subject": "alice", "kinds": [], "platforms": [], "accelerators": [], "jobs": null, "cards": 32, "budget": null, "stop_running": null, "expires_at": "2026-12-07T12:00:00.000Z"}',NULL);
INSERT INTO "audit" VALUES(26,'2026-11-30 12:00:00.000000','operator','import','earlier.jsonl','import',NULL,'{"added": 2, "updated": 0}',NULL);
INSERT INTO "audit" VALUES(27,'2026-11-30 12:00:00.000000','backfill','spec','14','add',NULL,'{"platform": "east", "centre": null, "queue": null, "source_id": "past-e4d35f06f624", "kinds": [], "accelerator": "GPU", "card": "V100", "cards": 4, "cpu": null, "memory_bytes": null, "card_memory_bytes": null, "shared_memory_bytes": null, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": null, "status": "off_shelf", "available": false, "detail": {}, "priced_by_operator": false, "synced": false, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": null}','the job ckoksbk7qtl2 ran on it');
INSERT INTO "audit" VALUES(28,'2026-11-30 17:35:06.000000','ops','job','xa3lfwgzvrmi','prioritize',NULL,NULL,'a deadline');
INSERT INTO "audit" VALUES(29,'2026-11-30 17:40:19.000000','operator','platform','west','cordon',NULL,'{"actor": "operator", "reason": "new drivers", "until": "2026-11-30T17:42:19.000Z", "drain": false}','new drivers');
CREATE TABLE catalogue_edits (
	token TEXT NOT NULL,
	CONSTRAINT catalogue_edits_pk PRIMARY KEY (token)
);
INSERT INTO "catalogue_edits" VALUES('b6fa2a2c0cb0922de256f81d6e0bfd8b');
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
INSERT INTO "counters" VALUES('call_time','east','active','0.025',8.0);
INSERT INTO "counters" VALUES('call_time','east','active','sum',3.30920159995002904906e-02);
INSERT INTO "counters" VALUES('call_time','east','balance','0.025',3.0);
INSERT INTO "counters" VALUES('call_time','east','balance','sum',2.66483100040204590186e-03);
INSERT INTO "counters" VALUES('call_time','east','create','0.025',9.0);
INSERT INTO "counters" VALUES('call_time','east','create','sum',1.79003539997211191803e-02);
INSERT INTO "counters" VALUES('call_time','east','specs','0.025',3.0);
INSERT INTO "counters" VALUES('call_time','east','specs','sum',1.8788465000397991389e-02);
INSERT INTO "counters" VALUES('call_time','east','statuses','0.025',33.0);
INSERT INTO "counters" VALUES('call_time','east','statuses','sum',8.30858319950493751093e-02);
INSERT INTO "counters" VALUES('call_time','west','active','0.025',8.0);
INSERT INTO "counters" VALUES('call_time','west','active','sum',2.69144759995469939894e-02);
INSERT INTO "counters" VALUES('call_time','west','balance','0.025',3.0);
INSERT INTO "counters" VALUES('call_time','west','balance','sum',3.37922099970455747097e-03);
INSERT INTO "counters" VALUES('call_time','west','specs','0.025',3.0);
INSERT INTO "counters" VALUES('call_time','west','specs','sum',1.24058049996165209449e-02);
INSERT INTO "counters" VALUES('calls','east','active','ok',8.0);
INSERT INTO "counters" VALUES('calls','east','balance','ok',3.0);
INSERT INTO "counters" VALUES('calls','east','create','ok',9.0);
INSERT INTO "counters" VALUES('calls','east','specs','ok',3.0);
INSERT INTO "counters" VALUES('calls','east','statuses','ok',33.0);
INSERT INTO "counters" VALUES('calls','west','active','ok',8.0);
INSERT INTO "counters" VALUES('calls','west','balance','ok',3.0);
INSERT INTO "counters" VALUES('calls','west','specs','ok',3.0);
INSERT INTO "counters" VALUES('queue_wait','east','','1.0',6.0);
INSERT INTO "counters" VALUES('queue_wait','east','','sum',301.0);
INSERT INTO "counters" VALUES('ended','east','','succeeded',2.0);
INSERT INTO "counters" VALUES('call_time','east','logs','0.025',4.0);
INSERT INTO "counters" VALUES('call_time','east','logs','sum',4.26260399945022072643e-03);
INSERT INTO "counters" VALUES('calls','east','logs','ok',4.0);
INSERT INTO "counters" VALUES('ended','east','','failed',1.0);
INSERT INTO "counters" VALUES('call_time','west','create','0.025',2.0);
INSERT INTO "counters" VALUES('call_time','west','create','sum',3.33262299955094931647e-03);
INSERT INTO "counters" VALUES('call_time','west','statuses','0.025',19.0);
INSERT INTO "counters" VALUES('call_time','west','statuses','sum',2.35057330010022269561e-02);
INSERT INTO "counters" VALUES('calls','west','create','ok',2.0);
INSERT INTO "counters" VALUES('calls','west','statuses','ok',19.0);
INSERT INTO "counters" VALUES('queue_wait','west','','1.0',2.0);
INSERT INTO "counters" VALUES('queue_wait','west','','sum',0.0);
INSERT INTO "counters" VALUES('ended','west','','stopped',1.0);
INSERT INTO "counters" VALUES('call_time','west','status','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','west','status','sum',1.0951270005534752272e-03);
INSERT INTO "counters" VALUES('call_time','west','stop','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','west','stop','sum',1.32978300007380312308e-03);
INSERT INTO "counters" VALUES('calls','west','status','ok',1.0);
INSERT INTO "counters" VALUES('calls','west','stop','ok',1.0);
INSERT INTO "counters" VALUES('queue_wait','east','','900.0',1.0);
INSERT INTO "counters" VALUES('call_time','east','assets','0.025',1.0);
INSERT INTO "counters" VALUES('call_time','east','assets','sum',3.33819800016499357298e-03);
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
INSERT INTO "deliveries" VALUES(1,'upstream',54,NULL,'{"type": "stray", "timestamp": "2026-11-30T17:40:14.000Z", "data": {"event": {"id": 54, "at": "2026-11-30T17:40:14.000Z", "type": "stray", "job_id": null, "state": null, "platform": "east", "message": "pcmfrek3zzzzzzzzzzzz00000 (k3ff8ee7b22c4c818f2cb24a279694a9) on east is unknown and left running"}, "job": null}}','delivered',1,NULL,'2026-11-30 17:40:19.000000',NULL,'2026-11-30 17:40:19.000000',NULL);
INSERT INTO "deliveries" VALUES(2,'upstream',55,'fcprxytnl18s','{"type": "accepted", "timestamp": "2026-11-30T17:40:19.000Z", "data": {"event": {"id": 55, "at": "2026-11-30T17:40:19.000Z", "type": "accepted", "job_id": "fcprxytnl18s", "state": "queued", "platform": null, "message": "accepted for dave"}, "job": {"id": "fcprxytnl18s", "name": "waits-for-west", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "queued", "reason": {"code": "cordoned", "message": "west is cordoned by operator until 2026-11-30T17:42:19.000Z: new drivers"}, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:40:19.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "west", "cluster_id": "west"}], "attempts": [], "prioritized": false, "warnings": []}}}','delivered',1,NULL,'2026-11-30 17:40:19.000000',NULL,'2026-11-30 17:40:19.000000',NULL);
INSERT INTO "deliveries" VALUES(3,'upstream',56,'ih0toj7g6aky','{"type": "accepted", "timestamp": "2026-11-30T17:40:19.000Z", "data": {"event": {"id": 56, "at": "2026-11-30T17:40:19.000Z", "type": "accepted", "job_id": "ih0toj7g6aky", "state": "queued", "platform": null, "message": "accepted for dave"}, "job": {"id": "ih0toj7g6aky", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "pending", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:40:19.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcmfrek3ih0toj7g6aky00000", "remote_id": "kfb6762b0fba046a4cb5c3a68d50468c", "state": "pending", "remote_state": null, "reason": null, "exit_code": null, "started_at": null, "ended_at": null, "seen_at": null, "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "prioritized": false, "warnings": []}}}','pending',3,'HTTP 503','2026-11-30 17:40:19.000000','2026-11-30 17:40:25.976558',NULL,NULL);
INSERT INTO "deliveries" VALUES(4,'upstream',57,'ih0toj7g6aky','{"type": "state", "timestamp": "2026-11-30T17:40:19.000Z", "data": {"event": {"id": 57, "at": "2026-11-30T17:40:19.000Z", "type": "state", "job_id": "ih0toj7g6aky", "state": "submitting", "platform": "east", "message": "placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)"}, "job": {"id": "ih0toj7g6aky", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "pending", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:40:19.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcmfrek3ih0toj7g6aky00000", "remote_id": "kfb6762b0fba046a4cb5c3a68d50468c", "state": "pending", "remote_state": null, "reason": null, "exit_code": null, "started_at": null, "ended_at": null, "seen_at": null, "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "prioritized": false, "warnings": []}}}','pending',0,NULL,'2026-11-30 17:40:19.000000',NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(5,'upstream',58,'ih0toj7g6aky','{"type": "state", "timestamp": "2026-11-30T17:40:19.000Z", "data": {"event": {"id": 58, "at": "2026-11-30T17:40:19.000Z", "type": "state", "job_id": "ih0toj7g6aky", "state": "pending", "platform": "east", "message": "pending on east"}, "job": {"id": "ih0toj7g6aky", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "pending", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:40:19.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcmfrek3ih0toj7g6aky00000", "remote_id": "kfb6762b0fba046a4cb5c3a68d50468c", "state": "pending", "remote_state": null, "reason": null, "exit_code": null, "started_at": null, "ended_at": null, "seen_at": null, "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "prioritized": false, "warnings": []}}}','pending',0,NULL,'2026-11-30 17:40:19.000000',NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(6,'upstream',59,'ih0toj7g6aky','{"type": "state", "timestamp": "2026-11-30T17:40:20.000Z", "data": {"event": {"id": 59, "at": "2026-11-30T17:40:20.000Z", "type": "state", "job_id": "ih0toj7g6aky", "state": "running", "platform": "east", "message": "running on east"}, "job": {"id": "ih0toj7g6aky", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "running", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:40:19.000Z", "ended_at": null, "cost": "0.000556", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcmfrek3ih0toj7g6aky00000", "remote_id": "kfb6762b0fba046a4cb5c3a68d50468c", "state": "running", "remote_state": "running", "reason": null, "exit_code": null, "started_at": "2026-11-30T17:40:19.000Z", "ended_at": null, "seen_at": "2026-11-30T17:40:20.000Z", "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "prioritized": false, "warnings": []}}}','pending',0,NULL,'2026-11-30 17:40:20.000000',NULL,NULL,NULL);
CREATE TABLE dependencies (
	after_id TEXT NOT NULL,
	job_id TEXT NOT NULL,
	CONSTRAINT dependencies_pk PRIMARY KEY (after_id, job_id),
	CONSTRAINT dependencies_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "dependencies" VALUES('jsmni95tjpwh','wdpxqyvfqrt9');
INSERT INTO "dependencies" VALUES('cfw3jwn6m1cs','gqhx0n6h52h9');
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
INSERT INTO "duties" VALUES('east','pcm.answer_inquiries',NULL,NULL,NULL,NULL,'2026-11-30 17:40:22.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.answer_inquiries',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.backfill_specs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.backfill_specs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.check_jobs',NULL,'2026-11-30 17:40:22.000000',NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.check_jobs',NULL,NULL,NULL,NULL,'2026-11-30 17:35:06.000000',NULL);
INSERT INTO "duties" VALUES('','pcm.enforce_budgets','2026-11-30 17:40:22.035000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.fetch_logs',NULL,NULL,NULL,NULL,'2026-11-30 17:35:06.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.fetch_logs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.move_jobs',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.place',NULL,'2026-11-30 17:40:22.000000',NULL,NULL,'2026-11-30 17:40:22.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.poll','2026-11-30 17:40:23.000000',NULL,NULL,NULL,'2026-11-30 17:40:20.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.poll','2026-11-30 17:40:23.000000',NULL,NULL,NULL,'2026-11-30 17:40:21.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.poll_parts',NULL,NULL,NULL,NULL,'2026-11-30 17:40:22.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.poll_parts',NULL,NULL,NULL,NULL,'2026-11-30 17:40:22.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.probe','2026-11-30 17:40:22.000000','2026-11-30 17:40:22.000000',NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.probe',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.prune','2026-11-30 18:40:19.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.resolve_dependencies','2026-11-30 17:40:23.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('','pcm.send_webhooks',NULL,NULL,NULL,NULL,'2026-11-30 17:40:22.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.submit',NULL,'2026-11-30 17:40:22.000000',NULL,NULL,'2026-11-30 17:40:22.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.submit',NULL,NULL,NULL,NULL,'2026-11-30 17:35:06.000000',NULL);
INSERT INTO "duties" VALUES('east','pcm.survey',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.survey',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.sweep_strays','2026-11-30 17:40:25.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('west','pcm.sweep_strays','2026-11-30 17:40:25.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "duties" VALUES('east','pcm.sync_specs','2026-11-30 18:40:19.000000',NULL,NULL,NULL,'2026-11-30 17:40:19.000000',NULL);
INSERT INTO "duties" VALUES('west','pcm.sync_specs','2026-11-30 18:40:19.000000',NULL,NULL,NULL,'2026-11-30 17:40:19.000000',NULL);
INSERT INTO "duties" VALUES('','pcm.tick',NULL,'2026-11-30 17:40:19.000000',NULL,NULL,'2026-11-30 17:40:20.000000','2026-11-30 17:40:42.000000');
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	at DATETIME NOT NULL,
	type TEXT NOT NULL,
	job_id TEXT,
	state TEXT,
	platform TEXT,
	message TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'2026-11-30 12:00:00.000000','accepted','jsmni95tjpwh','saved',NULL,'accepted for alice');
INSERT INTO "events" VALUES(2,'2026-11-30 12:00:00.000000','accepted','wdpxqyvfqrt9','saved',NULL,'accepted for alice');
INSERT INTO "events" VALUES(3,'2026-11-30 12:00:00.000000','accepted','vynqbsysv00f','queued',NULL,'accepted for alice');
INSERT INTO "events" VALUES(4,'2026-11-30 12:00:00.000000','state','vynqbsysv00f','submitting','east','placed on east, spec 3 (2 x A100, 16 CPU, 128Gi)');
INSERT INTO "events" VALUES(5,'2026-11-30 12:00:00.000000','state','vynqbsysv00f','pending','east','pending on east');
INSERT INTO "events" VALUES(6,'2026-11-30 12:00:00.000000','state','vynqbsysv00f','running','east','running on east');
INSERT INTO "events" VALUES(7,'2026-11-30 17:00:00.000000','state','vynqbsysv00f','succeeded','east','succeeded on east');
INSERT INTO "events" VALUES(8,'2026-11-30 17:00:00.000000','accepted','s8fhftzwo7np','queued',NULL,'accepted for bob');
INSERT INTO "events" VALUES(9,'2026-11-30 17:00:00.000000','state','s8fhftzwo7np','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(10,'2026-11-30 17:00:00.000000','state','s8fhftzwo7np','pending','east','pending on east');
INSERT INTO "events" VALUES(11,'2026-11-30 17:00:01.000000','state','s8fhftzwo7np','running','east','running on east');
INSERT INTO "events" VALUES(12,'2026-11-30 17:10:02.000000','state','s8fhftzwo7np','queued','east','failed on east');
INSERT INTO "events" VALUES(13,'2026-11-30 17:10:02.000000','state','s8fhftzwo7np','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(14,'2026-11-30 17:10:02.000000','state','s8fhftzwo7np','pending','east','pending on east');
INSERT INTO "events" VALUES(15,'2026-11-30 17:10:04.000000','state','s8fhftzwo7np','running','east','running on east');
INSERT INTO "events" VALUES(16,'2026-11-30 17:20:05.000000','state','s8fhftzwo7np','failed','east','failed on east');
INSERT INTO "events" VALUES(17,'2026-11-30 17:20:06.000000','accepted','zuwpzvi2ufsy','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(18,'2026-11-30 17:20:06.000000','state','zuwpzvi2ufsy','submitting','west','placed on west, spec 7 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(19,'2026-11-30 17:20:06.000000','state','zuwpzvi2ufsy','pending','west','pending on west');
INSERT INTO "events" VALUES(20,'2026-11-30 17:20:06.000000','state','zuwpzvi2ufsy','running','west','running on west');
INSERT INTO "events" VALUES(21,'2026-11-30 17:35:06.000000','state','zuwpzvi2ufsy','stopping',NULL,'stopped by carol');
INSERT INTO "events" VALUES(22,'2026-11-30 17:35:06.000000','state','zuwpzvi2ufsy','stopped','west','stopped by carol');
INSERT INTO "events" VALUES(23,'2026-11-30 17:35:06.000000','accepted','w01bsdksr9u1','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(24,'2026-11-30 17:35:06.000000','restarted','zuwpzvi2ufsy','stopped',NULL,'carol restarted zuwpzvi2ufsy as w01bsdksr9u1');
INSERT INTO "events" VALUES(25,'2026-11-30 17:35:06.000000','restarted','w01bsdksr9u1','queued',NULL,'carol restarted zuwpzvi2ufsy as w01bsdksr9u1');
INSERT INTO "events" VALUES(26,'2026-11-30 17:35:06.000000','state','w01bsdksr9u1','submitting','west','placed on west, spec 7 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(27,'2026-11-30 17:35:06.000000','state','w01bsdksr9u1','pending','west','pending on west');
INSERT INTO "events" VALUES(28,'2026-11-30 17:35:06.000000','state','w01bsdksr9u1','running','west','running on west');
INSERT INTO "events" VALUES(29,'2026-11-30 17:35:06.000000','accepted','cfw3jwn6m1cs','queued',NULL,'accepted for bob');
INSERT INTO "events" VALUES(30,'2026-11-30 17:35:06.000000','state','cfw3jwn6m1cs','submitting','east','placed on east, spec 5 (1 x ASCEND910, 24 CPU, 192Gi)');
INSERT INTO "events" VALUES(31,'2026-11-30 17:35:06.000000','state','cfw3jwn6m1cs','pending','east','pending on east');
INSERT INTO "events" VALUES(32,'2026-11-30 17:35:06.000000','state','cfw3jwn6m1cs','running','east','running on east');
INSERT INTO "events" VALUES(33,'2026-11-30 17:35:06.000000','accepted','xa3lfwgzvrmi','queued',NULL,'accepted for bob');
INSERT INTO "events" VALUES(34,'2026-11-30 17:35:06.000000','accepted','gqhx0n6h52h9','queued',NULL,'accepted for alice');
INSERT INTO "events" VALUES(35,'2026-11-30 17:35:06.000000','accepted','zrkugngv6edv','queued',NULL,'accepted for dave');
INSERT INTO "events" VALUES(36,'2026-11-30 17:35:06.000000','state','zrkugngv6edv','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(37,'2026-11-30 17:35:06.000000','state','zrkugngv6edv','pending','east','pending on east');
INSERT INTO "events" VALUES(38,'2026-11-30 17:35:07.000000','endpoint','zrkugngv6edv','running','east','ready at https://svc.example.test/seldon/u5b0e7c1d9a34f6e8b2c4d6f8a0b1c3e/k25773ff517907d099745c25b6896f3d/');
INSERT INTO "events" VALUES(39,'2026-11-30 17:35:07.000000','state','zrkugngv6edv','running','east','running on east');
INSERT INTO "events" VALUES(40,'2026-11-30 17:35:07.000000','accepted','lhvmabsw99mr','saved',NULL,'accepted for alice');
INSERT INTO "events" VALUES(41,'2026-11-30 17:35:07.000000','state','lhvmabsw99mr','queued',NULL,'queued');
INSERT INTO "events" VALUES(42,'2026-11-30 17:35:07.000000','state','lhvmabsw99mr','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(43,'2026-11-30 17:35:07.000000','state','lhvmabsw99mr','pending','east','pending on east');
INSERT INTO "events" VALUES(44,'2026-11-30 17:35:07.000000','accepted','tgz3vf59d8h1','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(45,'2026-11-30 17:35:07.000000','accepted','y5it3o38trw2','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(46,'2026-11-30 17:35:07.000000','accepted','e4zae62o64g7','queued',NULL,'accepted for carol');
INSERT INTO "events" VALUES(47,'2026-11-30 17:35:07.000000','state','tgz3vf59d8h1','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(48,'2026-11-30 17:35:07.000000','state','tgz3vf59d8h1','pending','east','pending on east');
INSERT INTO "events" VALUES(49,'2026-11-30 17:35:08.000000','state','tgz3vf59d8h1','running','east','running on east');
INSERT INTO "events" VALUES(50,'2026-11-30 17:40:08.000000','state','tgz3vf59d8h1','succeeded','east','succeeded on east');
INSERT INTO "events" VALUES(51,'2026-11-30 17:40:08.000000','state','y5it3o38trw2','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(52,'2026-11-30 17:40:08.000000','state','y5it3o38trw2','pending','east','pending on east');
INSERT INTO "events" VALUES(53,'2026-11-30 17:40:09.000000','state','y5it3o38trw2','running','east','running on east');
INSERT INTO "events" VALUES(54,'2026-11-30 17:40:14.000000','stray',NULL,NULL,'east','pcmfrek3zzzzzzzzzzzz00000 (k3ff8ee7b22c4c818f2cb24a279694a9) on east is unknown and left running');
INSERT INTO "events" VALUES(55,'2026-11-30 17:40:19.000000','accepted','fcprxytnl18s','queued',NULL,'accepted for dave');
INSERT INTO "events" VALUES(56,'2026-11-30 17:40:19.000000','accepted','ih0toj7g6aky','queued',NULL,'accepted for dave');
INSERT INTO "events" VALUES(57,'2026-11-30 17:40:19.000000','state','ih0toj7g6aky','submitting','east','placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)');
INSERT INTO "events" VALUES(58,'2026-11-30 17:40:19.000000','state','ih0toj7g6aky','pending','east','pending on east');
INSERT INTO "events" VALUES(59,'2026-11-30 17:40:20.000000','state','ih0toj7g6aky','running','east','running on east');
INSERT INTO "events" VALUES(60,'2026-11-30 17:40:22.000000','state','ih0toj7g6aky','stopping',NULL,'stopped by dave');
INSERT INTO "events" VALUES(61,'2026-11-30 17:40:22.000000','accepted','o7tfuzxp1lmq','queued',NULL,'accepted for alice');
INSERT INTO "events" VALUES(62,'2026-11-30 17:40:22.000000','state','o7tfuzxp1lmq','submitting','east','placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)');
INSERT INTO "events" VALUES(63,'2026-11-30 17:40:22.000000','in_doubt','o7tfuzxp1lmq','submitting','east','no clear answer: POST /openaiserver/v1/trainmanage/trainjob: the connection was dropped');
INSERT INTO "events" VALUES(64,'2026-11-30 17:40:22.000000','accepted','no0kgwdilv2j','queued',NULL,'accepted for dave');
INSERT INTO "events" VALUES(65,'2026-11-30 17:40:22.000000','state','no0kgwdilv2j','submitting','east','placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO "events" VALUES(66,'2026-11-30 17:40:22.000000','accepted','yoadqnxkk45x','queued',NULL,'accepted for dave');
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
INSERT INTO "gates" VALUES('east','train','{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}',38,0,NULL,NULL);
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
INSERT INTO "imported" VALUES('efl730k50zka','east','old-1','{"platform":"east","id":"old-1","user":"dave","state":"succeeded","created_at":"2024-03-05T08:00:00Z","started_at":"2024-03-05T08:01:00Z","ended_at":"2024-03-05T09:00:00Z","name":null,"org":null,"kind":"train","nodes":1,"remote_id":null,"footprint":{"source_id":"a100-1","centre":null,"queue":null,"accelerator":null,"card":null,"cards":null,"cpu":null,"memory_bytes":null,"card_memory_bytes":null,"shared_memory_bytes":null}}','{"source_id":"a100-1","kinds":["inference","service","benchmark","train","notebook"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":null,"detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":null,"priced_by_operator":false,"synced":true}',NULL,0,NULL,NULL);
INSERT INTO "imported" VALUES('ckoksbk7qtl2','east','old-2','{"platform":"east","id":"old-2","user":"dave","state":"failed","created_at":"2024-03-05T08:00:00Z","started_at":null,"ended_at":null,"name":null,"org":null,"kind":"train","nodes":1,"remote_id":null,"footprint":{"source_id":null,"centre":null,"queue":null,"accelerator":null,"card":"V100","cards":4,"cpu":null,"memory_bytes":null,"card_memory_bytes":null,"shared_memory_bytes":null}}','{"source_id":"past-e4d35f06f624","kinds":[],"centre":"","queue":"","accelerator":"GPU","card":"V100","cards":4,"cpu":null,"memory_bytes":null,"card_memory_bytes":null,"shared_memory_bytes":null,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":null,"detail":{},"id":14,"platform":"east","status":"off_shelf","available":false,"unit_price":null,"priced_by_operator":false,"synced":false}',NULL,0,NULL,NULL);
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
INSERT INTO "inquiries" VALUES('f35e65c0cf9305a2604852bbc30ef40e','east','images',NULL,'{"token":null,"assets":[{"reference":"img1","name":"img1:latest"}],"load":[],"balance":null,"problem":null}',NULL,NULL,'2026-11-30 17:40:32.000000');
CREATE TABLE installation (
	id TEXT NOT NULL,
	timezone TEXT,
	pruned_to BIGINT, require_org BOOLEAN,
	CONSTRAINT installation_pk PRIMARY KEY (id)
);
INSERT INTO "installation" VALUES('frek3','Asia/Shanghai',NULL,NULL);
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
	alarm_at DATETIME, lane TEXT DEFAULT '' NOT NULL, prioritized BOOLEAN DEFAULT 0 NOT NULL, queued_at DATETIME,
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
INSERT INTO "jobs" VALUES(-2,'ckoksbk7qtl2','dave',NULL,NULL,'train','{}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,NULL,'',1,1,0,NULL,NULL,'failed','{"code":"imported","message":"imported from an earlier system"}',0,'{}',NULL,'2024-03-05 08:00:00.000000','2024-03-05 08:00:00.000000',NULL,NULL,'',0,NULL);
INSERT INTO "jobs" VALUES(-1,'efl730k50zka','dave',NULL,NULL,'train','{}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,NULL,'',1,1,0,NULL,NULL,'succeeded','{"code":"imported","message":"imported from an earlier system"}',0,'{}',NULL,'2024-03-05 08:00:00.000000','2024-03-05 09:00:00.000000',NULL,NULL,'',0,NULL);
INSERT INTO "jobs" VALUES(1,'jsmni95tjpwh','alice',NULL,'saved','notebook','{"name": "saved", "user": "alice", "kind": "notebook", "image": "img1", "command": "python train.py", "hold": true}',NULL,'vision',0,NULL,NULL,NULL,'["east","west"]','[]',1,NULL,0,'/','e758a815f8209d2845857c3a46de6050',1,1,0,NULL,NULL,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,'c55bd806ee0e99b876635832cca60b43',0,NULL);
INSERT INTO "jobs" VALUES(2,'wdpxqyvfqrt9','alice','every-field','every-field','service','{"name": "every-field", "key": "every-field", "user": "alice", "kind": "service", "resources": {"card": "A100", "accelerator": "GPU", "spec": 2, "cards": 1, "cpu": 0.5, "memory": "1536Mi", "card_memory": "16Gi", "nodes": 2, "internet": false}, "image": {"east": "img1", "west": "img1"}, "code": "algo-7f3a:V1", "dataset": ["@corpus"], "model": "m1:V1", "output": {"east": "results/run-1", "west": null}, "script": {"east": "train.py"}, "command": {"west": "python train.py --small"}, "shell": "bash", "params": [["lr", "1e-4"], ["tag", "a,b"], ["title", "\u6a21\u578b ''one''"]], "env": [["SEED", "007"]], "service": {"port": 8080, "framework": "pytorch"}, "platforms": ["west", "east"], "retries": 2, "max_runtime": "12h", "max_wait": "2d", "org": "vision", "strategy": "weighted", "weights": {"east": 3, "west": 1}, "replicas": 2, "priority": 5, "move_after": "1h30m", "hold": true, "after": ["jsmni95tjpwh"]}',NULL,'vision',5,NULL,NULL,5400000000,'["east","west"]','[]',1,NULL,1,'/','0c91087bb0d5af04e6fddac4ae75cf38',2,2,2,43200000000,172800000000,'saved','{"code":"saved","message":"saved until it is released"}',0,'{}',NULL,'2026-11-30 12:00:00.000000',NULL,NULL,NULL,'30d2def3781a5ad1f72dee8458bf22fd',0,NULL);
INSERT INTO "jobs" VALUES(3,'vynqbsysv00f','alice',NULL,'across-months','train','{"name": "across-months", "user": "alice", "resources": {"card": "A100", "cards": 2, "nodes": 2}, "image": "img1", "command": "python train.py"}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','d9a6dbae09abb8c3edf9ea42afc14f2e',1,2,0,NULL,NULL,'succeeded',NULL,0,'{}',NULL,'2026-11-30 12:00:00.000000','2026-11-30 17:00:00.000000',NULL,NULL,'6d8bb57469cc917885c7acd6502e9b8b',0,NULL);
INSERT INTO "jobs" VALUES(4,'s8fhftzwo7np','bob',NULL,'failed','inference','{"name": "failed", "user": "bob", "kind": "inference", "image": "img1", "command": "python train.py", "retries": 1, "max_runtime": "1h"}',NULL,'speech',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','970c211655be80efb886bc40d81f27ba',1,1,1,3600000000,NULL,'failed','{"code":"job_failed","message":"failed on east"}',0,'{}','{"code":"job_failed","message":"failed on east"}','2026-11-30 17:00:00.000000','2026-11-30 17:20:05.000000',NULL,NULL,'3308bc0fb0780d212add8dbc603f3938',0,'2026-11-30 17:20:05.000000');
INSERT INTO "jobs" VALUES(5,'zuwpzvi2ufsy','carol',NULL,'stopped','benchmark','{"name": "stopped", "user": "carol", "kind": "benchmark", "image": "img1", "command": "python train.py", "platforms": ["west"]}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','8bdfe9a9c152ae1619b5f7ee6369f67f',1,1,0,NULL,NULL,'stopped','{"code":"stopped_by_user","message":"stopped by carol"}',0,'{}','{"code":"stopped_by_user","message":"stopped by carol"}','2026-11-30 17:20:06.000000','2026-11-30 17:35:06.000000',NULL,NULL,'ce05ac6979dc797160d2a5fe7c4bc7d7',0,NULL);
INSERT INTO "jobs" VALUES(6,'w01bsdksr9u1','carol',NULL,'stopped','benchmark','{"name": "stopped", "user": "carol", "kind": "benchmark", "image": "img1", "command": "python train.py", "platforms": ["west"], "org": "vision"}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','6af957d086d2b84791f9ba8c05981cca',1,1,0,NULL,NULL,'running',NULL,0,'{}',NULL,'2026-11-30 17:35:06.000000',NULL,NULL,NULL,'77c05914d7b6536d1a5698211e8826c9',0,NULL);
INSERT INTO "jobs" VALUES(7,'cfw3jwn6m1cs','bob',NULL,'running','train','{"name": "running", "user": "bob", "resources": {"accelerator": "NPU"}, "image": "img1", "command": "python train.py", "max_runtime": "6h"}',NULL,'speech',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','5ca2ae64e8646e8afeefe8f69051b866',1,1,0,21600000000,NULL,'running',NULL,0,'{}',NULL,'2026-11-30 17:35:06.000000',NULL,NULL,'2026-11-30 23:35:06.000000','8814490a4ee49f7f3c44e892c9724fdb',0,NULL);
INSERT INTO "jobs" VALUES(8,'xa3lfwgzvrmi','bob',NULL,'blocked-by-quota','train','{"name": "blocked-by-quota", "user": "bob", "resources": {"accelerator": "NPU"}, "image": "img1", "command": "python train.py", "max_runtime": "6h"}',NULL,'speech',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','5ca2ae64e8646e8afeefe8f69051b866',1,1,0,21600000000,NULL,'queued',NULL,1,'{}',NULL,'2026-11-30 17:35:06.000000',NULL,NULL,NULL,'8814490a4ee49f7f3c44e892c9724fdb-first',1,NULL);
INSERT INTO "jobs" VALUES(9,'gqhx0n6h52h9','alice','dependent','dependent','train','{"name": "dependent", "key": "dependent", "user": "alice", "image": {"east": "img1", "west": "img1"}, "code": "algo-7f3a:V1", "dataset": ["@corpus"], "model": "m1:V1", "script": {"east": "train.py"}, "command": {"west": "python train.py --small"}, "params": [["lr", "1e-4"], ["tag", "a,b"], ["title", "\u6a21\u578b ''one''"]], "env": [["SEED", "007"]], "platforms": ["west", "east"], "retries": 2, "max_runtime": "12h", "max_wait": "2d", "org": "vision", "strategy": "weighted", "weights": {"east": 3, "west": 1}, "replicas": 2, "priority": 5, "move_after": "1h30m", "after": ["cfw3jwn6m1cs"]}',NULL,'vision',5,NULL,NULL,5400000000,NULL,'[]',0,NULL,1,'/','7ea5392082fe3073dfc27c78740e9b15',2,1,2,43200000000,172800000000,'queued','{"code":"dependency","message":"waiting for 1 of the jobs in its `after` list to succeed"}',0,'{}',NULL,'2026-11-30 17:35:06.000000',NULL,'2026-12-02 17:35:06.000000','2026-12-02 17:35:06.000000','73325b7d1f5d69c7dbf816f97885b923',0,NULL);
INSERT INTO "jobs" VALUES(10,'zrkugngv6edv','dave',NULL,'service','service','{"name": "service", "user": "dave", "kind": "service", "model": "m1:V1", "service": {"framework": "pytorch"}}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','1612298c1cf2866d390281ad2fdeb994',1,1,0,NULL,NULL,'running',NULL,0,'{}',NULL,'2026-11-30 17:35:06.000000',NULL,NULL,NULL,'4a58a8764c19ab5c000fedd3e1e8851c',0,NULL);
INSERT INTO "jobs" VALUES(11,'lhvmabsw99mr','alice','released','released','train','{"name": "released", "key": "released", "user": "alice", "image": "img1", "dataset": {"east": "ds-19c2:V3"}, "command": "python train.py", "hold": false}','{"name": "released", "key": "released", "user": "alice", "image": "img1", "command": "python train.py", "hold": true}','vision',0,NULL,NULL,NULL,NULL,'[]',0,'e39af5c6d1d0becd3604bd28d2bb350d',0,'/','b6a7508cb3862ebd1ded16989f0aa8e2',1,1,0,NULL,NULL,'pending',NULL,0,'{}',NULL,'2026-11-30 17:35:07.000000',NULL,NULL,NULL,'55bba1566c0ec91ec2f5a543810fbd63',0,'2026-11-30 17:35:07.000000');
INSERT INTO "jobs" VALUES(12,'tgz3vf59d8h1','carol',NULL,'sweep-0','train','{"name": "sweep-0", "user": "carol", "image": "img1", "command": "python train.py", "params": [["lr", "0.1"]]}',NULL,'vision',0,'sweep-ahdx0h5x7oin',0,NULL,NULL,'[]',0,NULL,0,'/','15d3d4ae8d4c7ad88fef7d55218cea8b',1,1,0,NULL,NULL,'succeeded',NULL,0,'{}',NULL,'2026-11-30 17:35:07.000000','2026-11-30 17:40:08.000000',NULL,NULL,'c1b5f32410af6ad805435c9b89ca6000',0,NULL);
INSERT INTO "jobs" VALUES(13,'y5it3o38trw2','carol',NULL,'sweep-1','train','{"name": "sweep-1", "user": "carol", "image": "img1", "command": "python train.py", "params": [["lr", "1e-2"]]}',NULL,'vision',0,'sweep-ahdx0h5x7oin',1,NULL,NULL,'[]',0,NULL,0,'/','15d3d4ae8d4c7ad88fef7d55218cea8b',1,1,0,NULL,NULL,'running',NULL,0,'{}',NULL,'2026-11-30 17:35:07.000000',NULL,NULL,NULL,'c1b5f32410af6ad805435c9b89ca6000',0,NULL);
INSERT INTO "jobs" VALUES(14,'e4zae62o64g7','carol',NULL,'sweep-2','train','{"name": "sweep-2", "user": "carol", "image": "img1", "command": "python train.py", "params": [["lr", "1e-3"]]}',NULL,'vision',0,'sweep-ahdx0h5x7oin',2,NULL,NULL,'[]',0,NULL,0,'/','15d3d4ae8d4c7ad88fef7d55218cea8b',1,1,0,NULL,NULL,'queued',NULL,1,'{}',NULL,'2026-11-30 17:35:07.000000',NULL,NULL,NULL,'c1b5f32410af6ad805435c9b89ca6000',0,NULL);
INSERT INTO "jobs" VALUES(15,'fcprxytnl18s','dave',NULL,'waits-for-west','train','{"name": "waits-for-west", "user": "dave", "image": "img1", "command": "python train.py", "platforms": ["west"]}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','644d859d15db07eed145c523cfde3fbe',1,1,0,NULL,NULL,'queued',NULL,1,'{}',NULL,'2026-11-30 17:40:19.000000',NULL,NULL,NULL,'068a3e8046f4abb3cf93bc2fc346fd63',0,NULL);
INSERT INTO "jobs" VALUES(16,'ih0toj7g6aky','dave',NULL,'stopping','train','{"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','0636d721ec356b74deb4870fede7161d',1,1,0,NULL,NULL,'stopping','{"code":"stopped_by_user","message":"stopped by dave"}',0,'{}','{"code":"stopped_by_user","message":"stopped by dave"}','2026-11-30 17:40:19.000000',NULL,NULL,NULL,'5d969719b34edca9438e8aa7145fc28a',0,NULL);
INSERT INTO "jobs" VALUES(17,'o7tfuzxp1lmq','alice',NULL,'outcome-unknown','train','{"name": "outcome-unknown", "user": "alice", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}',NULL,'vision',0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','a39a8ddc3c5a58d80205e57efe12410f',1,1,0,NULL,NULL,'submitting','{"code":"outcome_unknown","message":"east may or may not have created the job (POST /openaiserver/v1/trainmanage/trainjob: the connection was dropped); looking it up"}',0,'{}',NULL,'2026-11-30 17:40:22.000000',NULL,NULL,NULL,'8ac87d84a19e936594ecaf5b7dbb40d5',0,NULL);
INSERT INTO "jobs" VALUES(18,'no0kgwdilv2j','dave',NULL,'not-sent-yet','train','{"name": "not-sent-yet", "user": "dave", "image": "img1", "command": "python train.py"}',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','6d7c85cdda9c9be4970ac4360ef67447',1,1,0,NULL,NULL,'submitting',NULL,0,'{}',NULL,'2026-11-30 17:40:22.000000',NULL,NULL,NULL,'fb5e7e53be7297a79410058b44bf5bc1',0,NULL);
INSERT INTO "jobs" VALUES(19,'yoadqnxkk45x','dave',NULL,'not-placed-yet','train','{"name": "not-placed-yet", "user": "dave", "image": "img1", "command": "python train.py", "priority": -1}',NULL,NULL,-1,NULL,NULL,NULL,NULL,'[]',0,NULL,0,'/','6ddd399c43dae5373206685090026722',1,1,0,NULL,NULL,'queued',NULL,1,'{}',NULL,'2026-11-30 17:40:22.000000',NULL,NULL,NULL,'dc3da28f3fa31dfdec68b9b282d809a2',0,NULL);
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
INSERT INTO "lanes" VALUES('8814490a4ee49f7f3c44e892c9724fdb-first','bob','speech',0,1,1,8,'2026-11-30 17:35:06.000000',1,21600000000,21600.0,'[[[["user","bob"],"jobs"],1.0]]','2026-11-30 23:35:06.000000',23,'[["user","bob"]]');
INSERT INTO "lanes" VALUES('c1b5f32410af6ad805435c9b89ca6000','carol','vision',0,0,1,14,'2026-11-30 17:40:08.000000',1,NULL,0.0,'[[[["sweep","sweep-ahdx0h5x7oin"],""],1.0]]',NULL,24,'[["sweep","sweep-ahdx0h5x7oin"]]');
INSERT INTO "lanes" VALUES('068a3e8046f4abb3cf93bc2fc346fd63','dave',NULL,0,0,1,15,'2026-11-30 17:40:19.000000',1,NULL,0.0,'[[[["platform","west"],"closed"],1.0]]',NULL,27,'[["platform","west"]]');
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
INSERT INTO "ledger" VALUES(1,'2026-11-30 17:00:00.000000','charge','2026-11','vynqbsysv00f','across-months','pcmfrek3vynqbsysv00f00000','ke32b6ac54bacb06222b96e8def29e04','alice','vision','train','east','GPU',4,2,3750000,14400000000,30000000,0,NULL,NULL);
INSERT INTO "ledger" VALUES(2,'2026-11-30 17:00:00.000000','charge','2026-12','vynqbsysv00f','across-months','pcmfrek3vynqbsysv00f00000','ke32b6ac54bacb06222b96e8def29e04','alice','vision','train','east','GPU',4,2,3750000,3600000000,7500000,0,NULL,NULL);
INSERT INTO "ledger" VALUES(3,'2026-11-30 17:00:00.000000','correction','2026-12','vynqbsysv00f','across-months','pcmfrek3vynqbsysv00f00000','ke32b6ac54bacb06222b96e8def29e04','alice','vision','train','east','GPU',4,2,NULL,0,-1500000,0,'a slow node','operator');
INSERT INTO "ledger" VALUES(4,'2026-11-30 17:10:02.000000','charge','2026-12','s8fhftzwo7np','failed','pcmfrek3s8fhftzwo7np00000','k2ac2c9653d27864a97150a4ed04b8ac','bob','speech','inference','east','CPU',0,1,500000,601000000,83472,0,NULL,NULL);
INSERT INTO "ledger" VALUES(5,'2026-11-30 17:20:05.000000','charge','2026-12','s8fhftzwo7np','failed','pcmfrek3s8fhftzwo7np00001','k4049257aed15f676a85d07ea601fb8c','bob','speech','inference','east','CPU',0,1,500000,601000000,83472,0,NULL,NULL);
INSERT INTO "ledger" VALUES(6,'2026-11-30 17:35:06.000000','charge','2026-12','zuwpzvi2ufsy','stopped','pcmfrek3zuwpzvi2ufsy00000','k869866a20866d04fe1c733455c4640e','carol','vision','benchmark','west','CPU',0,1,1000000,900000000,250000,0,NULL,NULL);
INSERT INTO "ledger" VALUES(7,'2026-11-30 17:40:08.000000','charge','2026-12','tgz3vf59d8h1','sweep-0','pcmfrek3tgz3vf59d8h100000','k63bc229b5cfe0919230d19bc6600274','carol','vision','train','east','CPU',0,1,500000,301000000,41806,0,NULL,NULL);
CREATE TABLE log_chunks (
	attempt TEXT NOT NULL,
	upto BIGINT NOT NULL,
	data BLOB NOT NULL,
	CONSTRAINT log_chunks_pk PRIMARY KEY (attempt, upto),
	CONSTRAINT log_chunks_attempt_fk FOREIGN KEY(attempt) REFERENCES logs (attempt)
);
INSERT INTO "log_chunks" VALUES('pcmfrek3vynqbsysv00f00000',22,X'65706F636820310AE58786E7A1AEE78E8720302E390A');
INSERT INTO "log_chunks" VALUES('pcmfrek3cfw3jwn6m1cs00000',15,X'7468652066697273742068616C660A');
CREATE TABLE logs (
	attempt TEXT NOT NULL,
	platform TEXT NOT NULL,
	cursor TEXT,
	size BIGINT NOT NULL,
	complete BOOLEAN NOT NULL,
	fetched_at DATETIME,
	problem TEXT,
	due_at DATETIME,
	lease TEXT,
	CONSTRAINT logs_pk PRIMARY KEY (attempt),
	CONSTRAINT logs_attempt_fk FOREIGN KEY(attempt) REFERENCES attempts (remote_name)
);
INSERT INTO "logs" VALUES('pcmfrek3vynqbsysv00f00000','east','22',22,1,'2026-11-30 17:10:02.000000',NULL,NULL,NULL);
INSERT INTO "logs" VALUES('pcmfrek3cfw3jwn6m1cs00000','east','15',15,0,'2026-11-30 17:35:06.000000',NULL,NULL,NULL);
CREATE TABLE members (
	user TEXT NOT NULL,
	org TEXT NOT NULL,
	CONSTRAINT members_pk PRIMARY KEY (user, org),
	CONSTRAINT members_org_fk FOREIGN KEY(org) REFERENCES orgs (name)
);
INSERT INTO "members" VALUES('carol','vision');
INSERT INTO "members" VALUES('alice','vision');
INSERT INTO "members" VALUES('bob','speech');
CREATE TABLE orgs (
	name TEXT NOT NULL,
	CONSTRAINT orgs_pk PRIMARY KEY (name)
);
INSERT INTO "orgs" VALUES('vision');
INSERT INTO "orgs" VALUES('speech');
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
	next_call_at DATETIME, clock_skew_seconds DOUBLE, max_cards TEXT, capacity TEXT,
	CONSTRAINT platforms_pk PRIMARY KEY (name)
);
INSERT INTO "platforms" VALUES('east','octopus','1001','{"kinds":{"train":{"carries":["model","shell","env","dataset","command","script","params","code","resources.nodes","image"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true},"inference":{"carries":["model","shell","env","dataset","command","script","params","code","resources.nodes","image"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true},"benchmark":{"carries":["model","shell","env","dataset","command","script","params","code","resources.nodes","image"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true},"notebook":{"carries":["shell","env","dataset","command","code","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true}},"extras":["images","datasets","algorithms","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null}',NULL,0,'2026-11-30 17:40:42.000000','ok',NULL,NULL,0,'2026-11-30 17:40:22.000000','2026-11-30 17:40:19.000000','{"platform":"east","at":"2026-11-30T17:40:19Z","error":null,"offered":6,"added":0,"changed":0,"withdrawn":0,"set_aside":[]}','"1000.000000"',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "platforms" VALUES('west','octopus','west','{"kinds":{"train":{"carries":["model","shell","env","dataset","command","script","params","code","resources.nodes","image"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true},"inference":{"carries":["model","shell","env","dataset","command","script","params","code","resources.nodes","image"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true},"benchmark":{"carries":["model","shell","env","dataset","command","script","params","code","resources.nodes","image"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true},"notebook":{"carries":["shell","env","dataset","command","code","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true}},"extras":["images","datasets","algorithms","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null}',NULL,0,'2026-11-30 17:40:42.000000','ok',NULL,NULL,0,'2026-11-30 17:40:22.000000','2026-11-30 17:40:19.000000','{"platform":"west","at":"2026-11-30T17:40:19Z","error":null,"offered":6,"added":0,"changed":0,"withdrawn":0,"set_aside":[]}','"2000.000000"','{"actor":"operator","reason":"new drivers","until":"2026-11-30T17:42:19Z","drain":false}',NULL,NULL,'{"A100":64}',NULL);
CREATE TABLE poll_parts (
	platform TEXT NOT NULL,
	part TEXT NOT NULL,
	due_at DATETIME,
	lease TEXT,
	polled_at DATETIME,
	CONSTRAINT poll_parts_pk PRIMARY KEY (platform, part)
);
INSERT INTO "poll_parts" VALUES('east','c',NULL,NULL,'2026-11-30 17:40:22.000000');
INSERT INTO "poll_parts" VALUES('east','i',NULL,NULL,'2026-11-30 17:40:22.000000');
INSERT INTO "poll_parts" VALUES('east','l',NULL,NULL,'2026-11-30 17:40:22.000000');
INSERT INTO "poll_parts" VALUES('east','y',NULL,NULL,'2026-11-30 17:40:22.000000');
INSERT INTO "poll_parts" VALUES('east','z',NULL,NULL,'2026-11-30 17:40:22.000000');
INSERT INTO "poll_parts" VALUES('west','w',NULL,NULL,'2026-11-30 17:40:22.000000');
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
INSERT INTO "reservations" VALUES('xa3lfwgzvrmi','[["user","bob"],"jobs"]','[[[["user","bob"],"jobs"],1]]',8,'8814490a4ee49f7f3c44e892c9724fdb-first','bob',0,1,'2026-11-30 17:35:06.000000','2026-11-30 23:35:06.000000','2026-12-01 05:35:06.000000','2026-11-30 23:35:06.000000',NULL,NULL);
CREATE TABLE restarts (
	job_id TEXT NOT NULL,
	origin_id TEXT NOT NULL,
	CONSTRAINT restarts_pk PRIMARY KEY (job_id),
	CONSTRAINT restarts_job_id_fk FOREIGN KEY(job_id) REFERENCES jobs (id),
	CONSTRAINT restarts_origin_id_fk FOREIGN KEY(origin_id) REFERENCES jobs (id)
);
INSERT INTO "restarts" VALUES('w01bsdksr9u1','zuwpzvi2ufsy');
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
INSERT INTO "scheduler" VALUES(1,31,'ea01ddf99924bf89','{"east":["3c02bac694e165f7","26a2267eb8c8296c"],"west":["5f0d16315f442bf0","26a2267eb8c8296c"]}','','2026-11-30 17:40:08.000000');
CREATE TABLE shares (
	day DATE NOT NULL,
	org TEXT NOT NULL,
	user TEXT NOT NULL,
	seconds DOUBLE NOT NULL,
	CONSTRAINT shares_pk PRIMARY KEY (day, org, user)
);
INSERT INTO "shares" VALUES('2026-11-30','vision','alice',72000.0);
INSERT INTO "shares" VALUES('2026-11-30','speech','bob',1202.0);
INSERT INTO "shares" VALUES('2026-11-30','vision','carol',1201.0);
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
INSERT INTO "specs" VALUES(1,'east','','common-pool','cpu-4','["train","inference","service","notebook","benchmark"]','CPU',NULL,0,4.0,34359738368,NULL,4294967296,NULL,NULL,'"0.5"','{"name": "4 CPUs"}','on_shelf',1,500000,0,1,1,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(2,'east','','common-pool','a100-1','["train","inference","service","notebook","benchmark"]','GPU','A100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"2"','{"name": "1xA100"}','on_shelf',1,2000000,0,1,2,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(3,'east','','common-pool','a100-2','["train","inference","service","notebook","benchmark"]','GPU','A100',2,16.0,137438953472,NULL,17179869184,NULL,NULL,'"4"','{"name": "2xA100"}','on_shelf',1,3750000,1,1,2,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(4,'east','','common-pool','a100-80g-1','["train","inference","service","notebook","benchmark"]','GPU','A100',1,8.0,68719476736,85899345920,8589934592,NULL,NULL,'"3"','{"name": "1xA100 80G"}','on_shelf',1,3000000,0,1,2,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(5,'east','','common-pool','ascend910-1','["train","inference","service","notebook","benchmark"]','NPU','ASCEND910',1,24.0,206158430208,NULL,25769803776,NULL,NULL,'"1.5"','{"name": "1xAscend 910"}','on_shelf',1,1500000,0,1,4,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(6,'east','','common-pool','bi-v100-1','["train","inference","service","notebook","benchmark"]','ILUVATAR-GPGPU','BI-V100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"1"','{"name": "1xBI-V100"}','off_shelf',1,1000000,0,1,3,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(7,'west','','common-pool','cpu-4','["train","inference","service","notebook","benchmark"]','CPU',NULL,0,4.0,34359738368,NULL,4294967296,NULL,NULL,'"0.5"','{"name": "4 CPUs"}','on_shelf',1,1000000,0,1,5,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(8,'west','','common-pool','a100-1','["train","inference","service","notebook","benchmark"]','GPU','A100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"2"','{"name": "1xA100"}','on_shelf',1,4000000,0,1,6,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(9,'west','','common-pool','a100-2','["train","inference","service","notebook","benchmark"]','GPU','A100',2,16.0,137438953472,NULL,17179869184,NULL,NULL,'"4"','{"name": "2xA100"}','on_shelf',1,8000000,0,1,6,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(10,'west','','common-pool','a100-80g-1','["train","inference","service","notebook","benchmark"]','GPU','A100',1,8.0,68719476736,85899345920,8589934592,NULL,NULL,'"3"','{"name": "1xA100 80G"}','on_shelf',1,6000000,0,1,6,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(11,'west','','common-pool','ascend910-1','["train","inference","service","notebook","benchmark"]','NPU','ASCEND910',1,24.0,206158430208,NULL,25769803776,NULL,NULL,'"1.5"','{"name": "1xAscend 910"}','on_shelf',1,3000000,0,1,8,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "specs" VALUES(12,'west','','common-pool','bi-v100-1','["train","inference","service","notebook","benchmark"]','ILUVATAR-GPGPU','BI-V100',1,8.0,68719476736,NULL,8589934592,NULL,NULL,'"1"','{"name": "1xBI-V100"}','on_shelf',1,2000000,0,1,7,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "spending" VALUES('2026-12','carol','vision','train','east','CPU',41806);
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
INSERT INTO "strays" VALUES('east','k3ff8ee7b22c4c818f2cb24a279694a9','pcmfrek3zzzzzzzzzzzz00000','train',NULL,'2026-11-30 17:40:14.000000',NULL);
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
INSERT INTO "sweeps" VALUES('sweep-ahdx0h5x7oin','carol','sweep','sweep','{"name": "sweep", "key": "sweep", "user": "carol", "image": "img1", "command": "python train.py", "sweep": {"grid": [["lr", ["0.1", "1e-2", "1e-3"]]], "max_parallel": 1, "pause_after_failures": 2}}','2026-11-30 17:35:07.000000',1,2,0,0);
CREATE TABLE waits (
	shape TEXT NOT NULL,
	reason TEXT NOT NULL,
	CONSTRAINT waits_pk PRIMARY KEY (shape)
);
INSERT INTO "waits" VALUES('8814490a4ee49f7f3c44e892c9724fdb-first','{"code":"quota","message":"over user bob''s limit of 1 active job: 1 in use by cfw3jwn6m1cs"}');
INSERT INTO "waits" VALUES('c1b5f32410af6ad805435c9b89ca6000','{"code":"max_parallel","message":"sweep-ahdx0h5x7oin is at its max_parallel of 1"}');
INSERT INTO "waits" VALUES('068a3e8046f4abb3cf93bc2fc346fd63','{"code":"cordoned","message":"west is cordoned by operator until 2026-11-30T17:42:19.000Z: new drivers"}');
CREATE TABLE webhooks (
	name TEXT NOT NULL,
	cursor BIGINT NOT NULL,
	failures INTEGER NOT NULL,
	paused_until DATETIME,
	problem TEXT,
	CONSTRAINT webhooks_pk PRIMARY KEY (name)
);
INSERT INTO "webhooks" VALUES('upstream',59,3,'2026-11-30 17:40:22.000000','HTTP 503');
CREATE TABLE workers (
	id TEXT NOT NULL,
	host TEXT NOT NULL,
	queues TEXT NOT NULL,
	alive_until DATETIME NOT NULL,
	settings TEXT NOT NULL,
	edited TEXT NOT NULL,
	CONSTRAINT workers_pk PRIMARY KEY (id)
);
INSERT INTO "workers" VALUES('65c5f724bf9c42d8b22aadadb7d8dd8d','worker-1','["pcm.control","pcm.platform.east","pcm.platform.west"]','2026-11-30 17:40:42.000000','{"pcm.platform.east":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","platforms.east.type":"octopus","platforms.east.auto_shelve":"true","platforms.east.price_factor":"1","platforms.east.sync_interval":"1h","platforms.east.cluster_id":"1001","platforms.east.poll_interval":"1s","platforms.east.request_timeout":"20s","platforms.east.lookup_grace":"10s","platforms.east.rate_limit":"not set","platforms.east.max_active":"not set","platforms.east.max_cards":"not set","platforms.east.url":"https://east.example.org","platforms.east.ca_file":"not set","platforms.east.username":"pcm@example.test","platforms.east.pool":"common-pool","platforms.east.workspace":"default-workspace","platforms.east.log_lag":"2s","platforms.east.addr":"not set"},"pcm.platform.west":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","platforms.west.type":"octopus","platforms.west.auto_shelve":"true","platforms.west.price_factor":"2","platforms.west.sync_interval":"1h","platforms.west.cluster_id":"not set","platforms.west.poll_interval":"1s","platforms.west.request_timeout":"20s","platforms.west.lookup_grace":"10s","platforms.west.rate_limit":"not set","platforms.west.max_active":"not set","platforms.west.url":"https://west.example.org","platforms.west.ca_file":"not set","platforms.west.username":"pcm@example.test","platforms.west.pool":"common-pool","platforms.west.workspace":"default-workspace","platforms.west.log_lag":"2s","platforms.west.addr":"not set"},"pcm.control":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","platforms":"east, west","retention.events":"not set","retention.deliveries":"7d","retention.logs":"not set"}}','{"pcm.control":[],"pcm.platform.east":[],"pcm.platform.west":[]}');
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
CREATE INDEX jobs_by_user ON jobs (user, seq);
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',66);
INSERT INTO "sqlite_sequence" VALUES('deliveries',6);
COMMIT;
