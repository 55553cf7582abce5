SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.attempts_index_delete() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN DELETE FROM job_terms WHERE (term, seq) IN (
        SELECT 'platform=' || run.platform, (SELECT seq FROM jobs WHERE id = run.job_id)
        FROM changed AS run WHERE NOT EXISTS (
            SELECT 1 FROM attempts WHERE job_id = run.job_id AND platform = run.platform)); RETURN NULL; END $$;
CREATE FUNCTION public.attempts_index_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO job_terms (term, seq, "user", org) SELECT 'platform=' || run.platform, (SELECT jobs.seq FROM jobs WHERE id = run.job_id), run."user", run.org
        FROM changed AS run WHERE true ON CONFLICT DO NOTHING; RETURN NULL; END $$;
CREATE FUNCTION public.imported_index_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO job_terms (term, seq, "user", org) SELECT 'platform=' || run.platform, (SELECT jobs.seq FROM jobs WHERE id = run.job_id), (SELECT jobs."user" FROM jobs WHERE id = run.job_id), (SELECT jobs.org FROM jobs WHERE id = run.job_id)
        FROM changed AS run WHERE true ON CONFLICT DO NOTHING; RETURN NULL; END $$;
CREATE FUNCTION public.jobs_index_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO job_entries (id, seq, "user", org, created_at) SELECT id, seq, "user", org, created_at FROM changed AS job; INSERT INTO job_terms (term, seq, "user", org) SELECT 'kind=' || job.kind, seq, "user", org
        FROM changed AS job WHERE job.kind IS NOT NULL UNION ALL SELECT 'name=' || job.name, seq, "user", org
        FROM changed AS job WHERE job.name IS NOT NULL UNION ALL SELECT 'key=' || job.key, seq, "user", org
        FROM changed AS job WHERE job.key IS NOT NULL; INSERT INTO job_terms (term, seq, "user", org)
        SELECT 'label=' || label.key || CASE WHEN has_value THEN '=' || label.value ELSE '' END,
            job.seq, job."user", job.org
        FROM changed AS job, json_each_text(CASE WHEN strpos(CAST(job.document AS text), '"labels"') > 0
            THEN job.document -> 'labels' END) AS label,
            (SELECT true AS has_value UNION ALL SELECT false) AS form; RETURN NULL; END $$;
CREATE FUNCTION public.ledger_refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = 'the ledger is append-only: add a correction instead'; END $$;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.attempts (
    remote_name text NOT NULL,
    job_id text NOT NULL,
    replica integer NOT NULL,
    number integer NOT NULL,
    platform text NOT NULL,
    kind text NOT NULL,
    nodes integer NOT NULL,
    spec text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    state text NOT NULL,
    reason text,
    remote_id text,
    remote_state text,
    exit_code bigint,
    endpoint text,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    seen_at timestamp with time zone,
    run_time bigint,
    estimated boolean NOT NULL,
    deadline timestamp with time zone,
    copies json NOT NULL,
    move_at timestamp with time zone,
    moving text,
    "user" text NOT NULL,
    org text,
    sweep_id text,
    accelerator text,
    cards bigint NOT NULL,
    unit_price bigint,
    max_runtime bigint,
    scope json NOT NULL,
    sent_at timestamp with time zone,
    doubt_until timestamp with time zone,
    resend boolean NOT NULL,
    stopping boolean NOT NULL,
    stop_sent boolean NOT NULL,
    listed boolean NOT NULL,
    misses integer NOT NULL,
    tries integer NOT NULL,
    trouble text,
    due_at timestamp with time zone,
    lease text,
    fruitless_creates integer DEFAULT 0 NOT NULL,
    poll_part text DEFAULT ''::text NOT NULL,
    card text,
    cpu double precision,
    memory_bytes bigint,
    run integer DEFAULT 0 NOT NULL,
    stage text,
    collect boolean DEFAULT false NOT NULL,
    CONSTRAINT attempts_copies_ck CHECK (((copies IS NULL) OR (json_typeof(copies) = 'object'::text))),
    CONSTRAINT attempts_kind_ck CHECK ((kind = ANY (ARRAY['train'::text, 'inference'::text, 'benchmark'::text, 'service'::text, 'notebook'::text]))),
    CONSTRAINT attempts_scope_ck CHECK (((scope IS NULL) OR (json_typeof(scope) = 'object'::text))),
    CONSTRAINT attempts_stage_ck CHECK ((stage = ANY (ARRAY['due'::text, 'done'::text]))),
    CONSTRAINT attempts_state_ck CHECK ((state = ANY (ARRAY['submitting'::text, 'pending'::text, 'running'::text, 'succeeded'::text, 'failed'::text, 'stopped'::text, 'lost'::text, 'refused'::text])))
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    topic text NOT NULL,
    subject text NOT NULL,
    action text NOT NULL,
    old json,
    new json,
    reason text,
    on_behalf_of text,
    CONSTRAINT audit_new_ck CHECK (((new IS NULL) OR (json_typeof(new) = 'object'::text))),
    CONSTRAINT audit_old_ck CHECK (((old IS NULL) OR (json_typeof(old) = 'object'::text)))
);
CREATE SEQUENCE public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.catalogue_edits (
    token text NOT NULL
);
CREATE TABLE public.collections (
    id text NOT NULL,
    attempt text NOT NULL,
    folder text NOT NULL,
    job_id text NOT NULL,
    platform text NOT NULL,
    state text NOT NULL,
    message text,
    files integer NOT NULL,
    bytes bigint NOT NULL,
    metrics json NOT NULL,
    manifest text,
    asked_at timestamp with time zone NOT NULL,
    ready_at timestamp with time zone,
    tries integer NOT NULL,
    due_at timestamp with time zone,
    lease text,
    CONSTRAINT collections_folder_ck CHECK ((folder = ANY (ARRAY['output'::text, 'checkpoint'::text]))),
    CONSTRAINT collections_metrics_ck CHECK (((metrics IS NULL) OR (json_typeof(metrics) = 'object'::text))),
    CONSTRAINT collections_state_ck CHECK ((state = ANY (ARRAY['not_collected'::text, 'collecting'::text, 'ready'::text, 'failed'::text, 'unavailable'::text, 'expired'::text])))
);
CREATE TABLE public.copies (
    type text NOT NULL,
    name text NOT NULL,
    platform text NOT NULL,
    reference text NOT NULL
);
CREATE TABLE public.counters (
    metric text NOT NULL,
    platform text NOT NULL,
    operation text NOT NULL,
    part text NOT NULL,
    total double precision NOT NULL
);
CREATE TABLE public.deliveries (
    id bigint NOT NULL,
    webhook text NOT NULL,
    event_id bigint NOT NULL,
    job_id text,
    payload json NOT NULL,
    state text NOT NULL,
    tries integer NOT NULL,
    problem text,
    queued_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone,
    ended_at timestamp with time zone,
    lease text,
    CONSTRAINT deliveries_payload_ck CHECK (((payload IS NULL) OR (json_typeof(payload) = 'object'::text)))
);
CREATE SEQUENCE public.deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.deliveries_id_seq OWNED BY public.deliveries.id;
CREATE TABLE public.dependencies (
    after_id text NOT NULL,
    job_id text NOT NULL
);
CREATE TABLE public.duties (
    platform text NOT NULL,
    duty text NOT NULL,
    due_at timestamp with time zone,
    woken_at timestamp with time zone,
    lease text,
    lease_until timestamp with time zone,
    done_at timestamp with time zone,
    served_until timestamp with time zone
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    type text NOT NULL,
    job_id text,
    state text,
    platform text,
    message text NOT NULL
);
CREATE SEQUENCE public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.findings (
    id bigint NOT NULL,
    job_id text NOT NULL,
    platform text NOT NULL,
    sighting text NOT NULL,
    scope json NOT NULL,
    CONSTRAINT findings_scope_ck CHECK (((scope IS NULL) OR (json_typeof(scope) = 'object'::text)))
);
CREATE SEQUENCE public.findings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.findings_id_seq OWNED BY public.findings.id;
CREATE TABLE public.gates (
    platform text NOT NULL,
    kind text NOT NULL,
    size text NOT NULL,
    "window" integer NOT NULL,
    refusals integer NOT NULL,
    closed_until timestamp with time zone,
    reason text
);
CREATE TABLE public.imported (
    job_id text NOT NULL,
    platform text NOT NULL,
    earlier_id text NOT NULL,
    past text NOT NULL,
    spec text,
    problem text,
    tries integer NOT NULL,
    due_at timestamp with time zone,
    lease text
);
CREATE TABLE public.inquiries (
    id text NOT NULL,
    platform text NOT NULL,
    topic text NOT NULL,
    attempt text,
    answer text,
    due_at timestamp with time zone,
    lease text,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.installation (
    id text NOT NULL,
    timezone text,
    pruned_to bigint,
    require_org boolean,
    public_key text
);
CREATE TABLE public.job_entries (
    id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    "user" text NOT NULL COLLATE pg_catalog."C",
    org text COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.job_terms (
    term text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    "user" text NOT NULL COLLATE pg_catalog."C",
    org text COLLATE pg_catalog."C"
);
CREATE TABLE public.jobs (
    seq bigint NOT NULL,
    id text NOT NULL,
    "user" text NOT NULL,
    key text,
    name text,
    kind text NOT NULL,
    document json NOT NULL,
    submitted json,
    org text,
    priority integer NOT NULL,
    sweep_id text,
    point integer,
    move_after bigint,
    candidates text,
    "left" text NOT NULL,
    saved boolean NOT NULL,
    release text,
    blockers integer NOT NULL,
    folder text,
    shape text NOT NULL,
    replicas integer NOT NULL,
    nodes integer NOT NULL,
    retries integer NOT NULL,
    max_runtime bigint,
    max_wait bigint,
    state text NOT NULL,
    reason text,
    unplaced integer NOT NULL,
    rejections json NOT NULL,
    halt text,
    created_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    wait_until timestamp with time zone,
    alarm_at timestamp with time zone,
    lane text DEFAULT ''::text NOT NULL,
    prioritized boolean DEFAULT false NOT NULL,
    queued_at timestamp with time zone,
    origin text DEFAULT 'direct'::text NOT NULL,
    has_secrets boolean DEFAULT false NOT NULL,
    pipeline_id text,
    step text,
    CONSTRAINT jobs_document_ck CHECK (((document IS NULL) OR (json_typeof(document) = 'object'::text))),
    CONSTRAINT jobs_kind_ck CHECK ((kind = ANY (ARRAY['train'::text, 'inference'::text, 'benchmark'::text, 'service'::text, 'notebook'::text]))),
    CONSTRAINT jobs_rejections_ck CHECK (((rejections IS NULL) OR (json_typeof(rejections) = 'object'::text))),
    CONSTRAINT jobs_state_ck CHECK ((state = ANY (ARRAY['saved'::text, 'queued'::text, 'submitting'::text, 'pending'::text, 'running'::text, 'stopping'::text, 'succeeded'::text, 'failed'::text, 'stopped'::text]))),
    CONSTRAINT jobs_submitted_ck CHECK (((submitted IS NULL) OR (json_typeof(submitted) = 'object'::text)))
);
CREATE SEQUENCE public.jobs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_seq_seq OWNED BY public.jobs.seq;
CREATE TABLE public.lanes (
    id text NOT NULL,
    "user" text NOT NULL,
    org text,
    priority integer NOT NULL,
    prioritized boolean NOT NULL,
    jobs bigint NOT NULL,
    first_seq bigint NOT NULL,
    since timestamp with time zone NOT NULL,
    weight bigint NOT NULL,
    shortest bigint,
    total_runtime double precision NOT NULL,
    needs text NOT NULL,
    due_at timestamp with time zone,
    examined_in bigint NOT NULL,
    owners text NOT NULL
);
CREATE TABLE public.ledger (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    type text NOT NULL,
    month text NOT NULL,
    job_id text NOT NULL,
    job_name text,
    attempt text NOT NULL,
    remote_id text,
    "user" text NOT NULL,
    org text,
    kind text NOT NULL,
    platform text NOT NULL,
    accelerator text,
    cards bigint NOT NULL,
    nodes integer NOT NULL,
    unit_price bigint,
    run_time bigint NOT NULL,
    amount bigint,
    estimated boolean NOT NULL,
    reason text,
    actor text
);
CREATE SEQUENCE public.ledger_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.ledger_id_seq OWNED BY public.ledger.id;
CREATE TABLE public.log_chunks (
    attempt text NOT NULL,
    upto bigint NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.logs (
    attempt text NOT NULL,
    platform text NOT NULL,
    cursor text,
    size bigint NOT NULL,
    complete boolean NOT NULL,
    fetched_at timestamp with time zone,
    problem text,
    due_at timestamp with time zone,
    lease text,
    held_back text,
    caught_up_at timestamp with time zone,
    copy_until timestamp with time zone,
    tail_wanted boolean,
    tail_at timestamp with time zone,
    tail bytea,
    tail_is_final boolean,
    remote_size bigint
);
CREATE TABLE public.managers (
    "user" text NOT NULL,
    org text NOT NULL
);
CREATE TABLE public.members (
    "user" text NOT NULL,
    org text NOT NULL
);
CREATE TABLE public.orgs (
    name text NOT NULL
);
CREATE TABLE public.pipelines (
    seq bigint NOT NULL,
    id text NOT NULL,
    "user" text NOT NULL,
    org text,
    key text,
    name text,
    document json NOT NULL,
    graph json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT pipelines_document_ck CHECK (((document IS NULL) OR (json_typeof(document) = 'object'::text))),
    CONSTRAINT pipelines_graph_ck CHECK (((graph IS NULL) OR (json_typeof(graph) = 'object'::text)))
);
CREATE SEQUENCE public.pipelines_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.pipelines_seq_seq OWNED BY public.pipelines.seq;
CREATE TABLE public.platforms (
    name text NOT NULL,
    type text NOT NULL,
    cluster_id text NOT NULL,
    abilities text,
    max_active bigint,
    retired boolean NOT NULL,
    served_until timestamp with time zone,
    health text NOT NULL,
    health_message text,
    held_since timestamp with time zone,
    failures integer NOT NULL,
    polled_at timestamp with time zone,
    synced_at timestamp with time zone,
    last_sync text,
    balance text,
    cordon text,
    next_call_at timestamp with time zone,
    clock_skew_seconds double precision,
    max_cards text,
    capacity text,
    open_to_users boolean
);
CREATE TABLE public.poll_parts (
    platform text NOT NULL,
    part text NOT NULL,
    due_at timestamp with time zone,
    lease text,
    polled_at timestamp with time zone
);
CREATE TABLE public.queue_changes (
    id bigint NOT NULL,
    urgency integer NOT NULL,
    change text NOT NULL
);
CREATE SEQUENCE public.queue_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.queue_changes_id_seq OWNED BY public.queue_changes.id;
CREATE TABLE public.queues (
    id bigint NOT NULL,
    platform text NOT NULL,
    centre text NOT NULL,
    queue text NOT NULL,
    accelerator text NOT NULL,
    card text NOT NULL
);
CREATE SEQUENCE public.queues_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.queues_id_seq OWNED BY public.queues.id;
CREATE TABLE public.quotas (
    scope text NOT NULL,
    subject text NOT NULL,
    narrowing text NOT NULL,
    temporary boolean NOT NULL,
    jobs bigint,
    cards bigint,
    budget bigint,
    stop_running boolean,
    expires_at timestamp with time zone
);
CREATE TABLE public.receipts (
    id text NOT NULL,
    request text NOT NULL,
    at timestamp with time zone NOT NULL,
    status integer NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE public.reservations (
    job_id text NOT NULL,
    bottleneck text NOT NULL,
    claims text NOT NULL,
    seq bigint NOT NULL,
    lane text NOT NULL,
    "user" text NOT NULL,
    priority integer NOT NULL,
    prioritized boolean NOT NULL,
    waiting_since timestamp with time zone NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    promised_at timestamp with time zone,
    org text,
    platform text
);
CREATE TABLE public.restarts (
    job_id text NOT NULL,
    origin_id text NOT NULL
);
CREATE TABLE public.scene_orgs (
    scene text NOT NULL,
    org text NOT NULL
);
CREATE TABLE public.scene_specs (
    scene text NOT NULL,
    spec_id bigint NOT NULL
);
CREATE TABLE public.scenes (
    name text NOT NULL,
    kind text NOT NULL
);
CREATE TABLE public.scheduler (
    id integer NOT NULL,
    passes bigint NOT NULL,
    rules text NOT NULL,
    platforms text NOT NULL,
    reviewed_to text NOT NULL,
    reviewed_at timestamp with time zone NOT NULL
);
CREATE TABLE public.schedules (
    "user" text NOT NULL,
    name text NOT NULL,
    cron text NOT NULL,
    timezone text NOT NULL,
    overlap text NOT NULL,
    document json NOT NULL,
    folder text,
    rights text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    next_at timestamp with time zone,
    planned_at timestamp with time zone NOT NULL,
    restored_at timestamp with time zone,
    last_at timestamp with time zone,
    last_outcome text,
    last_message text,
    last_run text,
    CONSTRAINT schedules_document_ck CHECK (((document IS NULL) OR (json_typeof(document) = 'object'::text))),
    CONSTRAINT schedules_last_outcome_ck CHECK ((last_outcome = ANY (ARRAY['submitted'::text, 'skipped'::text, 'refused'::text]))),
    CONSTRAINT schedules_overlap_ck CHECK ((overlap = ANY (ARRAY['skip'::text, 'allow'::text, 'replace'::text]))),
    CONSTRAINT schedules_rights_ck CHECK ((rights = ANY (ARRAY['direct'::text, 'owner'::text, 'plain_user'::text])))
);
CREATE TABLE public.secrets (
    "user" text NOT NULL,
    name text NOT NULL,
    version text NOT NULL,
    sealed text NOT NULL,
    set_at timestamp with time zone NOT NULL
);
CREATE TABLE public.sent_secrets (
    job_id text NOT NULL,
    version text NOT NULL,
    "user" text NOT NULL,
    name text NOT NULL,
    sealed text NOT NULL
);
CREATE TABLE public.sessions (
    digest text NOT NULL,
    token_id text NOT NULL,
    owns_token boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.shares (
    day date NOT NULL,
    org text NOT NULL,
    "user" text NOT NULL,
    seconds double precision NOT NULL
);
CREATE TABLE public.snapshot_jobs (
    snapshot_id text NOT NULL,
    job_id text NOT NULL
);
CREATE TABLE public.snapshot_pins (
    snapshot_id text NOT NULL,
    holder text NOT NULL
);
CREATE TABLE public.snapshots (
    id text NOT NULL,
    "user" text NOT NULL,
    digest text NOT NULL,
    state text NOT NULL,
    files integer NOT NULL,
    bytes bigint NOT NULL,
    used_at timestamp with time zone NOT NULL,
    CONSTRAINT snapshots_state_ck CHECK ((state = ANY (ARRAY['uploading'::text, 'stored'::text, 'expired'::text])))
);
CREATE TABLE public.sources (
    source_id text NOT NULL,
    job_id text NOT NULL
);
CREATE TABLE public.specs (
    id bigint NOT NULL,
    platform text NOT NULL,
    centre text NOT NULL,
    queue text NOT NULL,
    source_id text NOT NULL,
    kinds text NOT NULL,
    accelerator text,
    card text,
    cards integer NOT NULL,
    cpu double precision,
    memory_bytes bigint,
    card_memory_bytes bigint,
    shared_memory_bytes bigint,
    internet boolean,
    max_nodes bigint,
    price text,
    detail json NOT NULL,
    status text NOT NULL,
    available boolean NOT NULL,
    unit_price bigint,
    priced_by_operator boolean NOT NULL,
    synced boolean NOT NULL,
    queue_id bigint NOT NULL,
    max_runtime bigint,
    default_cpu double precision,
    default_memory_bytes bigint,
    default_memory_per_cpu_bytes bigint,
    cpu_step double precision,
    CONSTRAINT specs_detail_ck CHECK (((detail IS NULL) OR (json_typeof(detail) = 'object'::text)))
);
CREATE SEQUENCE public.specs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.specs_id_seq OWNED BY public.specs.id;
CREATE TABLE public.spending (
    month text NOT NULL,
    "user" text NOT NULL,
    org text NOT NULL,
    kind text NOT NULL,
    platform text NOT NULL,
    accelerator text NOT NULL,
    amount bigint NOT NULL
);
CREATE TABLE public.stagings (
    id text NOT NULL,
    platform text NOT NULL,
    job_id text NOT NULL,
    replica integer NOT NULL,
    run integer NOT NULL,
    spec text NOT NULL,
    copies json NOT NULL,
    scope json NOT NULL,
    began_at timestamp with time zone NOT NULL,
    notes json,
    tries integer NOT NULL,
    due_at timestamp with time zone,
    lease text,
    CONSTRAINT stagings_copies_ck CHECK (((copies IS NULL) OR (json_typeof(copies) = 'object'::text))),
    CONSTRAINT stagings_notes_ck CHECK (((notes IS NULL) OR (json_typeof(notes) = 'object'::text))),
    CONSTRAINT stagings_scope_ck CHECK (((scope IS NULL) OR (json_typeof(scope) = 'object'::text)))
);
CREATE TABLE public.strays (
    platform text NOT NULL,
    remote_id text NOT NULL,
    remote_name text NOT NULL,
    kind text NOT NULL,
    job_id text,
    found_at timestamp with time zone NOT NULL,
    gone_at timestamp with time zone
);
CREATE TABLE public.surveys (
    platform text NOT NULL,
    began_at timestamp with time zone NOT NULL,
    since timestamp with time zone NOT NULL,
    state text NOT NULL,
    problem text
);
CREATE TABLE public.sweeps (
    id text NOT NULL,
    "user" text NOT NULL,
    key text,
    name text,
    document json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    max_parallel integer,
    pause_after_failures integer,
    failures_in_a_row integer NOT NULL,
    paused boolean NOT NULL,
    CONSTRAINT sweeps_document_ck CHECK (((document IS NULL) OR (json_typeof(document) = 'object'::text)))
);
CREATE TABLE public.tokens (
    id text NOT NULL,
    "user" text NOT NULL,
    digest text NOT NULL,
    description text,
    from_sign_in boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE public.users (
    name text NOT NULL,
    folded_name text NOT NULL,
    role text NOT NULL,
    disabled boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    oidc_subject text,
    CONSTRAINT users_role_ck CHECK ((role = ANY (ARRAY['user'::text, 'viewer'::text, 'service'::text, 'operator'::text])))
);
CREATE TABLE public.waits (
    shape text NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.webhooks (
    name text NOT NULL,
    cursor bigint NOT NULL,
    failures integer NOT NULL,
    paused_until timestamp with time zone,
    problem text
);
CREATE TABLE public.workers (
    id text NOT NULL,
    host text NOT NULL,
    queues text NOT NULL,
    alive_until timestamp with time zone NOT NULL,
    settings text NOT NULL,
    edited text NOT NULL
);
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.deliveries ALTER COLUMN id SET DEFAULT nextval('public.deliveries_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.findings ALTER COLUMN id SET DEFAULT nextval('public.findings_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN seq SET DEFAULT nextval('public.jobs_seq_seq'::regclass);
ALTER TABLE ONLY public.ledger ALTER COLUMN id SET DEFAULT nextval('public.ledger_id_seq'::regclass);
ALTER TABLE ONLY public.pipelines ALTER COLUMN seq SET DEFAULT nextval('public.pipelines_seq_seq'::regclass);
ALTER TABLE ONLY public.queue_changes ALTER COLUMN id SET DEFAULT nextval('public.queue_changes_id_seq'::regclass);
ALTER TABLE ONLY public.queues ALTER COLUMN id SET DEFAULT nextval('public.queues_id_seq'::regclass);
ALTER TABLE ONLY public.specs ALTER COLUMN id SET DEFAULT nextval('public.specs_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0006');
INSERT INTO public.attempts VALUES ('pcmdogr7cxiu6mk50mvx00000', 'cxiu6mk50mvx', 0, 0, 'east', 'train', 1, '{"source_id":"a100-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"2","detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":"2.000000","priced_by_operator":false,"synced":true}', '2026-11-30 12:00:00+00', 'running', NULL, 'k04e18f8f71e7affc47b2933a41b8801', 'running', NULL, NULL, '2026-11-30 12:00:00+00', NULL, '2026-11-30 12:00:00+00', NULL, false, NULL, '{}', NULL, NULL, 'alice', NULL, NULL, 'GPU', 1, 2000000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 12:00:00+00', NULL, false, false, false, true, 0, 0, NULL, NULL, NULL, 0, 'c', 'A100', NULL, NULL, 0, NULL, false);
INSERT INTO public.audit VALUES (1, '2026-11-30 12:00:00+00', 'configuration', 'installation', 'timezone', 'set', '{"timezone": "UTC"}', '{"timezone": "Asia/Shanghai"}', NULL, NULL);
INSERT INTO public.audit VALUES (2, '2026-11-30 12:00:00+00', 'sync', 'spec', '1', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "0.50", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}', NULL, NULL);
INSERT INTO public.audit VALUES (3, '2026-11-30 12:00:00+00', 'sync', 'spec', '2', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (4, '2026-11-30 12:00:00+00', 'sync', 'spec', '3', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (5, '2026-11-30 12:00:00+00', 'sync', 'spec', '4', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (6, '2026-11-30 12:00:00+00', 'sync', 'spec', '5', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.50", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}', NULL, NULL);
INSERT INTO public.audit VALUES (7, '2026-11-30 12:00:00+00', 'sync', 'spec', '6', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (8, '2026-11-30 12:00:00+00', 'sync', 'spec', '7', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}', NULL, NULL);
INSERT INTO public.audit VALUES (9, '2026-11-30 12:00:00+00', 'sync', 'spec', '8', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (10, '2026-11-30 12:00:00+00', 'sync', 'spec', '9', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "8.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (11, '2026-11-30 12:00:00+00', 'sync', 'spec', '10', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "6.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (12, '2026-11-30 12:00:00+00', 'sync', 'spec', '11', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}', NULL, NULL);
INSERT INTO public.audit VALUES (13, '2026-11-30 12:00:00+00', 'sync', 'spec', '12', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (14, '2026-11-30 12:00:00+00', 'operator', 'restore', 'database', 'restored', NULL, NULL, NULL, NULL);
INSERT INTO public.catalogue_edits VALUES ('a7cfb65e443d13212af5b08434797e96');
INSERT INTO public.counters VALUES ('call_time', 'east', 'active', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'east', 'active', 'sum', 0.013220438999951512);
INSERT INTO public.counters VALUES ('call_time', 'east', 'balance', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'east', 'balance', 'sum', 0.002057290000038847);
INSERT INTO public.counters VALUES ('call_time', 'east', 'create', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'east', 'create', 'sum', 0.0016299220000064452);
INSERT INTO public.counters VALUES ('call_time', 'east', 'specs', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'east', 'specs', 'sum', 0.01614016400003493);
INSERT INTO public.counters VALUES ('call_time', 'east', 'statuses', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'east', 'statuses', 'sum', 0.002941089000046304);
INSERT INTO public.counters VALUES ('call_time', 'west', 'active', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'west', 'active', 'sum', 0.005763741000009759);
INSERT INTO public.counters VALUES ('call_time', 'west', 'balance', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'west', 'balance', 'sum', 0.00408699800004797);
INSERT INTO public.counters VALUES ('call_time', 'west', 'specs', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'west', 'specs', 'sum', 0.014626296000074035);
INSERT INTO public.counters VALUES ('calls', 'east', 'active', 'ok', 1);
INSERT INTO public.counters VALUES ('calls', 'east', 'balance', 'ok', 1);
INSERT INTO public.counters VALUES ('calls', 'east', 'create', 'ok', 1);
INSERT INTO public.counters VALUES ('calls', 'east', 'specs', 'ok', 1);
INSERT INTO public.counters VALUES ('calls', 'east', 'statuses', 'ok', 1);
INSERT INTO public.counters VALUES ('calls', 'west', 'active', 'ok', 1);
INSERT INTO public.counters VALUES ('calls', 'west', 'balance', 'ok', 1);
INSERT INTO public.counters VALUES ('calls', 'west', 'specs', 'ok', 1);
INSERT INTO public.counters VALUES ('queue_wait', 'east', '', '1.0', 1);
INSERT INTO public.counters VALUES ('queue_wait', 'east', '', 'sum', 0);
INSERT INTO public.duties VALUES ('east', 'pcm.answer_inquiries', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.answer_inquiries', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.backfill_specs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.backfill_specs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.check_jobs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.check_jobs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.collect', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.collect', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.discard', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.discard', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('', 'pcm.enforce_budgets', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.fetch_logs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.fetch_logs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('', 'pcm.move_jobs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.poll_parts', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.poll_parts', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.probe', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.probe', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('', 'pcm.resolve_dependencies', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('', 'pcm.run_schedules', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('', 'pcm.send_webhooks', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.stage', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.stage', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.submit', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.poll', '2026-11-30 12:00:00+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.sync_specs', '2026-11-30 13:00:00+00', NULL, NULL, NULL, '2026-11-30 12:00:00+00', NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.sync_specs', '2026-11-30 13:00:00+00', NULL, NULL, NULL, '2026-11-30 12:00:00+00', NULL);
INSERT INTO public.duties VALUES ('', 'pcm.prune', '2026-11-30 13:00:00+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.sweep_strays', '2026-11-30 12:00:06+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.sweep_strays', '2026-11-30 12:00:06+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.submit', NULL, NULL, NULL, NULL, '2026-11-30 12:00:00+00', NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.poll', '2026-11-30 12:00:01+00', NULL, NULL, NULL, '2026-11-30 12:00:00+00', NULL);
INSERT INTO public.duties VALUES ('', 'pcm.place', NULL, '2026-11-30 12:00:00+00', NULL, NULL, '2026-11-30 12:00:00+00', NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.survey', '2026-11-30 12:00:00+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('', 'pcm.tick', NULL, NULL, NULL, NULL, '2026-11-30 12:00:00+00', '2026-11-30 12:01:20+00');
INSERT INTO public.duties VALUES ('east', 'pcm.survey', NULL, NULL, NULL, NULL, '2026-11-30 12:01:00+00', NULL);
INSERT INTO public.events VALUES (1, '2026-11-30 12:00:00+00', 'accepted', 'cxiu6mk50mvx', 'queued', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (2, '2026-11-30 12:00:00+00', 'state', 'cxiu6mk50mvx', 'submitting', 'east', 'placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)');
INSERT INTO public.events VALUES (3, '2026-11-30 12:00:00+00', 'state', 'cxiu6mk50mvx', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (4, '2026-11-30 12:00:00+00', 'state', 'cxiu6mk50mvx', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (5, '2026-11-30 12:00:00+00', 'accepted', 'ogl47zpxgxbe', 'queued', NULL, 'accepted for bob');
INSERT INTO public.events VALUES (1796040000000000, '2026-11-30 12:00:00+00', 'restored', NULL, NULL, NULL, 'operator reported that the database was restored from a backup');
INSERT INTO public.findings VALUES (1, 'cxiu6mk50mvx', 'east', '{"id":"k04e18f8f71e7affc47b2933a41b8801","name":"pcmdogr7cxiu6mk50mvx00000","kind":"train","state":"running","word":"running","message":null,"started_at":"2026-11-30T12:00:00Z","ended_at":null,"run_seconds":60.0,"exit_code":null,"endpoint":null,"has_outputs":false}', '{"workspace": "default-workspace"}');
INSERT INTO public.gates VALUES ('east', 'train', '{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}', 33, 0, NULL, NULL);
INSERT INTO public.installation VALUES ('dogr7', 'Asia/Shanghai', NULL, NULL, NULL);
INSERT INTO public.job_entries VALUES ('cxiu6mk50mvx', 1, 'alice', NULL, '2026-11-30 12:00:00+00');
INSERT INTO public.job_entries VALUES ('ogl47zpxgxbe', 2, 'bob', NULL, '2026-11-30 12:00:00+00');
INSERT INTO public.job_terms VALUES ('kind=train', 1, 'alice', NULL);
INSERT INTO public.job_terms VALUES ('name=running', 1, 'alice', NULL);
INSERT INTO public.job_terms VALUES ('platform=east', 1, 'alice', NULL);
INSERT INTO public.job_terms VALUES ('kind=train', 2, 'bob', NULL);
INSERT INTO public.job_terms VALUES ('name=queued', 2, 'bob', NULL);
INSERT INTO public.jobs VALUES (1, 'cxiu6mk50mvx', 'alice', NULL, 'running', 'train', '{"name": "running", "user": "alice", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}', NULL, NULL, 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', 'cf078b2a8b885fb774da1afc7e248745', 1, 1, 0, NULL, NULL, 'running', NULL, 0, '{}', NULL, '2026-11-30 12:00:00+00', NULL, NULL, NULL, '77824a73da4fcaf9c757a4b1acd9e5b7', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (2, 'ogl47zpxgxbe', 'bob', NULL, 'queued', 'train', '{"name": "queued", "user": "bob", "image": "img1", "command": "python train.py"}', NULL, NULL, 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', 'd5b4460383743a83a81602544bb0dd0a', 1, 1, 0, NULL, NULL, 'queued', NULL, 1, '{}', NULL, '2026-11-30 12:00:00+00', NULL, NULL, NULL, '9435f50c260045b052b8146e0f5e145d', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.platforms VALUES ('east', 'octopus', '1001', '{"kinds":{"train":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"inference":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"benchmark":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"notebook":{"carries":["code","env","dataset","shell","command","secrets","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]}},"extras":["images","algorithms","datasets","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null,"enters_folder":false,"collects":["output"],"keeps_checkpoints":true,"checkpoints_need_files":false}', NULL, false, '2026-11-30 12:01:20+00', 'ok', NULL, NULL, 0, '2026-11-30 12:00:00+00', '2026-11-30 12:00:00+00', '{"platform":"east","at":"2026-11-30T12:00:00Z","error":null,"offered":6,"added":6,"changed":0,"withdrawn":0,"set_aside":[]}', '"1000.000000"', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.platforms VALUES ('west', 'octopus', 'west', '{"kinds":{"train":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"inference":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"benchmark":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"notebook":{"carries":["code","env","dataset","shell","command","secrets","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]}},"extras":["images","algorithms","datasets","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null,"enters_folder":false,"collects":["output"],"keeps_checkpoints":true,"checkpoints_need_files":false}', NULL, false, '2026-11-30 12:01:20+00', 'ok', NULL, NULL, 0, NULL, '2026-11-30 12:00:00+00', '{"platform":"west","at":"2026-11-30T12:00:00Z","error":null,"offered":6,"added":6,"changed":0,"withdrawn":0,"set_aside":[]}', '"2000.000000"', NULL, NULL, NULL, '{"A100":64}', NULL, NULL);
INSERT INTO public.queue_changes VALUES (3, 0, '{"lanes":["9435f50c260045b052b8146e0f5e145d"],"freed":[],"known_from_pass":null,"new_rules":[],"all_rules":false}');
INSERT INTO public.queues VALUES (1, 'east', '', 'common-pool', 'CPU', '');
INSERT INTO public.queues VALUES (2, 'east', '', 'common-pool', 'GPU', 'A100');
INSERT INTO public.queues VALUES (3, 'east', '', 'common-pool', 'ILUVATAR-GPGPU', 'BI-V100');
INSERT INTO public.queues VALUES (4, 'east', '', 'common-pool', 'NPU', 'ASCEND910');
INSERT INTO public.queues VALUES (5, 'west', '', 'common-pool', 'CPU', '');
INSERT INTO public.queues VALUES (6, 'west', '', 'common-pool', 'GPU', 'A100');
INSERT INTO public.queues VALUES (7, 'west', '', 'common-pool', 'ILUVATAR-GPGPU', 'BI-V100');
INSERT INTO public.queues VALUES (8, 'west', '', 'common-pool', 'NPU', 'ASCEND910');
INSERT INTO public.scheduler VALUES (1, 3, 'cbf1058767ffdec1', '{"east":["3c02bac694e165f7","26a2267eb8c8296c"],"west":["3c02bac694e165f7","26a2267eb8c8296c"]}', '', '2026-11-30 12:00:00+00');
INSERT INTO public.specs VALUES (1, 'east', '', 'common-pool', 'cpu-4', '["train","inference","notebook","service","benchmark"]', 'CPU', NULL, 0, 4, 34359738368, NULL, 4294967296, NULL, NULL, '"0.5"', '{"name": "4 CPUs"}', 'on_shelf', true, 500000, false, true, 1, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (2, 'east', '', 'common-pool', 'a100-1', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 1, 8, 68719476736, NULL, 8589934592, NULL, NULL, '"2"', '{"name": "1xA100"}', 'on_shelf', true, 2000000, false, true, 2, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (3, 'east', '', 'common-pool', 'a100-2', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 2, 16, 137438953472, NULL, 17179869184, NULL, NULL, '"4"', '{"name": "2xA100"}', 'on_shelf', true, 4000000, false, true, 2, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (4, 'east', '', 'common-pool', 'a100-80g-1', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 1, 8, 68719476736, 85899345920, 8589934592, NULL, NULL, '"3"', '{"name": "1xA100 80G"}', 'on_shelf', true, 3000000, false, true, 2, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (5, 'east', '', 'common-pool', 'ascend910-1', '["train","inference","notebook","service","benchmark"]', 'NPU', 'ASCEND910', 1, 24, 206158430208, NULL, 25769803776, NULL, NULL, '"1.5"', '{"name": "1xAscend 910"}', 'on_shelf', true, 1500000, false, true, 4, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (6, 'east', '', 'common-pool', 'bi-v100-1', '["train","inference","notebook","service","benchmark"]', 'ILUVATAR-GPGPU', 'BI-V100', 1, 8, 68719476736, NULL, 8589934592, NULL, NULL, '"1"', '{"name": "1xBI-V100"}', 'on_shelf', true, 1000000, false, true, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (7, 'west', '', 'common-pool', 'cpu-4', '["train","inference","notebook","service","benchmark"]', 'CPU', NULL, 0, 4, 34359738368, NULL, 4294967296, NULL, NULL, '"0.5"', '{"name": "4 CPUs"}', 'on_shelf', true, 1000000, false, true, 5, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (8, 'west', '', 'common-pool', 'a100-1', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 1, 8, 68719476736, NULL, 8589934592, NULL, NULL, '"2"', '{"name": "1xA100"}', 'on_shelf', true, 4000000, false, true, 6, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (9, 'west', '', 'common-pool', 'a100-2', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 2, 16, 137438953472, NULL, 17179869184, NULL, NULL, '"4"', '{"name": "2xA100"}', 'on_shelf', true, 8000000, false, true, 6, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (10, 'west', '', 'common-pool', 'a100-80g-1', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 1, 8, 68719476736, 85899345920, 8589934592, NULL, NULL, '"3"', '{"name": "1xA100 80G"}', 'on_shelf', true, 6000000, false, true, 6, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (11, 'west', '', 'common-pool', 'ascend910-1', '["train","inference","notebook","service","benchmark"]', 'NPU', 'ASCEND910', 1, 24, 206158430208, NULL, 25769803776, NULL, NULL, '"1.5"', '{"name": "1xAscend 910"}', 'on_shelf', true, 3000000, false, true, 8, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (12, 'west', '', 'common-pool', 'bi-v100-1', '["train","inference","notebook","service","benchmark"]', 'ILUVATAR-GPGPU', 'BI-V100', 1, 8, 68719476736, NULL, 8589934592, NULL, NULL, '"1"', '{"name": "1xBI-V100"}', 'on_shelf', true, 2000000, false, true, 7, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.surveys VALUES ('west', '2026-11-30 12:00:00+00', '2026-11-30 12:00:00+00', 'waiting', NULL);
INSERT INTO public.surveys VALUES ('east', '2026-11-30 12:00:00+00', '2026-11-30 12:00:00+00', 'listed', NULL);
INSERT INTO public.waits VALUES ('9435f50c260045b052b8146e0f5e145d', '{"code":"restoring","message":"the database was restored, and jobs wait until every platform has been listed; see `pcm db recovery`"}');
INSERT INTO public.workers VALUES ('6d232bb2e80a4c578b6d732f2b4596ee', 'worker-1', '["pcm.control","pcm.platform.east","pcm.platform.west"]', '2026-11-30 12:01:20+00', '{"pcm.platform.east":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms.east.type":"octopus","platforms.east.auto_shelve":"true","platforms.east.price_factor":"1","platforms.east.sync_interval":"1h","platforms.east.cluster_id":"1001","platforms.east.poll_interval":"1s","platforms.east.request_timeout":"20s","platforms.east.lookup_grace":"10s","platforms.east.rate_limit":"not set","platforms.east.max_active":"not set","platforms.east.max_cards":"not set","platforms.east.url":"https://east.example.org","platforms.east.ca_file":"not set","platforms.east.username":"pcm@example.test","platforms.east.pool":"common-pool","platforms.east.workspace":"default-workspace","platforms.east.log_lag":"2s","platforms.east.output_lag":"1m","platforms.east.addr":"not set","secret_key":""},"pcm.platform.west":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms.west.type":"octopus","platforms.west.auto_shelve":"true","platforms.west.price_factor":"2","platforms.west.sync_interval":"1h","platforms.west.cluster_id":"not set","platforms.west.poll_interval":"1s","platforms.west.request_timeout":"20s","platforms.west.lookup_grace":"10s","platforms.west.rate_limit":"not set","platforms.west.max_active":"not set","platforms.west.url":"https://west.example.org","platforms.west.ca_file":"not set","platforms.west.username":"pcm@example.test","platforms.west.pool":"common-pool","platforms.west.workspace":"default-workspace","platforms.west.log_lag":"2s","platforms.west.output_lag":"1m","platforms.west.addr":"not set","secret_key":""},"pcm.control":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms":"east, west","retention.events":"not set","retention.deliveries":"7d","retention.logs":"not set","retention.snapshots":"30d","retention.outputs":"90d"}}', '{"pcm.control":[],"pcm.platform.east":[],"pcm.platform.west":[]}');
SELECT pg_catalog.setval('public.audit_id_seq', 14, true);
SELECT pg_catalog.setval('public.deliveries_id_seq', 1, false);
SELECT pg_catalog.setval('public.events_id_seq', 1796040000000000, true);
SELECT pg_catalog.setval('public.findings_id_seq', 1, true);
SELECT pg_catalog.setval('public.jobs_seq_seq', 2, true);
SELECT pg_catalog.setval('public.ledger_id_seq', 1, false);
SELECT pg_catalog.setval('public.pipelines_seq_seq', 1, false);
SELECT pg_catalog.setval('public.queue_changes_id_seq', 3, true);
SELECT pg_catalog.setval('public.queues_id_seq', 8, true);
SELECT pg_catalog.setval('public.specs_id_seq', 12, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_job_id_replica_number_uq UNIQUE (job_id, replica, number);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pk PRIMARY KEY (remote_name);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.catalogue_edits
    ADD CONSTRAINT catalogue_edits_pk PRIMARY KEY (token);
ALTER TABLE ONLY public.collections
    ADD CONSTRAINT collections_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.copies
    ADD CONSTRAINT copies_pk PRIMARY KEY (type, name, platform);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pk PRIMARY KEY (metric, platform, operation, part);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_event_id_webhook_uq UNIQUE (event_id, webhook);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_pk PRIMARY KEY (after_id, job_id);
ALTER TABLE ONLY public.duties
    ADD CONSTRAINT duties_pk PRIMARY KEY (platform, duty);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.gates
    ADD CONSTRAINT gates_pk PRIMARY KEY (platform, kind, size);
ALTER TABLE ONLY public.imported
    ADD CONSTRAINT imported_pk PRIMARY KEY (job_id);
ALTER TABLE ONLY public.imported
    ADD CONSTRAINT imported_platform_earlier_id_uq UNIQUE (platform, earlier_id);
ALTER TABLE ONLY public.inquiries
    ADD CONSTRAINT inquiries_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.job_entries
    ADD CONSTRAINT job_entries_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.job_terms
    ADD CONSTRAINT job_terms_pk PRIMARY KEY (term, seq);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_id_uq UNIQUE (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pk PRIMARY KEY (seq);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_user_key_uq UNIQUE ("user", key);
ALTER TABLE ONLY public.lanes
    ADD CONSTRAINT lanes_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.log_chunks
    ADD CONSTRAINT log_chunks_pk PRIMARY KEY (attempt, upto);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_pk PRIMARY KEY (attempt);
ALTER TABLE ONLY public.managers
    ADD CONSTRAINT managers_pk PRIMARY KEY ("user", org);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pk PRIMARY KEY ("user", org);
ALTER TABLE ONLY public.orgs
    ADD CONSTRAINT orgs_pk PRIMARY KEY (name);
ALTER TABLE ONLY public.pipelines
    ADD CONSTRAINT pipelines_id_uq UNIQUE (id);
ALTER TABLE ONLY public.pipelines
    ADD CONSTRAINT pipelines_pk PRIMARY KEY (seq);
ALTER TABLE ONLY public.pipelines
    ADD CONSTRAINT pipelines_user_key_uq UNIQUE ("user", key);
ALTER TABLE ONLY public.platforms
    ADD CONSTRAINT platforms_pk PRIMARY KEY (name);
ALTER TABLE ONLY public.poll_parts
    ADD CONSTRAINT poll_parts_pk PRIMARY KEY (platform, part);
ALTER TABLE ONLY public.queue_changes
    ADD CONSTRAINT queue_changes_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.queues
    ADD CONSTRAINT queues_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.queues
    ADD CONSTRAINT queues_platform_centre_queue_accelerator_card_uq UNIQUE (platform, centre, queue, accelerator, card);
ALTER TABLE ONLY public.quotas
    ADD CONSTRAINT quotas_pk PRIMARY KEY (scope, subject, narrowing, temporary);
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.reservations
    ADD CONSTRAINT reservations_pk PRIMARY KEY (job_id);
ALTER TABLE ONLY public.restarts
    ADD CONSTRAINT restarts_pk PRIMARY KEY (job_id);
ALTER TABLE ONLY public.scene_orgs
    ADD CONSTRAINT scene_orgs_pk PRIMARY KEY (scene, org);
ALTER TABLE ONLY public.scene_specs
    ADD CONSTRAINT scene_specs_pk PRIMARY KEY (scene, spec_id);
ALTER TABLE ONLY public.scenes
    ADD CONSTRAINT scenes_pk PRIMARY KEY (name);
ALTER TABLE ONLY public.scheduler
    ADD CONSTRAINT scheduler_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pk PRIMARY KEY ("user", name);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pk PRIMARY KEY ("user", name);
ALTER TABLE ONLY public.sent_secrets
    ADD CONSTRAINT sent_secrets_pk PRIMARY KEY (job_id, version);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pk PRIMARY KEY (digest);
ALTER TABLE ONLY public.shares
    ADD CONSTRAINT shares_pk PRIMARY KEY (day, org, "user");
ALTER TABLE ONLY public.snapshot_jobs
    ADD CONSTRAINT snapshot_jobs_pk PRIMARY KEY (snapshot_id, job_id);
ALTER TABLE ONLY public.snapshot_pins
    ADD CONSTRAINT snapshot_pins_pk PRIMARY KEY (snapshot_id, holder);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_pk PRIMARY KEY (source_id, job_id);
ALTER TABLE ONLY public.specs
    ADD CONSTRAINT specs_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.specs
    ADD CONSTRAINT specs_platform_centre_queue_source_id_uq UNIQUE (platform, centre, queue, source_id);
ALTER TABLE ONLY public.spending
    ADD CONSTRAINT spending_pk PRIMARY KEY (month, "user", org, kind, platform, accelerator);
ALTER TABLE ONLY public.stagings
    ADD CONSTRAINT stagings_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.strays
    ADD CONSTRAINT strays_pk PRIMARY KEY (platform, remote_id);
ALTER TABLE ONLY public.surveys
    ADD CONSTRAINT surveys_pk PRIMARY KEY (platform);
ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT sweeps_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT sweeps_user_key_uq UNIQUE ("user", key);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_digest_uq UNIQUE (digest);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_folded_name_uq UNIQUE (folded_name);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_oidc_subject_uq UNIQUE (oidc_subject);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pk PRIMARY KEY (name);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_pk PRIMARY KEY (shape);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pk PRIMARY KEY (name);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pk PRIMARY KEY (id);
CREATE INDEX attempts_due ON public.attempts USING btree (platform, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX attempts_live ON public.attempts USING btree (platform, poll_part) WHERE (ended_at IS NULL);
CREATE INDEX attempts_live_by_org ON public.attempts USING btree (org) WHERE ((ended_at IS NULL) AND (org IS NOT NULL));
CREATE INDEX attempts_live_by_sweep ON public.attempts USING btree (sweep_id) WHERE ((ended_at IS NULL) AND (sweep_id IS NOT NULL));
CREATE INDEX attempts_live_by_user ON public.attempts USING btree ("user") WHERE (ended_at IS NULL);
CREATE INDEX attempts_moves ON public.attempts USING btree (move_at) WHERE (move_at IS NOT NULL);
CREATE UNIQUE INDEX attempts_one_live ON public.attempts USING btree (job_id, replica) WHERE (ended_at IS NULL);
CREATE INDEX audit_by_subject ON public.audit USING btree (topic, subject, id);
CREATE INDEX collections_by_attempt ON public.collections USING btree (attempt);
CREATE INDEX collections_by_job ON public.collections USING btree (job_id);
CREATE INDEX collections_due ON public.collections USING btree (platform, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX collections_ready ON public.collections USING btree (ready_at) WHERE (ready_at IS NOT NULL);
CREATE INDEX deliveries_by_state ON public.deliveries USING btree (state, ended_at);
CREATE INDEX deliveries_due ON public.deliveries USING btree (webhook, due_at, id) WHERE (due_at IS NOT NULL);
CREATE INDEX deliveries_pending ON public.deliveries USING btree (webhook, job_id) WHERE (ended_at IS NULL);
CREATE INDEX events_by_job ON public.events USING btree (job_id, id);
CREATE INDEX findings_by_job ON public.findings USING btree (job_id);
CREATE INDEX imported_due ON public.imported USING btree (platform, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX job_entries_by_org_and_time ON public.job_entries USING btree (org, created_at, seq) WHERE (org IS NOT NULL);
CREATE INDEX job_entries_by_org_and_user ON public.job_entries USING btree (org, "user", seq) WHERE (org IS NOT NULL);
CREATE INDEX job_entries_by_time ON public.job_entries USING btree (created_at, seq);
CREATE INDEX job_entries_by_user_and_id ON public.job_entries USING btree ("user", id);
CREATE INDEX job_entries_by_user_and_time ON public.job_entries USING btree ("user", created_at, seq);
CREATE INDEX job_terms_by_org ON public.job_terms USING btree (org, term, seq) WHERE (org IS NOT NULL);
CREATE INDEX job_terms_by_user ON public.job_terms USING btree ("user", term, seq);
CREATE INDEX jobs_alarms ON public.jobs USING btree (alarm_at) WHERE (alarm_at IS NOT NULL);
CREATE INDEX jobs_by_org_and_state ON public.jobs USING btree (org, state, seq) WHERE (org IS NOT NULL);
CREATE INDEX jobs_by_pipeline ON public.jobs USING btree (pipeline_id, seq) WHERE (pipeline_id IS NOT NULL);
CREATE INDEX jobs_by_runtime ON public.jobs USING btree (lane, max_runtime, seq) WHERE (unplaced > 0);
CREATE INDEX jobs_by_state ON public.jobs USING btree (state, seq);
CREATE INDEX jobs_by_sweep ON public.jobs USING btree (sweep_id, seq) WHERE (sweep_id IS NOT NULL);
CREATE INDEX jobs_by_user_and_state ON public.jobs USING btree ("user", state, seq);
CREATE INDEX jobs_failures ON public.jobs USING btree (state, ended_at) WHERE (state = 'failed'::text);
CREATE INDEX jobs_in_lanes ON public.jobs USING btree (lane, seq) WHERE (unplaced > 0);
CREATE INDEX lanes_by_pass ON public.lanes USING btree (examined_in);
CREATE INDEX lanes_due ON public.lanes USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX lanes_empty ON public.lanes USING btree (examined_in) WHERE (jobs = 0);
CREATE INDEX ledger_by_job ON public.ledger USING btree (job_id);
CREATE INDEX ledger_by_month ON public.ledger USING btree (month);
CREATE UNIQUE INDEX ledger_once ON public.ledger USING btree (attempt, month) WHERE (type = 'charge'::text);
CREATE INDEX logs_due ON public.logs USING btree (platform, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX pipelines_by_org ON public.pipelines USING btree (org, seq) WHERE (org IS NOT NULL);
CREATE INDEX pipelines_by_user ON public.pipelines USING btree ("user", seq);
CREATE INDEX poll_parts_due ON public.poll_parts USING btree (platform, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX queue_changes_in_order ON public.queue_changes USING btree (urgency, id);
CREATE INDEX receipts_by_age ON public.receipts USING btree (at);
CREATE INDEX reservations_by_org ON public.reservations USING btree (org) WHERE (org IS NOT NULL);
CREATE INDEX reservations_by_platform ON public.reservations USING btree (platform) WHERE (platform IS NOT NULL);
CREATE INDEX reservations_by_user ON public.reservations USING btree ("user");
CREATE INDEX restarts_by_origin ON public.restarts USING btree (origin_id);
CREATE INDEX schedules_due ON public.schedules USING btree (next_at) WHERE (next_at IS NOT NULL);
CREATE INDEX schedules_planned ON public.schedules USING btree (planned_at) WHERE (next_at IS NOT NULL);
CREATE INDEX sent_secrets_by_version ON public.sent_secrets USING btree (version);
CREATE INDEX sessions_by_token ON public.sessions USING btree (token_id);
CREATE INDEX snapshot_pins_by_holder ON public.snapshot_pins USING btree (holder);
CREATE INDEX snapshots_by_use ON public.snapshots USING btree (state, used_at);
CREATE UNIQUE INDEX snapshots_stored ON public.snapshots USING btree ("user", digest) WHERE (state = 'stored'::text);
CREATE INDEX stagings_by_job ON public.stagings USING btree (job_id);
CREATE INDEX stagings_due ON public.stagings USING btree (platform, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX tokens_by_user ON public.tokens USING btree ("user");
CREATE TRIGGER attempts_index_delete AFTER DELETE ON public.attempts REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.attempts_index_delete();
CREATE TRIGGER attempts_index_insert AFTER INSERT ON public.attempts REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.attempts_index_insert();
CREATE TRIGGER imported_index_insert AFTER INSERT ON public.imported REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.imported_index_insert();
CREATE TRIGGER jobs_index_insert AFTER INSERT ON public.jobs REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.jobs_index_insert();
CREATE TRIGGER ledger_append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.ledger FOR EACH STATEMENT EXECUTE FUNCTION public.ledger_refuse();
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.collections
    ADD CONSTRAINT collections_attempt_fk FOREIGN KEY (attempt) REFERENCES public.attempts(remote_name);
ALTER TABLE ONLY public.collections
    ADD CONSTRAINT collections_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_webhook_fk FOREIGN KEY (webhook) REFERENCES public.webhooks(name);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.gates
    ADD CONSTRAINT gates_platform_fk FOREIGN KEY (platform) REFERENCES public.platforms(name);
ALTER TABLE ONLY public.imported
    ADD CONSTRAINT imported_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.imported
    ADD CONSTRAINT imported_platform_fk FOREIGN KEY (platform) REFERENCES public.platforms(name);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_sweep_id_fk FOREIGN KEY (sweep_id) REFERENCES public.sweeps(id);
ALTER TABLE ONLY public.log_chunks
    ADD CONSTRAINT log_chunks_attempt_fk FOREIGN KEY (attempt) REFERENCES public.logs(attempt);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_attempt_fk FOREIGN KEY (attempt) REFERENCES public.attempts(remote_name);
ALTER TABLE ONLY public.managers
    ADD CONSTRAINT managers_org_fk FOREIGN KEY (org) REFERENCES public.orgs(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_org_fk FOREIGN KEY (org) REFERENCES public.orgs(name);
ALTER TABLE ONLY public.queues
    ADD CONSTRAINT queues_platform_fk FOREIGN KEY (platform) REFERENCES public.platforms(name);
ALTER TABLE ONLY public.restarts
    ADD CONSTRAINT restarts_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.restarts
    ADD CONSTRAINT restarts_origin_id_fk FOREIGN KEY (origin_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.scene_orgs
    ADD CONSTRAINT scene_orgs_org_fk FOREIGN KEY (org) REFERENCES public.orgs(name);
ALTER TABLE ONLY public.scene_orgs
    ADD CONSTRAINT scene_orgs_scene_fk FOREIGN KEY (scene) REFERENCES public.scenes(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.scene_specs
    ADD CONSTRAINT scene_specs_scene_fk FOREIGN KEY (scene) REFERENCES public.scenes(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.scene_specs
    ADD CONSTRAINT scene_specs_spec_id_fk FOREIGN KEY (spec_id) REFERENCES public.specs(id);
ALTER TABLE ONLY public.sent_secrets
    ADD CONSTRAINT sent_secrets_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_token_id_fk FOREIGN KEY (token_id) REFERENCES public.tokens(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.snapshot_jobs
    ADD CONSTRAINT snapshot_jobs_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.snapshot_jobs
    ADD CONSTRAINT snapshot_jobs_snapshot_id_fk FOREIGN KEY (snapshot_id) REFERENCES public.snapshots(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.snapshot_pins
    ADD CONSTRAINT snapshot_pins_snapshot_id_fk FOREIGN KEY (snapshot_id) REFERENCES public.snapshots(id);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_source_id_fk FOREIGN KEY (source_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.specs
    ADD CONSTRAINT specs_platform_fk FOREIGN KEY (platform) REFERENCES public.platforms(name);
ALTER TABLE ONLY public.specs
    ADD CONSTRAINT specs_queue_id_fk FOREIGN KEY (queue_id) REFERENCES public.queues(id);
ALTER TABLE ONLY public.stagings
    ADD CONSTRAINT stagings_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.strays
    ADD CONSTRAINT strays_job_id_fk FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_user_fk FOREIGN KEY ("user") REFERENCES public.users(name);
