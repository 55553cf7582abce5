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
INSERT INTO public.attempts VALUES ('pcm12y82xd6wscak0fkd00000', 'xd6wscak0fkd', 0, 0, 'east', 'inference', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}', '2026-11-30 17:00:00+00', 'failed', '{"code":"job_failed","message":"failed on east"}', 'kcea15be74bcbe99e8ce29048cfae63c', 'failed', NULL, NULL, '2026-11-30 17:00:00+00', '2026-11-30 17:10:01+00', '2026-11-30 17:10:02+00', 601000000, false, '2026-11-30 18:00:00+00', '{}', NULL, NULL, 'bob', 'speech', NULL, 'CPU', 0, 500000, 3600000000, '{"workspace": "default-workspace"}', '2026-11-30 17:00:00+00', NULL, false, false, false, false, 0, 0, NULL, NULL, NULL, 0, 'x', NULL, NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82rd285a6rjnb900000', 'rd285a6rjnb9', 0, 0, 'east', 'train', 2, '{"source_id":"a100-2","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":2,"cpu":16.0,"memory_bytes":137438953472,"card_memory_bytes":null,"shared_memory_bytes":17179869184,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"4","detail":{"name":"2xA100"},"id":3,"platform":"east","status":"on_shelf","available":true,"unit_price":"3.750000","priced_by_operator":true,"synced":true}', '2026-11-30 12:00:00+00', 'succeeded', NULL, 'k60f7b5e03b75f510fd9a8f58b1f8e31', 'succeeded', NULL, NULL, '2026-11-30 12:00:00+00', '2026-11-30 17:00:00+00', '2026-11-30 17:00:00+00', 18000000000, false, NULL, '{}', NULL, NULL, 'alice', 'vision', NULL, 'GPU', 4, 3750000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 12:00:00+00', NULL, false, false, false, false, 0, 0, NULL, NULL, NULL, 0, 'r', 'A100', NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82xd6wscak0fkd00001', 'xd6wscak0fkd', 0, 1, 'east', 'inference', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}', '2026-11-30 17:10:02+00', 'failed', '{"code":"job_failed","message":"failed on east"}', 'k860654e89be1c40616b6d380f3c7358', 'failed', NULL, NULL, '2026-11-30 17:10:03+00', '2026-11-30 17:20:04+00', '2026-11-30 17:20:05+00', 601000000, false, '2026-11-30 18:10:03+00', '{}', NULL, NULL, 'bob', 'speech', NULL, 'CPU', 0, 500000, 3600000000, '{"workspace": "default-workspace"}', '2026-11-30 17:10:02+00', NULL, false, false, false, false, 0, 0, NULL, NULL, NULL, 0, 'x', NULL, NULL, NULL, 1, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82pzotk0v9wfk200000', 'pzotk0v9wfk2', 0, 0, 'west', 'benchmark', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":7,"platform":"west","status":"on_shelf","available":true,"unit_price":"1.000000","priced_by_operator":false,"synced":true}', '2026-11-30 17:20:06+00', 'stopped', NULL, 'kf958bcaba675a2ec827938df0c3d4fc', 'stopped', NULL, NULL, '2026-11-30 17:20:06+00', '2026-11-30 17:35:06+00', '2026-11-30 17:35:06+00', 900000000, false, NULL, '{}', NULL, NULL, 'carol', 'vision', NULL, 'CPU', 0, 1000000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 17:20:06+00', NULL, false, true, true, false, 0, 1, NULL, NULL, NULL, 0, 'p', NULL, NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82cbkp8i0jo87y00000', 'cbkp8i0jo87y', 0, 0, 'west', 'benchmark', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":7,"platform":"west","status":"on_shelf","available":true,"unit_price":"1.000000","priced_by_operator":false,"synced":true}', '2026-11-30 17:35:06+00', 'running', NULL, 'k33943d29e26ef7adef5f9cd98e0c46a', 'running', NULL, NULL, '2026-11-30 17:35:06+00', NULL, '2026-11-30 17:35:06+00', NULL, false, NULL, '{}', NULL, NULL, 'carol', 'vision', NULL, 'CPU', 0, 1000000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 17:35:06+00', NULL, false, false, false, true, 0, 0, NULL, NULL, NULL, 0, 'c', NULL, NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82e6u0ulqbvn4200000', 'e6u0ulqbvn42', 0, 0, 'east', 'train', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}', '2026-11-30 17:35:06+00', 'succeeded', NULL, 'k8e25ab03d8495f400b704c73e415b49', 'succeeded', NULL, NULL, '2026-11-30 17:35:07+00', '2026-11-30 17:36:07+00', '2026-11-30 17:36:07+00', 60000000, false, NULL, '{}', NULL, NULL, 'alice', 'vision', NULL, 'CPU', 0, 500000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 17:35:07+00', NULL, false, false, false, false, 0, 0, NULL, NULL, NULL, 0, 'e', NULL, NULL, NULL, 0, 'done', true);
INSERT INTO public.attempts VALUES ('pcm12y82zi90te5qkhoj00000', 'zi90te5qkhoj', 0, 0, 'east', 'train', 1, '{"source_id":"ascend910-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"NPU","card":"ASCEND910","cards":1,"cpu":24.0,"memory_bytes":206158430208,"card_memory_bytes":null,"shared_memory_bytes":25769803776,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"1.5","detail":{"name":"1xAscend 910"},"id":5,"platform":"east","status":"on_shelf","available":true,"unit_price":"1.500000","priced_by_operator":false,"synced":true}', '2026-11-30 17:36:08+00', 'running', NULL, 'kdca192bd8ababf1acc296ad61c56936', 'running', NULL, NULL, '2026-11-30 17:36:08+00', NULL, '2026-11-30 17:36:08+00', NULL, false, '2026-11-30 23:36:08+00', '{}', NULL, NULL, 'bob', 'speech', NULL, 'NPU', 1, 1500000, 21600000000, '{"workspace": "default-workspace"}', '2026-11-30 17:36:08+00', NULL, false, false, false, true, 0, 0, NULL, NULL, NULL, 0, 'z', 'ASCEND910', NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82u304fo3l4tvh00000', 'u304fo3l4tvh', 0, 0, 'east', 'service', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}', '2026-11-30 17:36:08+00', 'running', NULL, 'k791e610e71b96c1803d54954d1a0007', 'Available', NULL, 'https://svc.example.test/seldon/u5b0e7c1d9a34f6e8b2c4d6f8a0b1c3e/k791e610e71b96c1803d54954d1a0007/', '2026-11-30 17:36:08+00', NULL, '2026-11-30 17:36:09+00', NULL, false, NULL, '{}', NULL, NULL, 'dave', NULL, NULL, 'CPU', 0, 500000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 17:36:08+00', NULL, false, false, false, true, 0, 0, NULL, NULL, NULL, 0, 'u', NULL, NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82up4qpny91bbk00000', 'up4qpny91bbk', 0, 0, 'east', 'train', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}', '2026-11-30 17:36:09+00', 'pending', NULL, 'ka9807bf3f2e2e952b6724a73fe6c69e', 'pending', NULL, NULL, NULL, NULL, '2026-11-30 17:36:10+00', NULL, false, NULL, '{}', NULL, NULL, 'alice', 'vision', NULL, 'CPU', 0, 500000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 17:36:09+00', NULL, false, false, false, true, 0, 0, NULL, NULL, NULL, 0, 'u', NULL, NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82ey4w1me3eptr00000', 'ey4w1me3eptr', 0, 0, 'east', 'train', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}', '2026-11-30 17:36:09+00', 'succeeded', NULL, 'k6f8fd2b71ed4ebbecf99989c1e23cb9', 'succeeded', NULL, NULL, '2026-11-30 17:36:09+00', '2026-11-30 17:41:10+00', '2026-11-30 17:41:10+00', 301000000, false, NULL, '{}', NULL, NULL, 'carol', 'vision', 'sweep-4mx4j69nljkr', 'CPU', 0, 500000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 17:36:09+00', NULL, false, false, false, false, 0, 0, NULL, NULL, NULL, 0, 'e', NULL, NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82slvgxk8r96s600000', 'slvgxk8r96s6', 0, 0, 'east', 'train', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}', '2026-11-30 17:41:10+00', 'running', NULL, 'kc5d47832bf691942db8582c400ab290', 'running', NULL, NULL, '2026-11-30 17:41:10+00', NULL, '2026-11-30 17:41:11+00', NULL, false, NULL, '{}', NULL, NULL, 'carol', 'vision', 'sweep-4mx4j69nljkr', 'CPU', 0, 500000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 17:41:10+00', NULL, false, false, false, true, 0, 0, NULL, NULL, NULL, 0, 's', NULL, NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82m4jw0amzxg2p00000', 'm4jw0amzxg2p', 0, 0, 'east', 'train', 1, '{"source_id":"a100-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"2","detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":"2.000000","priced_by_operator":false,"synced":true}', '2026-11-30 17:41:21+00', 'running', NULL, 'k362550bac48c90db5f5431743439654', 'running', NULL, NULL, '2026-11-30 17:41:21+00', NULL, '2026-11-30 17:41:22+00', NULL, false, NULL, '{}', NULL, NULL, 'dave', NULL, NULL, 'GPU', 1, 2000000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 17:41:21+00', NULL, false, true, false, true, 0, 0, NULL, '2026-11-30 17:41:24+00', NULL, 0, 'm', 'A100', NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82v3yivf40t7vx00000', 'v3yivf40t7vx', 0, 0, 'east', 'train', 1, '{"source_id":"a100-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"2","detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":"2.000000","priced_by_operator":false,"synced":true}', '2026-11-30 17:41:24+00', 'submitting', '{"code":"outcome_unknown","message":"east may or may not have created the job (POST /openaiserver/v1/trainmanage/trainjob: the connection was dropped); looking it up"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, '{}', NULL, NULL, 'alice', 'vision', NULL, 'GPU', 1, 2000000, NULL, '{"workspace": "default-workspace"}', '2026-11-30 17:41:24+00', '2026-11-30 17:41:44.5+00', false, false, false, false, 0, 2, NULL, '2026-11-30 17:41:24.5+00', NULL, 1, 'v', 'A100', NULL, NULL, 0, NULL, false);
INSERT INTO public.attempts VALUES ('pcm12y82oabdlm0bgjnl00000', 'oabdlm0bgjnl', 0, 0, 'east', 'train', 1, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}', '2026-11-30 17:41:24+00', 'submitting', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, '{}', NULL, NULL, 'dave', NULL, NULL, 'CPU', 0, 500000, NULL, '{}', NULL, NULL, false, false, false, false, 0, 0, NULL, '2026-11-30 17:41:24+00', NULL, 0, 'o', NULL, NULL, NULL, 0, NULL, false);
INSERT INTO public.audit VALUES (1, '2026-11-30 12:00:00+00', 'operator', 'org', 'vision', 'add', NULL, '{"name": "vision", "members": ["alice", "carol"]}', NULL, NULL);
INSERT INTO public.audit VALUES (2, '2026-11-30 12:00:00+00', 'operator', 'org', 'speech', 'add', NULL, '{"name": "speech", "members": ["bob"]}', NULL, NULL);
INSERT INTO public.audit VALUES (3, '2026-11-30 12:00:00+00', 'configuration', 'installation', 'secret_key', 'set', NULL, '{"id": "2cec1402d6d2"}', NULL, NULL);
INSERT INTO public.audit VALUES (4, '2026-11-30 12:00:00+00', 'operator', 'secret', 'alice API_KEY', 'set', NULL, NULL, NULL, NULL);
INSERT INTO public.audit VALUES (5, '2026-11-30 12:00:00+00', 'operator', 'schedule', 'alice nightly', 'add', NULL, '{"cron": "0 2 * * *", "timezone": "UTC", "overlap": "replace"}', NULL, NULL);
INSERT INTO public.audit VALUES (6, '2026-11-30 12:00:00+00', 'operator', 'schedule', 'alice nightly', 'pause', NULL, NULL, NULL, NULL);
INSERT INTO public.audit VALUES (7, '2026-11-30 12:00:00+00', 'configuration', 'installation', 'timezone', 'set', '{"timezone": "UTC"}', '{"timezone": "Asia/Shanghai"}', NULL, NULL);
INSERT INTO public.audit VALUES (8, '2026-11-30 12:00:00+00', 'sync', 'spec', '1', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "0.50", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}', NULL, NULL);
INSERT INTO public.audit VALUES (9, '2026-11-30 12:00:00+00', 'sync', 'spec', '2', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (10, '2026-11-30 12:00:00+00', 'sync', 'spec', '3', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (11, '2026-11-30 12:00:00+00', 'sync', 'spec', '4', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (12, '2026-11-30 12:00:00+00', 'sync', 'spec', '5', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.50", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}', NULL, NULL);
INSERT INTO public.audit VALUES (13, '2026-11-30 12:00:00+00', 'sync', 'spec', '6', 'add', NULL, '{"platform": "east", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (14, '2026-11-30 12:00:00+00', 'sync', 'spec', '7', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "cpu-4", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "CPU", "card": null, "cards": 0, "cpu": 4, "memory_bytes": 34359738368, "card_memory_bytes": null, "shared_memory_bytes": 4294967296, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "1.00", "status": "on_shelf", "available": true, "detail": {"name": "4 CPUs"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "0.50"}', NULL, NULL);
INSERT INTO public.audit VALUES (15, '2026-11-30 12:00:00+00', 'sync', 'spec', '8', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "4.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (16, '2026-11-30 12:00:00+00', 'sync', 'spec', '9', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-2", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 2, "cpu": 16, "memory_bytes": 137438953472, "card_memory_bytes": null, "shared_memory_bytes": 17179869184, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "8.00", "status": "on_shelf", "available": true, "detail": {"name": "2xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "4.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (17, '2026-11-30 12:00:00+00', 'sync', 'spec', '10', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "a100-80g-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": 85899345920, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "6.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100 80G"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "3.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (18, '2026-11-30 12:00:00+00', 'sync', 'spec', '11', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "ascend910-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "NPU", "card": "ASCEND910", "cards": 1, "cpu": 24, "memory_bytes": 206158430208, "card_memory_bytes": null, "shared_memory_bytes": 25769803776, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "3.00", "status": "on_shelf", "available": true, "detail": {"name": "1xAscend 910"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.50"}', NULL, NULL);
INSERT INTO public.audit VALUES (19, '2026-11-30 12:00:00+00', 'sync', 'spec', '12', 'add', NULL, '{"platform": "west", "centre": null, "queue": "common-pool", "source_id": "bi-v100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "ILUVATAR-GPGPU", "card": "BI-V100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xBI-V100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "1.00"}', NULL, NULL);
INSERT INTO public.audit VALUES (20, '2026-11-30 12:00:00+00', 'operator', 'spec', '3', 'price', '{"unit_price": "4.00", "priced_by_operator": false}', '{"unit_price": "3.75", "priced_by_operator": true}', 'a discount', NULL);
INSERT INTO public.audit VALUES (21, '2026-11-30 12:00:00+00', 'operator', 'spec', '6', 'unshelve', '{"status": "on_shelf"}', '{"status": "off_shelf"}', 'faulty cards', NULL);
INSERT INTO public.audit VALUES (22, '2026-11-30 12:00:00+00', 'operator', 'spec', '13', 'add', NULL, '{"platform": "west", "centre": null, "queue": null, "source_id": "h100-8", "kinds": ["train"], "accelerator": "GPU", "card": "H100", "cards": 8, "cpu": null, "memory_bytes": null, "card_memory_bytes": null, "shared_memory_bytes": null, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": null, "status": "unverified", "available": true, "detail": {"rack": "7"}, "priced_by_operator": false, "synced": false, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": null}', NULL, NULL);
INSERT INTO public.audit VALUES (23, '2026-11-30 12:00:00+00', 'operator', 'scene', 'npu', 'add', NULL, '{"name": "npu", "kind": "train", "specs": [5], "public": false, "orgs": ["speech"]}', NULL, NULL);
INSERT INTO public.audit VALUES (24, '2026-11-30 12:00:00+00', 'operator', 'data', 'dataset corpus', 'add', '{}', '{"east": "ds-19c2:V3", "west": "ds-19c2:V3"}', NULL, NULL);
INSERT INTO public.audit VALUES (25, '2026-11-30 12:00:00+00', 'operator', 'quota', 'each user', 'set', NULL, '{"scope": "user", "subject": null, "kinds": [], "platforms": [], "accelerators": [], "jobs": 20, "cards": null, "budget": null, "stop_running": null, "expires_at": null}', NULL, NULL);
INSERT INTO public.audit VALUES (26, '2026-11-30 12:00:00+00', 'operator', 'quota', 'user bob', 'set', NULL, '{"scope": "user", "subject": "bob", "kinds": [], "platforms": [], "accelerators": [], "jobs": 1, "cards": null, "budget": null, "stop_running": null, "expires_at": null}', NULL, NULL);
INSERT INTO public.audit VALUES (27, '2026-11-30 12:00:00+00', 'operator', 'quota', 'org vision', 'set', NULL, '{"scope": "org", "subject": "vision", "kinds": ["train"], "platforms": ["east"], "accelerators": ["GPU"], "jobs": null, "cards": 16, "budget": null, "stop_running": null, "expires_at": null}', NULL, NULL);
INSERT INTO public.audit VALUES (28, '2026-11-30 12:00:00+00', 'operator', 'quota', 'org speech', 'set', NULL, '{"scope": "org", "subject": "speech", "kinds": [], "platforms": [], "accelerators": [], "jobs": null, "cards": null, "budget": "500.25", "stop_running": true, "expires_at": null}', NULL, NULL);
INSERT INTO public.audit VALUES (29, '2026-11-30 12:00:00+00', 'operator', 'quota', 'user alice', 'set', NULL, '{"scope": "user", "subject": "alice", "kinds": [], "platforms": [], "accelerators": [], "jobs": null, "cards": 32, "budget": null, "stop_running": null, "expires_at": "2026-12-07T12:00:00.000Z"}', NULL, NULL);
INSERT INTO public.audit VALUES (30, '2026-11-30 12:00:00+00', 'operator', 'org', 'vision', 'managers', '{"name": "vision", "members": ["alice", "carol"]}', '{"name": "vision", "members": ["alice", "carol"], "managers": ["carol"]}', NULL, NULL);
INSERT INTO public.audit VALUES (31, '2026-11-30 12:00:00+00', 'operator', 'user', 'carol', 'add', NULL, '{"name": "carol", "role": "user", "disabled": false, "oidc_subject": null}', NULL, NULL);
INSERT INTO public.audit VALUES (32, '2026-11-30 12:00:00+00', 'operator', 'user', 'vera', 'add', NULL, '{"name": "vera", "role": "viewer", "disabled": false, "oidc_subject": null}', NULL, NULL);
INSERT INTO public.audit VALUES (33, '2026-11-30 12:00:00+00', 'operator', 'user', 'vera', 'edit', '{"name": "vera", "role": "viewer", "disabled": false, "oidc_subject": null}', '{"name": "vera", "role": "viewer", "disabled": true, "oidc_subject": "https://id.example.org#7c1e52"}', NULL, NULL);
INSERT INTO public.audit VALUES (34, '2026-11-30 12:00:00+00', 'operator', 'token', 'tok-5e9e42c9747afa6e', 'create', NULL, '{"user": "carol", "description": "a laptop", "from_sign_in": false, "expires_at": "2027-02-28T12:00:00.000Z"}', NULL, NULL);
INSERT INTO public.audit VALUES (35, '2026-11-30 12:00:00+00', 'operator', 'token', 'tok-5e9e42c9747afa6e', 'revoke', '{"user": "carol", "description": "a laptop", "from_sign_in": false, "expires_at": "2027-02-28T12:00:00.000Z"}', NULL, NULL, NULL);
INSERT INTO public.audit VALUES (36, '2026-11-30 12:00:00+00', 'operator', 'token', 'tok-34fad0d76f519a4d', 'create', NULL, '{"user": "carol", "description": null, "from_sign_in": false, "expires_at": "2027-02-28T12:00:00.000Z"}', NULL, NULL);
INSERT INTO public.audit VALUES (37, '2026-11-30 12:00:00+00', 'operator', 'user', 'portal', 'add', NULL, '{"name": "portal", "role": "service", "disabled": false, "oidc_subject": null}', NULL, NULL);
INSERT INTO public.audit VALUES (38, '2026-11-30 12:00:00+00', 'operator', 'token', 'tok-e1ebf9a0b232b906', 'create', NULL, '{"user": "portal", "description": null, "from_sign_in": false, "expires_at": "2036-11-27T12:00:00.000Z"}', NULL, NULL);
INSERT INTO public.audit VALUES (39, '2026-11-30 12:00:00+00', 'portal', 'job', 'ac6ezo70t0ua', 'submit', NULL, NULL, NULL, 'erin');
INSERT INTO public.audit VALUES (40, '2026-11-30 12:00:00+00', 'operator', 'import', 'earlier.jsonl', 'import', NULL, '{"added": 2, "updated": 0}', NULL, NULL);
INSERT INTO public.audit VALUES (41, '2026-11-30 12:00:00+00', 'backfill', 'spec', '14', 'add', NULL, '{"platform": "east", "centre": null, "queue": null, "source_id": "past-e4d35f06f624", "kinds": [], "accelerator": "GPU", "card": "V100", "cards": 4, "cpu": null, "memory_bytes": null, "card_memory_bytes": null, "shared_memory_bytes": null, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": null, "status": "off_shelf", "available": false, "detail": {}, "priced_by_operator": false, "synced": false, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": null}', 'the job c7xppa9srpxg ran on it', NULL);
INSERT INTO public.audit VALUES (42, '2026-11-30 17:36:08+00', 'ops', 'job', 'bcp0j8u6v8z3', 'prioritize', NULL, NULL, 'a deadline', NULL);
INSERT INTO public.audit VALUES (43, '2026-11-30 17:41:21+00', 'operator', 'platform', 'west', 'cordon', NULL, '{"actor": "operator", "reason": "new drivers", "until": "2026-11-30T17:43:21.000Z", "drain": false}', 'new drivers', NULL);
INSERT INTO public.catalogue_edits VALUES ('7f631088d0f929da69768c432b946e1b');
INSERT INTO public.collections VALUES ('pcm12y82e6u0ulqbvn4200000-output', 'pcm12y82e6u0ulqbvn4200000', 'output', 'e6u0ulqbvn42', 'east', 'ready', NULL, 2, 21, '{"loss": 0.25}', 'jobs/e6u0ulqbvn42/pcm12y82e6u0ulqbvn4200000-output/f901004971e98290/manifest.json', '2026-11-30 17:36:07+00', '2026-11-30 17:36:08+00', 0, NULL, NULL);
INSERT INTO public.copies VALUES ('dataset', 'corpus', 'east', 'ds-19c2:V3');
INSERT INTO public.copies VALUES ('dataset', 'corpus', 'west', 'ds-19c2:V3');
INSERT INTO public.counters VALUES ('calls', 'east', 'active', 'ok', 9);
INSERT INTO public.counters VALUES ('calls', 'east', 'balance', 'ok', 3);
INSERT INTO public.counters VALUES ('calls', 'west', 'create', 'ok', 2);
INSERT INTO public.counters VALUES ('calls', 'west', 'status', 'ok', 1);
INSERT INTO public.counters VALUES ('calls', 'east', 'create', 'ok', 10);
INSERT INTO public.counters VALUES ('calls', 'west', 'stop', 'ok', 1);
INSERT INTO public.counters VALUES ('call_time', 'west', 'specs', '0.025', 2);
INSERT INTO public.counters VALUES ('queue_wait', 'west', '', '1.0', 2);
INSERT INTO public.counters VALUES ('queue_wait', 'west', '', 'sum', 0);
INSERT INTO public.counters VALUES ('calls', 'east', 'specs', 'ok', 3);
INSERT INTO public.counters VALUES ('call_time', 'east', 'active', '0.1', 2);
INSERT INTO public.counters VALUES ('calls', 'west', 'active', 'ok', 9);
INSERT INTO public.counters VALUES ('ended', 'east', '', 'succeeded', 3);
INSERT INTO public.counters VALUES ('calls', 'west', 'balance', 'ok', 3);
INSERT INTO public.counters VALUES ('call_time', 'west', 'active', '0.1', 1);
INSERT INTO public.counters VALUES ('calls', 'west', 'specs', 'ok', 3);
INSERT INTO public.counters VALUES ('queue_wait', 'east', '', '1.0', 7);
INSERT INTO public.counters VALUES ('queue_wait', 'east', '', 'sum', 302);
INSERT INTO public.counters VALUES ('call_time', 'east', 'statuses', '0.1', 4);
INSERT INTO public.counters VALUES ('ended', 'east', '', 'failed', 1);
INSERT INTO public.counters VALUES ('queue_wait', 'east', '', '900.0', 1);
INSERT INTO public.counters VALUES ('call_time', 'east', 'assets', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'east', 'assets', 'sum', 0.01654221499995856);
INSERT INTO public.counters VALUES ('call_time', 'east', 'log_tail', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'east', 'log_tail', 'sum', 0.0032545660000096177);
INSERT INTO public.counters VALUES ('calls', 'east', 'log_tail', 'ok', 1);
INSERT INTO public.counters VALUES ('ended', 'west', '', 'stopped', 1);
INSERT INTO public.counters VALUES ('call_time', 'east', 'statuses', '0.025', 29);
INSERT INTO public.counters VALUES ('call_time', 'east', 'statuses', 'sum', 0.390384074999929);
INSERT INTO public.counters VALUES ('call_time', 'west', 'statuses', '0.025', 22);
INSERT INTO public.counters VALUES ('call_time', 'west', 'create', '0.025', 2);
INSERT INTO public.counters VALUES ('call_time', 'west', 'create', 'sum', 0.014183676000016021);
INSERT INTO public.counters VALUES ('call_time', 'west', 'status', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'west', 'status', 'sum', 0.004014420000089558);
INSERT INTO public.counters VALUES ('call_time', 'west', 'statuses', 'sum', 0.1223770969997986);
INSERT INTO public.counters VALUES ('calls', 'east', 'assets', 'ok', 1);
INSERT INTO public.counters VALUES ('call_time', 'west', 'stop', '0.025', 1);
INSERT INTO public.counters VALUES ('call_time', 'west', 'stop', 'sum', 0.008002941999961877);
INSERT INTO public.counters VALUES ('calls', 'east', 'statuses', 'ok', 33);
INSERT INTO public.counters VALUES ('call_time', 'east', 'logs', '0.025', 4);
INSERT INTO public.counters VALUES ('call_time', 'east', 'logs', 'sum', 0.003505531999849154);
INSERT INTO public.counters VALUES ('call_time', 'east', 'active', '0.025', 7);
INSERT INTO public.counters VALUES ('call_time', 'east', 'active', 'sum', 0.15511839399948713);
INSERT INTO public.counters VALUES ('calls', 'east', 'logs', 'ok', 4);
INSERT INTO public.counters VALUES ('call_time', 'east', 'balance', '0.025', 3);
INSERT INTO public.counters VALUES ('call_time', 'east', 'balance', 'sum', 0.010528831999977228);
INSERT INTO public.counters VALUES ('call_time', 'east', 'create', '0.025', 10);
INSERT INTO public.counters VALUES ('call_time', 'east', 'create', 'sum', 0.07862963700006276);
INSERT INTO public.counters VALUES ('call_time', 'east', 'specs', '0.025', 3);
INSERT INTO public.counters VALUES ('call_time', 'east', 'specs', 'sum', 0.022367518999999447);
INSERT INTO public.counters VALUES ('call_time', 'west', 'active', '0.025', 8);
INSERT INTO public.counters VALUES ('call_time', 'west', 'active', 'sum', 0.12701550999997835);
INSERT INTO public.counters VALUES ('call_time', 'west', 'balance', '0.025', 3);
INSERT INTO public.counters VALUES ('call_time', 'west', 'balance', 'sum', 0.007080387000087285);
INSERT INTO public.counters VALUES ('call_time', 'west', 'specs', '0.1', 1);
INSERT INTO public.counters VALUES ('call_time', 'west', 'specs', 'sum', 0.051698648000069625);
INSERT INTO public.counters VALUES ('calls', 'west', 'statuses', 'ok', 22);
INSERT INTO public.deliveries VALUES (1, 'upstream', 64, NULL, '{"type": "stray", "timestamp": "2026-11-30T17:41:16.000Z", "data": {"event": {"id": 64, "at": "2026-11-30T17:41:16.000Z", "type": "stray", "job_id": null, "state": null, "platform": "east", "message": "pcm12y82zzzzzzzzzzzz00000 (k54458e0201e422953f57c66e0b3c1a3) on east is unknown and left running"}, "job": null}}', 'delivered', 1, NULL, '2026-11-30 17:41:21+00', NULL, '2026-11-30 17:41:21+00', NULL);
INSERT INTO public.deliveries VALUES (2, 'upstream', 65, 'ngn59sxslklu', '{"type": "accepted", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 65, "at": "2026-11-30T17:41:21.000Z", "type": "accepted", "job_id": "ngn59sxslklu", "state": "saved", "platform": null, "message": "accepted for carol"}, "job": {"id": "ngn59sxslklu", "name": "pipeline-train", "key": null, "user": "carol", "org": "vision", "sweep_id": null, "kind": "train", "state": "saved", "reason": {"code": "saved", "message": "saved until it is released"}, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [], "pipeline_id": "pipeline-d2myu7j7qj1z", "step": "train", "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "pipeline-train", "user": "carol", "image": "img1", "command": "python train.py", "hold": true}, "outputs": null, "metrics": {}, "warnings": []}}}', 'delivered', 1, NULL, '2026-11-30 17:41:21+00', NULL, '2026-11-30 17:41:21+00', NULL);
INSERT INTO public.deliveries VALUES (3, 'upstream', 66, 'im5j9i5k6xuy', '{"type": "accepted", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 66, "at": "2026-11-30T17:41:21.000Z", "type": "accepted", "job_id": "im5j9i5k6xuy", "state": "saved", "platform": null, "message": "accepted for carol"}, "job": {"id": "im5j9i5k6xuy", "name": "pipeline-evaluate", "key": null, "user": "carol", "org": "vision", "sweep_id": null, "kind": "train", "state": "saved", "reason": {"code": "saved", "message": "saved until it is released"}, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [], "pipeline_id": "pipeline-d2myu7j7qj1z", "step": "evaluate", "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "pipeline-evaluate", "user": "carol", "image": "img1", "command": "python train.py", "hold": true, "after": ["ngn59sxslklu"]}, "outputs": null, "metrics": {}, "warnings": []}}}', 'delivered', 1, NULL, '2026-11-30 17:41:21+00', NULL, '2026-11-30 17:41:21+00', NULL);
INSERT INTO public.deliveries VALUES (4, 'upstream', 67, 'fh5stlrs6t4p', '{"type": "accepted", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 67, "at": "2026-11-30T17:41:21.000Z", "type": "accepted", "job_id": "fh5stlrs6t4p", "state": "queued", "platform": null, "message": "accepted for dave"}, "job": {"id": "fh5stlrs6t4p", "name": "waits-for-west", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "queued", "reason": {"code": "cordoned", "message": "west is cordoned by operator until 2026-11-30T17:43:21.000Z: new drivers"}, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "west", "cluster_id": "west"}], "attempts": [], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "waits-for-west", "user": "dave", "image": "img1", "command": "python train.py", "platforms": ["west"]}, "outputs": null, "metrics": {}, "warnings": []}}}', 'delivered', 1, NULL, '2026-11-30 17:41:21+00', NULL, '2026-11-30 17:41:21+00', NULL);
INSERT INTO public.deliveries VALUES (5, 'upstream', 68, 'm4jw0amzxg2p', '{"type": "accepted", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 68, "at": "2026-11-30T17:41:21.000Z", "type": "accepted", "job_id": "m4jw0amzxg2p", "state": "queued", "platform": null, "message": "accepted for dave"}, "job": {"id": "m4jw0amzxg2p", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "pending", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcm12y82m4jw0amzxg2p00000", "remote_id": "k362550bac48c90db5f5431743439654", "state": "pending", "remote_state": null, "reason": null, "exit_code": null, "started_at": null, "ended_at": null, "seen_at": null, "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}, "outputs": null, "metrics": {}, "warnings": []}}}', 'pending', 3, 'HTTP 503', '2026-11-30 17:41:21+00', '2026-11-30 17:41:27.435926+00', NULL, NULL);
INSERT INTO public.deliveries VALUES (6, 'upstream', 69, 'm4jw0amzxg2p', '{"type": "state", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 69, "at": "2026-11-30T17:41:21.000Z", "type": "state", "job_id": "m4jw0amzxg2p", "state": "submitting", "platform": "east", "message": "placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)"}, "job": {"id": "m4jw0amzxg2p", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "pending", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcm12y82m4jw0amzxg2p00000", "remote_id": "k362550bac48c90db5f5431743439654", "state": "pending", "remote_state": null, "reason": null, "exit_code": null, "started_at": null, "ended_at": null, "seen_at": null, "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}, "outputs": null, "metrics": {}, "warnings": []}}}', 'pending', 0, NULL, '2026-11-30 17:41:21+00', NULL, NULL, NULL);
INSERT INTO public.deliveries VALUES (7, 'upstream', 70, 'm4jw0amzxg2p', '{"type": "state", "timestamp": "2026-11-30T17:41:21.000Z", "data": {"event": {"id": 70, "at": "2026-11-30T17:41:21.000Z", "type": "state", "job_id": "m4jw0amzxg2p", "state": "pending", "platform": "east", "message": "pending on east"}, "job": {"id": "m4jw0amzxg2p", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "pending", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.00", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcm12y82m4jw0amzxg2p00000", "remote_id": "k362550bac48c90db5f5431743439654", "state": "pending", "remote_state": null, "reason": null, "exit_code": null, "started_at": null, "ended_at": null, "seen_at": null, "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}, "outputs": null, "metrics": {}, "warnings": []}}}', 'pending', 0, NULL, '2026-11-30 17:41:21+00', NULL, NULL, NULL);
INSERT INTO public.deliveries VALUES (8, 'upstream', 71, 'm4jw0amzxg2p', '{"type": "state", "timestamp": "2026-11-30T17:41:22.000Z", "data": {"event": {"id": 71, "at": "2026-11-30T17:41:22.000Z", "type": "state", "job_id": "m4jw0amzxg2p", "state": "running", "platform": "east", "message": "running on east"}, "job": {"id": "m4jw0amzxg2p", "name": "stopping", "key": null, "user": "dave", "org": null, "sweep_id": null, "kind": "train", "state": "running", "reason": null, "params": {}, "endpoint": null, "created_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "cost": "0.000556", "candidates": [{"platform": "east", "cluster_id": "1001"}, {"platform": "west", "cluster_id": "west"}], "attempts": [{"replica": 0, "platform": "east", "remote_name": "pcm12y82m4jw0amzxg2p00000", "remote_id": "k362550bac48c90db5f5431743439654", "state": "running", "remote_state": "running", "reason": null, "exit_code": null, "started_at": "2026-11-30T17:41:21.000Z", "ended_at": null, "seen_at": "2026-11-30T17:41:22.000Z", "spec": {"id": 2, "platform": "east", "centre": null, "queue": "common-pool", "source_id": "a100-1", "kinds": ["benchmark", "inference", "notebook", "service", "train"], "accelerator": "GPU", "card": "A100", "cards": 1, "cpu": 8, "memory_bytes": 68719476736, "card_memory_bytes": null, "shared_memory_bytes": 8589934592, "internet": null, "max_nodes": null, "max_runtime": null, "default_cpu": null, "default_memory_bytes": null, "unit_price": "2.00", "status": "on_shelf", "available": true, "detail": {"name": "1xA100"}, "priced_by_operator": false, "synced": true, "cpu_step": null, "default_memory_per_cpu_bytes": null, "platform_price": "2.00"}, "allocation": {"cpu": 8, "memory_bytes": 68719476736}}], "pipeline_id": null, "step": null, "prioritized": false, "labels": {}, "env_names": [], "document": {"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}, "outputs": null, "metrics": {}, "warnings": []}}}', 'pending', 0, NULL, '2026-11-30 17:41:22+00', NULL, NULL, NULL);
INSERT INTO public.dependencies VALUES ('s4pjvpcuj3o6', 'lrdfihdd4zh9');
INSERT INTO public.dependencies VALUES ('zi90te5qkhoj', 'a2qoxeoh19bd');
INSERT INTO public.dependencies VALUES ('ngn59sxslklu', 'im5j9i5k6xuy');
INSERT INTO public.dependencies VALUES ('e6u0ulqbvn42', 'lwjkov09iigq');
INSERT INTO public.duties VALUES ('west', 'pcm.answer_inquiries', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.backfill_specs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.backfill_specs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.collect', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.discard', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.discard', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.fetch_logs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('', 'pcm.move_jobs', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.probe', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('', 'pcm.run_schedules', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.stage', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.survey', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.survey', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('', 'pcm.prune', '2026-11-30 18:41:21+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.sweep_strays', '2026-11-30 17:41:27+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.check_jobs', NULL, NULL, NULL, NULL, '2026-11-30 17:35:06+00', NULL);
INSERT INTO public.duties VALUES ('', 'pcm.enforce_budgets', '2026-11-30 17:41:24.035+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.sweep_strays', '2026-11-30 17:41:27+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.poll', '2026-11-30 17:41:25+00', NULL, NULL, NULL, '2026-11-30 17:41:22+00', NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.poll', '2026-11-30 17:41:25+00', NULL, NULL, NULL, '2026-11-30 17:41:23+00', NULL);
INSERT INTO public.duties VALUES ('', 'pcm.send_webhooks', NULL, NULL, NULL, NULL, '2026-11-30 17:41:24+00', NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.submit', NULL, NULL, NULL, NULL, '2026-11-30 17:35:06+00', NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.collect', NULL, NULL, NULL, NULL, '2026-11-30 17:36:08+00', NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.answer_inquiries', NULL, NULL, NULL, NULL, '2026-11-30 17:41:24+00', NULL);
INSERT INTO public.duties VALUES ('', 'pcm.tick', NULL, '2026-11-30 17:41:21+00', NULL, NULL, '2026-11-30 17:41:22+00', '2026-11-30 17:41:44+00');
INSERT INTO public.duties VALUES ('east', 'pcm.poll_parts', NULL, NULL, NULL, NULL, '2026-11-30 17:41:24+00', NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.poll_parts', NULL, NULL, NULL, NULL, '2026-11-30 17:41:24+00', NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.check_jobs', NULL, '2026-11-30 17:41:24+00', NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.probe', '2026-11-30 17:41:24+00', '2026-11-30 17:41:24+00', NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.submit', NULL, '2026-11-30 17:41:24+00', NULL, NULL, '2026-11-30 17:41:24+00', NULL);
INSERT INTO public.duties VALUES ('', 'pcm.place', NULL, '2026-11-30 17:41:24+00', NULL, NULL, '2026-11-30 17:41:24+00', NULL);
INSERT INTO public.duties VALUES ('', 'pcm.resolve_dependencies', '2026-11-30 17:41:24+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.fetch_logs', NULL, NULL, NULL, NULL, '2026-11-30 17:36:08+00', NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.sync_specs', '2026-11-30 18:41:21+00', NULL, NULL, NULL, '2026-11-30 17:41:21+00', NULL);
INSERT INTO public.duties VALUES ('west', 'pcm.sync_specs', '2026-11-30 18:41:21+00', NULL, NULL, NULL, '2026-11-30 17:41:21+00', NULL);
INSERT INTO public.duties VALUES ('east', 'pcm.stage', NULL, NULL, NULL, NULL, '2026-11-30 17:35:07+00', NULL);
INSERT INTO public.events VALUES (1, '2026-11-30 12:00:00+00', 'accepted', 's4pjvpcuj3o6', 'saved', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (2, '2026-11-30 12:00:00+00', 'accepted', 'lrdfihdd4zh9', 'saved', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (3, '2026-11-30 12:00:00+00', 'accepted', 'o0hmje5kxrg4', 'saved', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (4, '2026-11-30 12:00:00+00', 'accepted', 'owtt9c0n2txo', 'saved', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (5, '2026-11-30 12:00:00+00', 'accepted', 'ac6ezo70t0ua', 'saved', NULL, 'accepted for erin');
INSERT INTO public.events VALUES (6, '2026-11-30 12:00:00+00', 'accepted', 'rd285a6rjnb9', 'queued', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (7, '2026-11-30 12:00:00+00', 'state', 'rd285a6rjnb9', 'submitting', 'east', 'placed on east, spec 3 (2 x A100, 16 CPU, 128Gi)');
INSERT INTO public.events VALUES (8, '2026-11-30 12:00:00+00', 'state', 'rd285a6rjnb9', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (9, '2026-11-30 12:00:00+00', 'state', 'rd285a6rjnb9', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (10, '2026-11-30 17:00:00+00', 'state', 'rd285a6rjnb9', 'succeeded', 'east', 'succeeded on east');
INSERT INTO public.events VALUES (11, '2026-11-30 17:00:00+00', 'accepted', 'xd6wscak0fkd', 'queued', NULL, 'accepted for bob');
INSERT INTO public.events VALUES (12, '2026-11-30 17:00:00+00', 'state', 'xd6wscak0fkd', 'submitting', 'east', 'placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (13, '2026-11-30 17:00:00+00', 'state', 'xd6wscak0fkd', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (14, '2026-11-30 17:00:01+00', 'state', 'xd6wscak0fkd', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (15, '2026-11-30 17:10:02+00', 'state', 'xd6wscak0fkd', 'queued', 'east', 'failed on east');
INSERT INTO public.events VALUES (16, '2026-11-30 17:10:02+00', 'state', 'xd6wscak0fkd', 'submitting', 'east', 'placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (17, '2026-11-30 17:10:02+00', 'state', 'xd6wscak0fkd', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (18, '2026-11-30 17:10:04+00', 'state', 'xd6wscak0fkd', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (19, '2026-11-30 17:20:05+00', 'state', 'xd6wscak0fkd', 'failed', 'east', 'failed on east');
INSERT INTO public.events VALUES (20, '2026-11-30 17:20:06+00', 'accepted', 'pzotk0v9wfk2', 'queued', NULL, 'accepted for carol');
INSERT INTO public.events VALUES (21, '2026-11-30 17:20:06+00', 'state', 'pzotk0v9wfk2', 'submitting', 'west', 'placed on west, spec 7 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (22, '2026-11-30 17:20:06+00', 'state', 'pzotk0v9wfk2', 'pending', 'west', 'pending on west');
INSERT INTO public.events VALUES (23, '2026-11-30 17:20:06+00', 'state', 'pzotk0v9wfk2', 'running', 'west', 'running on west');
INSERT INTO public.events VALUES (24, '2026-11-30 17:35:06+00', 'state', 'pzotk0v9wfk2', 'stopping', NULL, 'stopped by carol');
INSERT INTO public.events VALUES (25, '2026-11-30 17:35:06+00', 'state', 'pzotk0v9wfk2', 'stopped', 'west', 'stopped by carol');
INSERT INTO public.events VALUES (26, '2026-11-30 17:35:06+00', 'accepted', 'cbkp8i0jo87y', 'queued', NULL, 'accepted for carol');
INSERT INTO public.events VALUES (27, '2026-11-30 17:35:06+00', 'restarted', 'pzotk0v9wfk2', 'stopped', NULL, 'carol restarted pzotk0v9wfk2 as cbkp8i0jo87y');
INSERT INTO public.events VALUES (28, '2026-11-30 17:35:06+00', 'restarted', 'cbkp8i0jo87y', 'queued', NULL, 'carol restarted pzotk0v9wfk2 as cbkp8i0jo87y');
INSERT INTO public.events VALUES (29, '2026-11-30 17:35:06+00', 'state', 'cbkp8i0jo87y', 'submitting', 'west', 'placed on west, spec 7 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (30, '2026-11-30 17:35:06+00', 'state', 'cbkp8i0jo87y', 'pending', 'west', 'pending on west');
INSERT INTO public.events VALUES (31, '2026-11-30 17:35:06+00', 'state', 'cbkp8i0jo87y', 'running', 'west', 'running on west');
INSERT INTO public.events VALUES (32, '2026-11-30 17:35:06+00', 'accepted', 'e6u0ulqbvn42', 'queued', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (33, '2026-11-30 17:35:06+00', 'state', 'e6u0ulqbvn42', 'submitting', 'east', 'placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (34, '2026-11-30 17:35:07+00', 'state', 'e6u0ulqbvn42', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (35, '2026-11-30 17:35:07+00', 'state', 'e6u0ulqbvn42', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (36, '2026-11-30 17:36:07+00', 'state', 'e6u0ulqbvn42', 'succeeded', 'east', 'succeeded on east');
INSERT INTO public.events VALUES (37, '2026-11-30 17:36:08+00', 'outputs', 'e6u0ulqbvn42', 'succeeded', 'east', 'collected its outputs: 2 files, 21B');
INSERT INTO public.events VALUES (38, '2026-11-30 17:36:08+00', 'accepted', 'mj83kjsf8a8t', 'saved', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (39, '2026-11-30 17:36:08+00', 'accepted', 'zi90te5qkhoj', 'queued', NULL, 'accepted for bob');
INSERT INTO public.events VALUES (40, '2026-11-30 17:36:08+00', 'state', 'zi90te5qkhoj', 'submitting', 'east', 'placed on east, spec 5 (1 x ASCEND910, 24 CPU, 192Gi)');
INSERT INTO public.events VALUES (41, '2026-11-30 17:36:08+00', 'state', 'zi90te5qkhoj', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (42, '2026-11-30 17:36:08+00', 'state', 'zi90te5qkhoj', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (43, '2026-11-30 17:36:08+00', 'accepted', 'bcp0j8u6v8z3', 'queued', NULL, 'accepted for bob');
INSERT INTO public.events VALUES (44, '2026-11-30 17:36:08+00', 'accepted', 'a2qoxeoh19bd', 'queued', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (45, '2026-11-30 17:36:08+00', 'accepted', 'u304fo3l4tvh', 'queued', NULL, 'accepted for dave');
INSERT INTO public.events VALUES (46, '2026-11-30 17:36:08+00', 'state', 'u304fo3l4tvh', 'submitting', 'east', 'placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (47, '2026-11-30 17:36:08+00', 'state', 'u304fo3l4tvh', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (48, '2026-11-30 17:36:09+00', 'endpoint', 'u304fo3l4tvh', 'running', 'east', 'ready at https://svc.example.test/seldon/u5b0e7c1d9a34f6e8b2c4d6f8a0b1c3e/k791e610e71b96c1803d54954d1a0007/');
INSERT INTO public.events VALUES (49, '2026-11-30 17:36:09+00', 'state', 'u304fo3l4tvh', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (50, '2026-11-30 17:36:09+00', 'accepted', 'up4qpny91bbk', 'saved', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (51, '2026-11-30 17:36:09+00', 'state', 'up4qpny91bbk', 'queued', NULL, 'queued');
INSERT INTO public.events VALUES (52, '2026-11-30 17:36:09+00', 'state', 'up4qpny91bbk', 'submitting', 'east', 'placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (53, '2026-11-30 17:36:09+00', 'state', 'up4qpny91bbk', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (54, '2026-11-30 17:36:09+00', 'accepted', 'ey4w1me3eptr', 'queued', NULL, 'accepted for carol');
INSERT INTO public.events VALUES (55, '2026-11-30 17:36:09+00', 'accepted', 'slvgxk8r96s6', 'queued', NULL, 'accepted for carol');
INSERT INTO public.events VALUES (56, '2026-11-30 17:36:09+00', 'accepted', 'ip928uk2jvki', 'queued', NULL, 'accepted for carol');
INSERT INTO public.events VALUES (57, '2026-11-30 17:36:09+00', 'state', 'ey4w1me3eptr', 'submitting', 'east', 'placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (58, '2026-11-30 17:36:09+00', 'state', 'ey4w1me3eptr', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (59, '2026-11-30 17:36:10+00', 'state', 'ey4w1me3eptr', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (60, '2026-11-30 17:41:10+00', 'state', 'ey4w1me3eptr', 'succeeded', 'east', 'succeeded on east');
INSERT INTO public.events VALUES (61, '2026-11-30 17:41:10+00', 'state', 'slvgxk8r96s6', 'submitting', 'east', 'placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (62, '2026-11-30 17:41:10+00', 'state', 'slvgxk8r96s6', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (63, '2026-11-30 17:41:11+00', 'state', 'slvgxk8r96s6', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (64, '2026-11-30 17:41:16+00', 'stray', NULL, NULL, 'east', 'pcm12y82zzzzzzzzzzzz00000 (k54458e0201e422953f57c66e0b3c1a3) on east is unknown and left running');
INSERT INTO public.events VALUES (65, '2026-11-30 17:41:21+00', 'accepted', 'ngn59sxslklu', 'saved', NULL, 'accepted for carol');
INSERT INTO public.events VALUES (66, '2026-11-30 17:41:21+00', 'accepted', 'im5j9i5k6xuy', 'saved', NULL, 'accepted for carol');
INSERT INTO public.events VALUES (67, '2026-11-30 17:41:21+00', 'accepted', 'fh5stlrs6t4p', 'queued', NULL, 'accepted for dave');
INSERT INTO public.events VALUES (68, '2026-11-30 17:41:21+00', 'accepted', 'm4jw0amzxg2p', 'queued', NULL, 'accepted for dave');
INSERT INTO public.events VALUES (69, '2026-11-30 17:41:21+00', 'state', 'm4jw0amzxg2p', 'submitting', 'east', 'placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)');
INSERT INTO public.events VALUES (70, '2026-11-30 17:41:21+00', 'state', 'm4jw0amzxg2p', 'pending', 'east', 'pending on east');
INSERT INTO public.events VALUES (71, '2026-11-30 17:41:22+00', 'state', 'm4jw0amzxg2p', 'running', 'east', 'running on east');
INSERT INTO public.events VALUES (72, '2026-11-30 17:41:24+00', 'state', 'm4jw0amzxg2p', 'stopping', NULL, 'stopped by dave');
INSERT INTO public.events VALUES (73, '2026-11-30 17:41:24+00', 'accepted', 'v3yivf40t7vx', 'queued', NULL, 'accepted for alice');
INSERT INTO public.events VALUES (74, '2026-11-30 17:41:24+00', 'state', 'v3yivf40t7vx', 'submitting', 'east', 'placed on east, spec 2 (1 x A100, 8 CPU, 64Gi)');
INSERT INTO public.events VALUES (75, '2026-11-30 17:41:24+00', 'in_doubt', 'v3yivf40t7vx', 'submitting', 'east', 'no clear answer: POST /openaiserver/v1/trainmanage/trainjob: the connection was dropped');
INSERT INTO public.events VALUES (76, '2026-11-30 17:41:24+00', 'accepted', 'oabdlm0bgjnl', 'queued', NULL, 'accepted for dave');
INSERT INTO public.events VALUES (77, '2026-11-30 17:41:24+00', 'state', 'oabdlm0bgjnl', 'submitting', 'east', 'placed on east, spec 1 (4 CPU, 32Gi)');
INSERT INTO public.events VALUES (78, '2026-11-30 17:41:24+00', 'accepted', 't3vuofgi8cml', 'queued', NULL, 'accepted for dave');
INSERT INTO public.events VALUES (79, '2026-11-30 17:41:24+00', 'accepted', 'lwjkov09iigq', 'queued', NULL, 'accepted for alice');
INSERT INTO public.gates VALUES ('east', 'inference', '{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}', 34, 0, NULL, NULL);
INSERT INTO public.gates VALUES ('west', 'benchmark', '{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}', 34, 0, NULL, NULL);
INSERT INTO public.gates VALUES ('east', 'service', '{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}', 33, 0, NULL, NULL);
INSERT INTO public.gates VALUES ('east', 'train', '{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}', 39, 0, NULL, NULL);
INSERT INTO public.imported VALUES ('c7xppa9srpxg', 'east', 'old-2', '{"platform":"east","id":"old-2","user":"dave","state":"failed","created_at":"2024-03-05T08:00:00Z","started_at":null,"ended_at":null,"name":null,"org":null,"kind":"train","nodes":1,"remote_id":null,"footprint":{"source_id":null,"centre":null,"queue":null,"accelerator":null,"card":"V100","cards":4,"cpu":null,"memory_bytes":null,"card_memory_bytes":null,"shared_memory_bytes":null}}', '{"source_id":"past-e4d35f06f624","kinds":[],"centre":"","queue":"","accelerator":"GPU","card":"V100","cards":4,"cpu":null,"memory_bytes":null,"card_memory_bytes":null,"shared_memory_bytes":null,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":null,"detail":{},"id":14,"platform":"east","status":"off_shelf","available":false,"unit_price":null,"priced_by_operator":false,"synced":false}', NULL, 0, NULL, NULL);
INSERT INTO public.imported VALUES ('haw6mdudbl6k', 'east', 'old-1', '{"platform":"east","id":"old-1","user":"dave","state":"succeeded","created_at":"2024-03-05T08:00:00Z","started_at":"2024-03-05T08:01:00Z","ended_at":"2024-03-05T09:00:00Z","name":null,"org":null,"kind":"train","nodes":1,"remote_id":null,"footprint":{"source_id":"a100-1","centre":null,"queue":null,"accelerator":null,"card":null,"cards":null,"cpu":null,"memory_bytes":null,"card_memory_bytes":null,"shared_memory_bytes":null}}', '{"source_id":"a100-1","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"GPU","card":"A100","cards":1,"cpu":8.0,"memory_bytes":68719476736,"card_memory_bytes":null,"shared_memory_bytes":8589934592,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":null,"detail":{"name":"1xA100"},"id":2,"platform":"east","status":"on_shelf","available":true,"unit_price":null,"priced_by_operator":false,"synced":true}', NULL, 0, NULL, NULL);
INSERT INTO public.inquiries VALUES ('1306a0dd1db6a427bad03e47967479d3', 'east', 'images', NULL, '{"token":null,"assets":[{"reference":"img1","name":"img1:latest"}],"load":[],"balance":null,"problem":null}', NULL, NULL, '2026-11-30 17:41:34+00');
INSERT INTO public.installation VALUES ('12y82', 'Asia/Shanghai', NULL, NULL, '2cec1402d6d21e663674e60eb0b8ab3262428d9a713e28829cd3ae82d8f25b59');
INSERT INTO public.job_entries VALUES ('s4pjvpcuj3o6', 1, 'alice', 'vision', '2026-11-30 12:00:00+00');
INSERT INTO public.job_entries VALUES ('lrdfihdd4zh9', 2, 'alice', 'vision', '2026-11-30 12:00:00+00');
INSERT INTO public.job_entries VALUES ('o0hmje5kxrg4', 3, 'alice', 'vision', '2026-11-30 12:00:00+00');
INSERT INTO public.job_entries VALUES ('owtt9c0n2txo', 4, 'alice', 'vision', '2026-11-30 12:00:00+00');
INSERT INTO public.job_entries VALUES ('ac6ezo70t0ua', 5, 'erin', NULL, '2026-11-30 12:00:00+00');
INSERT INTO public.job_entries VALUES ('haw6mdudbl6k', -1, 'dave', NULL, '2024-03-05 08:00:00+00');
INSERT INTO public.job_entries VALUES ('c7xppa9srpxg', -2, 'dave', NULL, '2024-03-05 08:00:00+00');
INSERT INTO public.job_entries VALUES ('rd285a6rjnb9', 6, 'alice', 'vision', '2026-11-30 12:00:00+00');
INSERT INTO public.job_entries VALUES ('xd6wscak0fkd', 7, 'bob', 'speech', '2026-11-30 17:00:00+00');
INSERT INTO public.job_entries VALUES ('pzotk0v9wfk2', 8, 'carol', 'vision', '2026-11-30 17:20:06+00');
INSERT INTO public.job_entries VALUES ('cbkp8i0jo87y', 9, 'carol', 'vision', '2026-11-30 17:35:06+00');
INSERT INTO public.job_entries VALUES ('e6u0ulqbvn42', 10, 'alice', 'vision', '2026-11-30 17:35:06+00');
INSERT INTO public.job_entries VALUES ('mj83kjsf8a8t', 11, 'alice', 'vision', '2026-11-30 17:36:08+00');
INSERT INTO public.job_entries VALUES ('zi90te5qkhoj', 12, 'bob', 'speech', '2026-11-30 17:36:08+00');
INSERT INTO public.job_entries VALUES ('bcp0j8u6v8z3', 13, 'bob', 'speech', '2026-11-30 17:36:08+00');
INSERT INTO public.job_entries VALUES ('a2qoxeoh19bd', 14, 'alice', 'vision', '2026-11-30 17:36:08+00');
INSERT INTO public.job_entries VALUES ('u304fo3l4tvh', 15, 'dave', NULL, '2026-11-30 17:36:08+00');
INSERT INTO public.job_entries VALUES ('up4qpny91bbk', 16, 'alice', 'vision', '2026-11-30 17:36:09+00');
INSERT INTO public.job_entries VALUES ('ey4w1me3eptr', 17, 'carol', 'vision', '2026-11-30 17:36:09+00');
INSERT INTO public.job_entries VALUES ('slvgxk8r96s6', 18, 'carol', 'vision', '2026-11-30 17:36:09+00');
INSERT INTO public.job_entries VALUES ('ip928uk2jvki', 19, 'carol', 'vision', '2026-11-30 17:36:09+00');
INSERT INTO public.job_entries VALUES ('ngn59sxslklu', 20, 'carol', 'vision', '2026-11-30 17:41:21+00');
INSERT INTO public.job_entries VALUES ('im5j9i5k6xuy', 21, 'carol', 'vision', '2026-11-30 17:41:21+00');
INSERT INTO public.job_entries VALUES ('fh5stlrs6t4p', 22, 'dave', NULL, '2026-11-30 17:41:21+00');
INSERT INTO public.job_entries VALUES ('m4jw0amzxg2p', 23, 'dave', NULL, '2026-11-30 17:41:21+00');
INSERT INTO public.job_entries VALUES ('v3yivf40t7vx', 24, 'alice', 'vision', '2026-11-30 17:41:24+00');
INSERT INTO public.job_entries VALUES ('oabdlm0bgjnl', 25, 'dave', NULL, '2026-11-30 17:41:24+00');
INSERT INTO public.job_entries VALUES ('t3vuofgi8cml', 26, 'dave', NULL, '2026-11-30 17:41:24+00');
INSERT INTO public.job_entries VALUES ('lwjkov09iigq', 27, 'alice', 'vision', '2026-11-30 17:41:24+00');
INSERT INTO public.job_terms VALUES ('kind=notebook', 1, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=saved', 1, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=service', 2, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=every-field', 2, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('key=every-field', 2, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('label=team=vision', 2, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('label=team', 2, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 3, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=with-workdir', 3, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 4, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=with-secret', 4, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 5, 'erin', NULL);
INSERT INTO public.job_terms VALUES ('name=through-the-server', 5, 'erin', NULL);
INSERT INTO public.job_terms VALUES ('kind=train', -1, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('kind=train', -2, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('platform=east', -1, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('platform=east', -2, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('kind=train', 6, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=across-months', 6, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('platform=east', 6, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=inference', 7, 'bob', 'speech');
INSERT INTO public.job_terms VALUES ('name=failed', 7, 'bob', 'speech');
INSERT INTO public.job_terms VALUES ('platform=east', 7, 'bob', 'speech');
INSERT INTO public.job_terms VALUES ('kind=benchmark', 8, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('name=stopped', 8, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('platform=west', 8, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('kind=benchmark', 9, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('name=stopped', 9, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('platform=west', 9, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 10, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=round-trip', 10, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('platform=east', 10, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 11, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=with-resume', 11, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 12, 'bob', 'speech');
INSERT INTO public.job_terms VALUES ('name=running', 12, 'bob', 'speech');
INSERT INTO public.job_terms VALUES ('platform=east', 12, 'bob', 'speech');
INSERT INTO public.job_terms VALUES ('kind=train', 13, 'bob', 'speech');
INSERT INTO public.job_terms VALUES ('name=blocked-by-quota', 13, 'bob', 'speech');
INSERT INTO public.job_terms VALUES ('kind=train', 14, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=dependent', 14, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('key=dependent', 14, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=service', 15, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('name=service', 15, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('platform=east', 15, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('kind=train', 16, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=released', 16, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('key=released', 16, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('platform=east', 16, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 17, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 18, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 19, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('name=sweep-0', 17, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('name=sweep-1', 18, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('name=sweep-2', 19, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('platform=east', 17, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('platform=east', 18, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 20, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('name=pipeline-train', 20, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 21, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('name=pipeline-evaluate', 21, 'carol', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 22, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('name=waits-for-west', 22, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('kind=train', 23, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('name=stopping', 23, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('platform=east', 23, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('kind=train', 24, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=outcome-unknown', 24, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('platform=east', 24, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('kind=train', 25, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('name=not-sent-yet', 25, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('platform=east', 25, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('kind=train', 26, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('name=not-placed-yet', 26, 'dave', NULL);
INSERT INTO public.job_terms VALUES ('kind=train', 27, 'alice', 'vision');
INSERT INTO public.job_terms VALUES ('name=not-staged-yet', 27, 'alice', 'vision');
INSERT INTO public.jobs VALUES (1, 's4pjvpcuj3o6', 'alice', NULL, 'saved', 'notebook', '{"name": "saved", "user": "alice", "kind": "notebook", "image": "img1", "command": "python train.py", "hold": true}', NULL, 'vision', 0, NULL, NULL, NULL, '["east","west"]', '[]', true, NULL, 0, '/', 'e758a815f8209d2845857c3a46de6050', 1, 1, 0, NULL, NULL, 'saved', '{"code":"saved","message":"saved until it is released"}', 0, '{}', NULL, '2026-11-30 12:00:00+00', NULL, NULL, NULL, 'c55bd806ee0e99b876635832cca60b43', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (2, 'lrdfihdd4zh9', 'alice', 'every-field', 'every-field', 'service', '{"name": "every-field", "key": "every-field", "user": "alice", "kind": "service", "resources": {"card": "A100", "accelerator": "GPU", "spec": 2, "cards": 1, "cpu": 0.5, "memory": "1536Mi", "card_memory": "16Gi", "nodes": 2, "internet": false}, "image": {"east": "img1", "west": "img1"}, "code": "algo-7f3a:V1", "dataset": ["@corpus"], "model": "m1:V1", "output": {"east": "results/run-1", "west": null}, "script": {"east": "train.py"}, "command": {"west": "python train.py --small"}, "shell": "bash", "params": [["lr", "1e-4"], ["tag", "a,b"], ["title", "\u6a21\u578b ''one''"]], "env": [["SEED", "007"]], "service": {"port": 8080, "framework": "pytorch"}, "platforms": ["west", "east"], "retries": 2, "max_runtime": "12h", "max_wait": "2d", "org": "vision", "strategy": "weighted", "weights": {"east": 3, "west": 1}, "replicas": 2, "priority": 5, "move_after": "1h30m", "hold": true, "after": ["s4pjvpcuj3o6"], "labels": {"team": "vision"}}', NULL, 'vision', 5, NULL, NULL, 5400000000, '["east","west"]', '[]', true, NULL, 1, '/', '0c91087bb0d5af04e6fddac4ae75cf38', 2, 2, 2, 43200000000, 172800000000, 'saved', '{"code":"saved","message":"saved until it is released"}', 0, '{}', NULL, '2026-11-30 12:00:00+00', NULL, NULL, NULL, '30d2def3781a5ad1f72dee8458bf22fd', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (3, 'o0hmje5kxrg4', 'alice', NULL, 'with-workdir', 'train', '{"name": "with-workdir", "user": "alice", "image": "img1", "command": "python train.py", "hold": true, "workdir": ".", "snapshot": "0ef8fc771a728d1c4b22a38857fa39af068246290532553fa3271d77355f705a", "setup": "make"}', NULL, 'vision', 0, NULL, NULL, NULL, '["east","west"]', '[]', true, NULL, 0, '/', 'c0ca7f9fe9caff6d335210613090ec48', 1, 1, 0, NULL, NULL, 'saved', '{"code":"saved","message":"saved until it is released"}', 0, '{}', NULL, '2026-11-30 12:00:00+00', NULL, NULL, NULL, 'f3920fd93479396bda87f525f5d79808', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (4, 'owtt9c0n2txo', 'alice', NULL, 'with-secret', 'train', '{"name": "with-secret", "user": "alice", "image": "img1", "command": "python train.py", "hold": true, "secrets": ["API_KEY"]}', NULL, 'vision', 0, NULL, NULL, NULL, '["east","west"]', '[]', true, NULL, 0, '/', 'b9690081556a6453c587ab72761d4ed2', 1, 1, 0, NULL, NULL, 'saved', '{"code":"saved","message":"saved until it is released"}', 0, '{}', NULL, '2026-11-30 12:00:00+00', NULL, NULL, NULL, 'a5ef23bfb5ea7a2778b6f20c2f368cf9', false, NULL, 'direct', true, NULL, NULL);
INSERT INTO public.jobs VALUES (5, 'ac6ezo70t0ua', 'erin', NULL, 'through-the-server', 'train', '{"name": "through-the-server", "user": "erin", "image": "img1", "command": "python train.py", "hold": true, "from_user": true}', NULL, NULL, 0, NULL, NULL, NULL, '["east","west"]', '[]', true, NULL, 0, '/', 'ebcb489c64df6881c6fa41660c7dff57', 1, 1, 0, NULL, NULL, 'saved', '{"code":"saved","message":"saved until it is released"}', 0, '{}', NULL, '2026-11-30 12:00:00+00', NULL, NULL, NULL, 'ba5a65c286a31950a10a8d5d96b7881f', false, NULL, 'user', false, NULL, NULL);
INSERT INTO public.jobs VALUES (-1, 'haw6mdudbl6k', 'dave', NULL, NULL, 'train', '{}', NULL, NULL, 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, NULL, '', 1, 1, 0, NULL, NULL, 'succeeded', '{"code":"imported","message":"imported from an earlier system"}', 0, '{}', NULL, '2024-03-05 08:00:00+00', '2024-03-05 09:00:00+00', NULL, NULL, '', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (-2, 'c7xppa9srpxg', 'dave', NULL, NULL, 'train', '{}', NULL, NULL, 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, NULL, '', 1, 1, 0, NULL, NULL, 'failed', '{"code":"imported","message":"imported from an earlier system"}', 0, '{}', NULL, '2024-03-05 08:00:00+00', '2024-03-05 08:00:00+00', NULL, NULL, '', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (6, 'rd285a6rjnb9', 'alice', NULL, 'across-months', 'train', '{"name": "across-months", "user": "alice", "resources": {"card": "A100", "cards": 2, "nodes": 2}, "image": "img1", "command": "python train.py"}', NULL, 'vision', 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', 'd9a6dbae09abb8c3edf9ea42afc14f2e', 1, 2, 0, NULL, NULL, 'succeeded', NULL, 0, '{}', NULL, '2026-11-30 12:00:00+00', '2026-11-30 17:00:00+00', NULL, NULL, '6d8bb57469cc917885c7acd6502e9b8b', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (7, 'xd6wscak0fkd', 'bob', NULL, 'failed', 'inference', '{"name": "failed", "user": "bob", "kind": "inference", "image": "img1", "command": "python train.py", "retries": 1, "max_runtime": "1h"}', NULL, 'speech', 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '970c211655be80efb886bc40d81f27ba', 1, 1, 1, 3600000000, NULL, 'failed', '{"code":"job_failed","message":"failed on east"}', 0, '{}', '{"code":"job_failed","message":"failed on east"}', '2026-11-30 17:00:00+00', '2026-11-30 17:20:05+00', NULL, NULL, '3308bc0fb0780d212add8dbc603f3938', false, '2026-11-30 17:20:05+00', 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (8, 'pzotk0v9wfk2', 'carol', NULL, 'stopped', 'benchmark', '{"name": "stopped", "user": "carol", "kind": "benchmark", "image": "img1", "command": "python train.py", "platforms": ["west"]}', NULL, 'vision', 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '8bdfe9a9c152ae1619b5f7ee6369f67f', 1, 1, 0, NULL, NULL, 'stopped', '{"code":"stopped_by_user","message":"stopped by carol"}', 0, '{}', '{"code":"stopped_by_user","message":"stopped by carol"}', '2026-11-30 17:20:06+00', '2026-11-30 17:35:06+00', NULL, NULL, 'ce05ac6979dc797160d2a5fe7c4bc7d7', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (9, 'cbkp8i0jo87y', 'carol', NULL, 'stopped', 'benchmark', '{"name": "stopped", "user": "carol", "kind": "benchmark", "image": "img1", "command": "python train.py", "platforms": ["west"], "org": "vision"}', NULL, 'vision', 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '6af957d086d2b84791f9ba8c05981cca', 1, 1, 0, NULL, NULL, 'running', NULL, 0, '{}', NULL, '2026-11-30 17:35:06+00', NULL, NULL, NULL, '77c05914d7b6536d1a5698211e8826c9', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (10, 'e6u0ulqbvn42', 'alice', NULL, 'round-trip', 'train', '{"name": "round-trip", "user": "alice", "image": "img1", "command": "python train.py", "platforms": ["east"], "workdir": ".", "snapshot": "0ef8fc771a728d1c4b22a38857fa39af068246290532553fa3271d77355f705a"}', NULL, 'vision', 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', 'cb5c622dc026e22f60d78459612b6584', 1, 1, 0, NULL, NULL, 'succeeded', NULL, 0, '{}', NULL, '2026-11-30 17:35:06+00', '2026-11-30 17:36:07+00', NULL, NULL, '47193cf2b563c39716021e8ac9b276ce', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (11, 'mj83kjsf8a8t', 'alice', NULL, 'with-resume', 'train', '{"name": "with-resume", "user": "alice", "image": "img1", "command": "python train.py", "hold": true, "resume": "e6u0ulqbvn42"}', NULL, 'vision', 0, NULL, NULL, NULL, NULL, '[]', true, NULL, 0, '/', '420c5ee5c3658c49ed4590fd9f94b448', 1, 1, 0, NULL, NULL, 'saved', '{"code":"saved","message":"saved until it is released"}', 0, '{}', NULL, '2026-11-30 17:36:08+00', NULL, NULL, NULL, '60fa623f9741ac96b797b9379efd518b', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (12, 'zi90te5qkhoj', 'bob', NULL, 'running', 'train', '{"name": "running", "user": "bob", "resources": {"accelerator": "NPU"}, "image": "img1", "command": "python train.py", "max_runtime": "6h"}', NULL, 'speech', 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '5ca2ae64e8646e8afeefe8f69051b866', 1, 1, 0, 21600000000, NULL, 'running', NULL, 0, '{}', NULL, '2026-11-30 17:36:08+00', NULL, NULL, '2026-11-30 23:36:08+00', '8814490a4ee49f7f3c44e892c9724fdb', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (13, 'bcp0j8u6v8z3', 'bob', NULL, 'blocked-by-quota', 'train', '{"name": "blocked-by-quota", "user": "bob", "resources": {"accelerator": "NPU"}, "image": "img1", "command": "python train.py", "max_runtime": "6h"}', NULL, 'speech', 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '5ca2ae64e8646e8afeefe8f69051b866', 1, 1, 0, 21600000000, NULL, 'queued', NULL, 1, '{}', NULL, '2026-11-30 17:36:08+00', NULL, NULL, NULL, '8814490a4ee49f7f3c44e892c9724fdb-first', true, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (14, 'a2qoxeoh19bd', 'alice', 'dependent', 'dependent', 'train', '{"name": "dependent", "key": "dependent", "user": "alice", "image": {"east": "img1", "west": "img1"}, "code": "algo-7f3a:V1", "dataset": ["@corpus"], "model": "m1:V1", "script": {"east": "train.py"}, "command": {"west": "python train.py --small"}, "params": [["lr", "1e-4"], ["tag", "a,b"], ["title", "\u6a21\u578b ''one''"]], "env": [["SEED", "007"]], "platforms": ["west", "east"], "retries": 2, "max_runtime": "12h", "max_wait": "2d", "org": "vision", "strategy": "weighted", "weights": {"east": 3, "west": 1}, "replicas": 2, "priority": 5, "move_after": "1h30m", "after": ["zi90te5qkhoj"]}', NULL, 'vision', 5, NULL, NULL, 5400000000, NULL, '[]', false, NULL, 1, '/', '7ea5392082fe3073dfc27c78740e9b15', 2, 1, 2, 43200000000, 172800000000, 'queued', '{"code":"dependency","message":"waiting for 1 of the jobs in its `after` or `inputs` to succeed"}', 0, '{}', NULL, '2026-11-30 17:36:08+00', NULL, '2026-12-02 17:36:08+00', '2026-12-02 17:36:08+00', '73325b7d1f5d69c7dbf816f97885b923', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (15, 'u304fo3l4tvh', 'dave', NULL, 'service', 'service', '{"name": "service", "user": "dave", "kind": "service", "model": "m1:V1", "service": {"framework": "pytorch"}}', NULL, NULL, 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '1612298c1cf2866d390281ad2fdeb994', 1, 1, 0, NULL, NULL, 'running', NULL, 0, '{}', NULL, '2026-11-30 17:36:08+00', NULL, NULL, NULL, '4a58a8764c19ab5c000fedd3e1e8851c', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (16, 'up4qpny91bbk', 'alice', 'released', 'released', 'train', '{"name": "released", "key": "released", "user": "alice", "image": "img1", "dataset": {"east": "ds-19c2:V3"}, "command": "python train.py", "hold": false}', '{"name": "released", "key": "released", "user": "alice", "image": "img1", "command": "python train.py", "hold": true}', 'vision', 0, NULL, NULL, NULL, NULL, '[]', false, 'e39af5c6d1d0becd3604bd28d2bb350d', 0, '/', 'b6a7508cb3862ebd1ded16989f0aa8e2', 1, 1, 0, NULL, NULL, 'pending', NULL, 0, '{}', NULL, '2026-11-30 17:36:09+00', NULL, NULL, NULL, '55bba1566c0ec91ec2f5a543810fbd63', false, '2026-11-30 17:36:09+00', 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (19, 'ip928uk2jvki', 'carol', NULL, 'sweep-2', 'train', '{"name": "sweep-2", "user": "carol", "image": "img1", "command": "python train.py", "params": [["lr", "1e-3"]]}', NULL, 'vision', 0, 'sweep-4mx4j69nljkr', 2, NULL, NULL, '[]', false, NULL, 0, '/', '374ab9aad78a053d1fb8d5bfd263d22d', 1, 1, 0, NULL, NULL, 'queued', NULL, 1, '{}', NULL, '2026-11-30 17:36:09+00', NULL, NULL, NULL, 'b769383abcd2d2af8ddba60255e0e470', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (17, 'ey4w1me3eptr', 'carol', NULL, 'sweep-0', 'train', '{"name": "sweep-0", "user": "carol", "image": "img1", "command": "python train.py", "params": [["lr", "0.1"]]}', NULL, 'vision', 0, 'sweep-4mx4j69nljkr', 0, NULL, NULL, '[]', false, NULL, 0, '/', '374ab9aad78a053d1fb8d5bfd263d22d', 1, 1, 0, NULL, NULL, 'succeeded', NULL, 0, '{}', NULL, '2026-11-30 17:36:09+00', '2026-11-30 17:41:10+00', NULL, NULL, 'b769383abcd2d2af8ddba60255e0e470', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (18, 'slvgxk8r96s6', 'carol', NULL, 'sweep-1', 'train', '{"name": "sweep-1", "user": "carol", "image": "img1", "command": "python train.py", "params": [["lr", "1e-2"]]}', NULL, 'vision', 0, 'sweep-4mx4j69nljkr', 1, NULL, NULL, '[]', false, NULL, 0, '/', '374ab9aad78a053d1fb8d5bfd263d22d', 1, 1, 0, NULL, NULL, 'running', NULL, 0, '{}', NULL, '2026-11-30 17:36:09+00', NULL, NULL, NULL, 'b769383abcd2d2af8ddba60255e0e470', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (20, 'ngn59sxslklu', 'carol', NULL, 'pipeline-train', 'train', '{"name": "pipeline-train", "user": "carol", "image": "img1", "command": "python train.py", "hold": true}', NULL, 'vision', 0, NULL, NULL, NULL, '["east","west"]', '[]', true, NULL, 0, '/', 'e647085a2b4e8e1587a93ed16b788756', 1, 1, 0, NULL, NULL, 'saved', '{"code":"saved","message":"saved until it is released"}', 0, '{}', NULL, '2026-11-30 17:41:21+00', NULL, NULL, NULL, '2c7012b33f3cdc8953d7fbe2dc28f7a2', false, NULL, 'direct', false, 'pipeline-d2myu7j7qj1z', 'train');
INSERT INTO public.jobs VALUES (21, 'im5j9i5k6xuy', 'carol', NULL, 'pipeline-evaluate', 'train', '{"name": "pipeline-evaluate", "user": "carol", "image": "img1", "command": "python train.py", "hold": true, "after": ["ngn59sxslklu"]}', NULL, 'vision', 0, NULL, NULL, NULL, '["east","west"]', '[]', true, NULL, 1, '/', 'e647085a2b4e8e1587a93ed16b788756', 1, 1, 0, NULL, NULL, 'saved', '{"code":"saved","message":"saved until it is released"}', 0, '{}', NULL, '2026-11-30 17:41:21+00', NULL, NULL, NULL, '2c7012b33f3cdc8953d7fbe2dc28f7a2', false, NULL, 'direct', false, 'pipeline-d2myu7j7qj1z', 'evaluate');
INSERT INTO public.jobs VALUES (22, 'fh5stlrs6t4p', 'dave', NULL, 'waits-for-west', 'train', '{"name": "waits-for-west", "user": "dave", "image": "img1", "command": "python train.py", "platforms": ["west"]}', NULL, NULL, 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '644d859d15db07eed145c523cfde3fbe', 1, 1, 0, NULL, NULL, 'queued', NULL, 1, '{}', NULL, '2026-11-30 17:41:21+00', NULL, NULL, NULL, '068a3e8046f4abb3cf93bc2fc346fd63', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (23, 'm4jw0amzxg2p', 'dave', NULL, 'stopping', 'train', '{"name": "stopping", "user": "dave", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}', NULL, NULL, 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '0636d721ec356b74deb4870fede7161d', 1, 1, 0, NULL, NULL, 'stopping', '{"code":"stopped_by_user","message":"stopped by dave"}', 0, '{}', '{"code":"stopped_by_user","message":"stopped by dave"}', '2026-11-30 17:41:21+00', NULL, NULL, NULL, '5d969719b34edca9438e8aa7145fc28a', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (24, 'v3yivf40t7vx', 'alice', NULL, 'outcome-unknown', 'train', '{"name": "outcome-unknown", "user": "alice", "resources": {"card": "A100"}, "image": "img1", "command": "python train.py"}', NULL, 'vision', 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', 'a39a8ddc3c5a58d80205e57efe12410f', 1, 1, 0, NULL, NULL, 'submitting', '{"code":"outcome_unknown","message":"east may or may not have created the job (POST /openaiserver/v1/trainmanage/trainjob: the connection was dropped); looking it up"}', 0, '{}', NULL, '2026-11-30 17:41:24+00', NULL, NULL, NULL, '8ac87d84a19e936594ecaf5b7dbb40d5', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (25, 'oabdlm0bgjnl', 'dave', NULL, 'not-sent-yet', 'train', '{"name": "not-sent-yet", "user": "dave", "image": "img1", "command": "python train.py"}', NULL, NULL, 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '6d7c85cdda9c9be4970ac4360ef67447', 1, 1, 0, NULL, NULL, 'submitting', NULL, 0, '{}', NULL, '2026-11-30 17:41:24+00', NULL, NULL, NULL, 'fb5e7e53be7297a79410058b44bf5bc1', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (26, 't3vuofgi8cml', 'dave', NULL, 'not-placed-yet', 'train', '{"name": "not-placed-yet", "user": "dave", "image": "img1", "command": "python train.py", "priority": -1}', NULL, NULL, -1, NULL, NULL, NULL, NULL, '[]', false, NULL, 0, '/', '6ddd399c43dae5373206685090026722', 1, 1, 0, NULL, NULL, 'queued', NULL, 1, '{}', NULL, '2026-11-30 17:41:24+00', NULL, NULL, NULL, 'dc3da28f3fa31dfdec68b9b282d809a2', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.jobs VALUES (27, 'lwjkov09iigq', 'alice', NULL, 'not-staged-yet', 'train', '{"name": "not-staged-yet", "user": "alice", "image": "img1", "command": "python train.py", "workdir": ".", "snapshot": "0ef8fc771a728d1c4b22a38857fa39af068246290532553fa3271d77355f705a", "inputs": {"weights": "e6u0ulqbvn42"}}', NULL, 'vision', 0, NULL, NULL, NULL, NULL, '[]', false, NULL, 1, '/', 'e5bbc8a946a1be5ed1c7d4788c3e38c3', 1, 1, 0, NULL, NULL, 'queued', '{"code":"dependency","message":"waiting for 1 of the jobs in its `after` or `inputs` to succeed"}', 0, '{}', NULL, '2026-11-30 17:41:24+00', NULL, NULL, NULL, '01aa9985ff176ee89e2d20142939b4d7', false, NULL, 'direct', false, NULL, NULL);
INSERT INTO public.lanes VALUES ('8814490a4ee49f7f3c44e892c9724fdb-first', 'bob', 'speech', 0, true, 1, 13, '2026-11-30 17:36:08+00', 1, 21600000000, 21600, '[[[["user","bob"],"jobs"],1.0]]', '2026-11-30 23:36:08+00', 27, '[["user","bob"]]');
INSERT INTO public.lanes VALUES ('b769383abcd2d2af8ddba60255e0e470', 'carol', 'vision', 0, false, 1, 19, '2026-11-30 17:41:10+00', 1, NULL, 0, '[[[["sweep","sweep-4mx4j69nljkr"],""],1.0]]', NULL, 28, '[["sweep","sweep-4mx4j69nljkr"]]');
INSERT INTO public.lanes VALUES ('068a3e8046f4abb3cf93bc2fc346fd63', 'dave', NULL, 0, false, 1, 22, '2026-11-30 17:41:21+00', 1, NULL, 0, '[[[["platform","west"],"closed"],1.0]]', NULL, 32, '[["platform","west"]]');
INSERT INTO public.ledger VALUES (1, '2026-11-30 17:00:00+00', 'charge', '2026-11', 'rd285a6rjnb9', 'across-months', 'pcm12y82rd285a6rjnb900000', 'k60f7b5e03b75f510fd9a8f58b1f8e31', 'alice', 'vision', 'train', 'east', 'GPU', 4, 2, 3750000, 14400000000, 30000000, false, NULL, NULL);
INSERT INTO public.ledger VALUES (2, '2026-11-30 17:00:00+00', 'charge', '2026-12', 'rd285a6rjnb9', 'across-months', 'pcm12y82rd285a6rjnb900000', 'k60f7b5e03b75f510fd9a8f58b1f8e31', 'alice', 'vision', 'train', 'east', 'GPU', 4, 2, 3750000, 3600000000, 7500000, false, NULL, NULL);
INSERT INTO public.ledger VALUES (3, '2026-11-30 17:00:00+00', 'correction', '2026-12', 'rd285a6rjnb9', 'across-months', 'pcm12y82rd285a6rjnb900000', 'k60f7b5e03b75f510fd9a8f58b1f8e31', 'alice', 'vision', 'train', 'east', 'GPU', 4, 2, NULL, 0, -1500000, false, 'a slow node', 'operator');
INSERT INTO public.ledger VALUES (4, '2026-11-30 17:10:02+00', 'charge', '2026-12', 'xd6wscak0fkd', 'failed', 'pcm12y82xd6wscak0fkd00000', 'kcea15be74bcbe99e8ce29048cfae63c', 'bob', 'speech', 'inference', 'east', 'CPU', 0, 1, 500000, 601000000, 83472, false, NULL, NULL);
INSERT INTO public.ledger VALUES (5, '2026-11-30 17:20:05+00', 'charge', '2026-12', 'xd6wscak0fkd', 'failed', 'pcm12y82xd6wscak0fkd00001', 'k860654e89be1c40616b6d380f3c7358', 'bob', 'speech', 'inference', 'east', 'CPU', 0, 1, 500000, 601000000, 83472, false, NULL, NULL);
INSERT INTO public.ledger VALUES (6, '2026-11-30 17:35:06+00', 'charge', '2026-12', 'pzotk0v9wfk2', 'stopped', 'pcm12y82pzotk0v9wfk200000', 'kf958bcaba675a2ec827938df0c3d4fc', 'carol', 'vision', 'benchmark', 'west', 'CPU', 0, 1, 1000000, 900000000, 250000, false, NULL, NULL);
INSERT INTO public.ledger VALUES (7, '2026-11-30 17:36:07+00', 'charge', '2026-12', 'e6u0ulqbvn42', 'round-trip', 'pcm12y82e6u0ulqbvn4200000', 'k8e25ab03d8495f400b704c73e415b49', 'alice', 'vision', 'train', 'east', 'CPU', 0, 1, 500000, 60000000, 8333, false, NULL, NULL);
INSERT INTO public.ledger VALUES (8, '2026-11-30 17:41:10+00', 'charge', '2026-12', 'ey4w1me3eptr', 'sweep-0', 'pcm12y82ey4w1me3eptr00000', 'k6f8fd2b71ed4ebbecf99989c1e23cb9', 'carol', 'vision', 'train', 'east', 'CPU', 0, 1, 500000, 301000000, 41806, false, NULL, NULL);
INSERT INTO public.log_chunks VALUES ('pcm12y82rd285a6rjnb900000', 22, '\x65706f636820310ae58786e7a1aee78e8720302e390a');
INSERT INTO public.log_chunks VALUES ('pcm12y82zi90te5qkhoj00000', 15, '\x7468652066697273742068616c660a');
INSERT INTO public.logs VALUES ('pcm12y82rd285a6rjnb900000', 'east', '22', 22, true, '2026-11-30 17:10:02+00', NULL, NULL, NULL, NULL, '2026-11-30 17:10:02+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.logs VALUES ('pcm12y82xd6wscak0fkd00001', 'east', NULL, 0, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-11-30 17:20:06+00', '\x0a73746570203138390a73746570203139300a73746570203139310a73746570203139320a73746570203139330a73746570203139340a73746570203139350a73746570203139360a73746570203139370a73746570203139380a73746570203139390a', false, 1690);
INSERT INTO public.logs VALUES ('pcm12y82zi90te5qkhoj00000', 'east', '15', 15, false, '2026-11-30 17:36:08+00', NULL, NULL, NULL, NULL, '2026-11-30 17:36:08+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.managers VALUES ('carol', 'vision');
INSERT INTO public.members VALUES ('bob', 'speech');
INSERT INTO public.members VALUES ('carol', 'vision');
INSERT INTO public.members VALUES ('alice', 'vision');
INSERT INTO public.orgs VALUES ('vision');
INSERT INTO public.orgs VALUES ('speech');
INSERT INTO public.pipelines VALUES (1, 'pipeline-d2myu7j7qj1z', 'carol', 'vision', 'pipeline', 'pipeline', '{"name": "pipeline", "key": "pipeline", "user": "carol", "steps": {"train": {"image": "img1", "command": "python train.py", "hold": true}, "evaluate": {"image": "img1", "command": "python train.py", "hold": true, "after": ["train"]}}}', '{"train": [], "evaluate": ["train"]}', '2026-11-30 17:41:21+00');
INSERT INTO public.platforms VALUES ('east', 'octopus', '1001', '{"kinds":{"train":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"inference":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"benchmark":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"notebook":{"carries":["code","env","dataset","shell","command","secrets","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]}},"extras":["images","algorithms","datasets","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null,"enters_folder":false,"collects":["output"],"keeps_checkpoints":true,"checkpoints_need_files":false}', NULL, false, '2026-11-30 17:41:44+00', 'ok', NULL, NULL, 0, '2026-11-30 17:41:24+00', '2026-11-30 17:41:21+00', '{"platform":"east","at":"2026-11-30T17:41:21Z","error":null,"offered":6,"added":0,"changed":0,"withdrawn":0,"set_aside":[]}', '"1000.000000"', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.platforms VALUES ('west', 'octopus', 'west', '{"kinds":{"train":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"inference":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"benchmark":{"carries":["code","script","env","params","dataset","setup","shell","command","secrets","resources.nodes","image","inputs","model","workdir"],"needs":[["image"],["script","command"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+(/[^\\x00]*)?","description":"algorithm:version or algorithm:version/folder"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"service":{"carries":["model","service.framework"],"needs":[["model"],["service.framework"]],"several":[],"syntax":{"model":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"service.framework":{"pattern":"(?ai:pytorch|tensorflow)","description":"pytorch or tensorflow"}},"unique_names":true,"remedies":{},"only_with_workdir":[]},"notebook":{"carries":["code","env","dataset","shell","command","secrets","image"],"needs":[["image"]],"several":[],"syntax":{"image":{"pattern":"\\S+","description":"an image''s id or URL"},"code":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"},"dataset":{"pattern":"[^\\s:/]+:[^\\s:/]+","description":"id:version"}},"unique_names":true,"remedies":{},"only_with_workdir":[]}},"extras":["images","algorithms","datasets","balance"],"serial_creates":false,"forgets_after":null,"log_lag":"PT2S","usual_shell":null,"enters_folder":false,"collects":["output"],"keeps_checkpoints":true,"checkpoints_need_files":false}', NULL, false, '2026-11-30 17:41:44+00', 'ok', NULL, NULL, 0, '2026-11-30 17:41:24+00', '2026-11-30 17:41:21+00', '{"platform":"west","at":"2026-11-30T17:41:21Z","error":null,"offered":6,"added":0,"changed":0,"withdrawn":0,"set_aside":[]}', '"2000.000000"', '{"actor":"operator","reason":"new drivers","until":"2026-11-30T17:43:21Z","drain":false}', NULL, NULL, '{"A100":64}', NULL, NULL);
INSERT INTO public.poll_parts VALUES ('east', 'm', NULL, NULL, '2026-11-30 17:41:24+00');
INSERT INTO public.poll_parts VALUES ('east', 's', NULL, NULL, '2026-11-30 17:41:24+00');
INSERT INTO public.poll_parts VALUES ('east', 'u', NULL, NULL, '2026-11-30 17:41:24+00');
INSERT INTO public.poll_parts VALUES ('east', 'z', NULL, NULL, '2026-11-30 17:41:24+00');
INSERT INTO public.poll_parts VALUES ('west', 'c', NULL, NULL, '2026-11-30 17:41:24+00');
INSERT INTO public.queue_changes VALUES (45, 0, '{"lanes":["dc3da28f3fa31dfdec68b9b282d809a2"],"freed":[],"known_from_pass":null,"new_rules":[],"all_rules":false}');
INSERT INTO public.queues VALUES (1, 'east', '', 'common-pool', 'CPU', '');
INSERT INTO public.queues VALUES (2, 'east', '', 'common-pool', 'GPU', 'A100');
INSERT INTO public.queues VALUES (3, 'east', '', 'common-pool', 'ILUVATAR-GPGPU', 'BI-V100');
INSERT INTO public.queues VALUES (4, 'east', '', 'common-pool', 'NPU', 'ASCEND910');
INSERT INTO public.queues VALUES (5, 'west', '', 'common-pool', 'CPU', '');
INSERT INTO public.queues VALUES (6, 'west', '', 'common-pool', 'GPU', 'A100');
INSERT INTO public.queues VALUES (7, 'west', '', 'common-pool', 'ILUVATAR-GPGPU', 'BI-V100');
INSERT INTO public.queues VALUES (8, 'west', '', 'common-pool', 'NPU', 'ASCEND910');
INSERT INTO public.queues VALUES (9, 'west', '', '', 'GPU', 'H100');
INSERT INTO public.queues VALUES (10, 'east', '', '', 'GPU', 'V100');
INSERT INTO public.quotas VALUES ('user', '', '{"kinds":[],"platforms":[],"accelerators":[]}', false, 20, NULL, NULL, NULL, NULL);
INSERT INTO public.quotas VALUES ('user', 'bob', '{"kinds":[],"platforms":[],"accelerators":[]}', false, 1, NULL, NULL, NULL, NULL);
INSERT INTO public.quotas VALUES ('org', 'vision', '{"kinds":["train"],"platforms":["east"],"accelerators":["GPU"]}', false, NULL, 16, NULL, NULL, NULL);
INSERT INTO public.quotas VALUES ('org', 'speech', '{"kinds":[],"platforms":[],"accelerators":[]}', false, NULL, NULL, 500250000, true, NULL);
INSERT INTO public.quotas VALUES ('user', 'alice', '{"kinds":[],"platforms":[],"accelerators":[]}', true, NULL, 32, NULL, NULL, '2026-12-07 12:00:00+00');
INSERT INTO public.receipts VALUES ('2d566c4f97d84c6bc20569331f5260ee5e6bacc6a6773fcf546558ad60038564', 'b109b053510fa5b204017e83cd818a02b52eb1cc580efdcaf030668c5a054cbf', '2026-11-30 12:00:00+00', 201, '\x7b226964223a22616336657a6f373074307561222c226e616d65223a227468726f7567682d7468652d736572766572222c226b6579223a6e756c6c2c2275736572223a226572696e222c226f7267223a6e756c6c2c2273776565705f6964223a6e756c6c2c226b696e64223a22747261696e222c227374617465223a227361766564222c22726561736f6e223a7b22636f6465223a227361766564222c226d657373616765223a22736176656420756e74696c2069742069732072656c6561736564227d2c22706172616d73223a7b7d2c22656e64706f696e74223a6e756c6c2c22637265617465645f6174223a22323032362d31312d33305431323a30303a30302e3030305a222c22656e6465645f6174223a6e756c6c2c22636f7374223a22302e3030222c2263616e64696461746573223a5b7b22706c6174666f726d223a2265617374222c22636c75737465725f6964223a2231303031227d2c7b22706c6174666f726d223a2277657374222c22636c75737465725f6964223a2277657374227d5d2c22617474656d707473223a5b5d2c22706970656c696e655f6964223a6e756c6c2c2273746570223a6e756c6c2c227072696f726974697a6564223a66616c73652c226c6162656c73223a7b7d2c22656e765f6e616d6573223a5b5d2c22646f63756d656e74223a7b226e616d65223a227468726f7567682d7468652d736572766572222c2275736572223a226572696e222c22696d616765223a22696d6731222c22636f6d6d616e64223a22707974686f6e20747261696e2e7079222c22686f6c64223a747275657d2c226f757470757473223a6e756c6c2c226d657472696373223a7b7d2c227761726e696e6773223a5b5d7d');
INSERT INTO public.reservations VALUES ('bcp0j8u6v8z3', '[["user","bob"],"jobs"]', '[[[["user","bob"],"jobs"],1]]', 13, '8814490a4ee49f7f3c44e892c9724fdb-first', 'bob', 0, true, '2026-11-30 17:36:08+00', '2026-11-30 23:36:08+00', '2026-12-01 05:36:08+00', '2026-11-30 23:36:08+00', NULL, NULL);
INSERT INTO public.restarts VALUES ('cbkp8i0jo87y', 'pzotk0v9wfk2');
INSERT INTO public.scene_orgs VALUES ('npu', 'speech');
INSERT INTO public.scene_specs VALUES ('npu', 5);
INSERT INTO public.scenes VALUES ('npu', 'train');
INSERT INTO public.scheduler VALUES (1, 36, '0a6e97161831b5c0', '{"east":["3c02bac694e165f7","26a2267eb8c8296c"],"west":["81bf5f29f949eb48","26a2267eb8c8296c"]}', '', '2026-11-30 17:41:10+00');
INSERT INTO public.schedules VALUES ('alice', 'nightly', '0 2 * * *', 'UTC', 'replace', '{"user": "alice", "image": "img1", "command": "python train.py"}', '/', 'direct', '2026-11-30 12:00:00+00', NULL, '2026-11-30 12:00:00+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.secrets VALUES ('alice', 'API_KEY', 'e1fc1ec8cca92657', '2cec1402d6d2:sXuIUUvRKlSGabE49N3aowrf8F9ehDuDMi1pV4eyvzTFJDsugq0ghHDzjsKz+rUBddKi/cORuYo=', '2026-11-30 12:00:00+00');
INSERT INTO public.sent_secrets VALUES ('owtt9c0n2txo', 'e1fc1ec8cca92657', 'alice', 'API_KEY', '2cec1402d6d2:sXuIUUvRKlSGabE49N3aowrf8F9ehDuDMi1pV4eyvzTFJDsugq0ghHDzjsKz+rUBddKi/cORuYo=');
INSERT INTO public.sessions VALUES ('ec70a3fe3ef7331f2fe7d5c60db1351819487b7c87e1ec866a84c84578e01fe3', 'tok-34fad0d76f519a4d', false, '2026-11-30 12:00:00+00', '2026-12-07 12:00:00+00');
INSERT INTO public.shares VALUES ('2026-11-30', 'speech', 'bob', 1202);
INSERT INTO public.shares VALUES ('2026-11-30', 'vision', 'alice', 72060);
INSERT INTO public.shares VALUES ('2026-11-30', 'vision', 'carol', 1201);
INSERT INTO public.snapshot_jobs VALUES ('1a659772f28dc6fe098488ceaaf559d1', 'o0hmje5kxrg4');
INSERT INTO public.snapshot_jobs VALUES ('1a659772f28dc6fe098488ceaaf559d1', 'e6u0ulqbvn42');
INSERT INTO public.snapshot_jobs VALUES ('1a659772f28dc6fe098488ceaaf559d1', 'lwjkov09iigq');
INSERT INTO public.snapshot_pins VALUES ('1a659772f28dc6fe098488ceaaf559d1', 'a holder');
INSERT INTO public.snapshots VALUES ('1a659772f28dc6fe098488ceaaf559d1', 'alice', '0ef8fc771a728d1c4b22a38857fa39af068246290532553fa3271d77355f705a', 'stored', 1, 8, '2026-11-30 12:00:00+00');
INSERT INTO public.sources VALUES ('e6u0ulqbvn42', 'mj83kjsf8a8t');
INSERT INTO public.sources VALUES ('e6u0ulqbvn42', 'lwjkov09iigq');
INSERT INTO public.specs VALUES (1, 'east', '', 'common-pool', 'cpu-4', '["train","inference","notebook","service","benchmark"]', 'CPU', NULL, 0, 4, 34359738368, NULL, 4294967296, NULL, NULL, '"0.5"', '{"name": "4 CPUs"}', 'on_shelf', true, 500000, false, true, 1, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (2, 'east', '', 'common-pool', 'a100-1', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 1, 8, 68719476736, NULL, 8589934592, NULL, NULL, '"2"', '{"name": "1xA100"}', 'on_shelf', true, 2000000, false, true, 2, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (4, 'east', '', 'common-pool', 'a100-80g-1', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 1, 8, 68719476736, 85899345920, 8589934592, NULL, NULL, '"3"', '{"name": "1xA100 80G"}', 'on_shelf', true, 3000000, false, true, 2, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (5, 'east', '', 'common-pool', 'ascend910-1', '["train","inference","notebook","service","benchmark"]', 'NPU', 'ASCEND910', 1, 24, 206158430208, NULL, 25769803776, NULL, NULL, '"1.5"', '{"name": "1xAscend 910"}', 'on_shelf', true, 1500000, false, true, 4, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (7, 'west', '', 'common-pool', 'cpu-4', '["train","inference","notebook","service","benchmark"]', 'CPU', NULL, 0, 4, 34359738368, NULL, 4294967296, NULL, NULL, '"0.5"', '{"name": "4 CPUs"}', 'on_shelf', true, 1000000, false, true, 5, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (8, 'west', '', 'common-pool', 'a100-1', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 1, 8, 68719476736, NULL, 8589934592, NULL, NULL, '"2"', '{"name": "1xA100"}', 'on_shelf', true, 4000000, false, true, 6, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (9, 'west', '', 'common-pool', 'a100-2', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 2, 16, 137438953472, NULL, 17179869184, NULL, NULL, '"4"', '{"name": "2xA100"}', 'on_shelf', true, 8000000, false, true, 6, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (10, 'west', '', 'common-pool', 'a100-80g-1', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 1, 8, 68719476736, 85899345920, 8589934592, NULL, NULL, '"3"', '{"name": "1xA100 80G"}', 'on_shelf', true, 6000000, false, true, 6, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (11, 'west', '', 'common-pool', 'ascend910-1', '["train","inference","notebook","service","benchmark"]', 'NPU', 'ASCEND910', 1, 24, 206158430208, NULL, 25769803776, NULL, NULL, '"1.5"', '{"name": "1xAscend 910"}', 'on_shelf', true, 3000000, false, true, 8, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (12, 'west', '', 'common-pool', 'bi-v100-1', '["train","inference","notebook","service","benchmark"]', 'ILUVATAR-GPGPU', 'BI-V100', 1, 8, 68719476736, NULL, 8589934592, NULL, NULL, '"1"', '{"name": "1xBI-V100"}', 'on_shelf', true, 2000000, false, true, 7, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (3, 'east', '', 'common-pool', 'a100-2', '["train","inference","notebook","service","benchmark"]', 'GPU', 'A100', 2, 16, 137438953472, NULL, 17179869184, NULL, NULL, '"4"', '{"name": "2xA100"}', 'on_shelf', true, 3750000, true, true, 2, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (6, 'east', '', 'common-pool', 'bi-v100-1', '["train","inference","notebook","service","benchmark"]', 'ILUVATAR-GPGPU', 'BI-V100', 1, 8, 68719476736, NULL, 8589934592, NULL, NULL, '"1"', '{"name": "1xBI-V100"}', 'off_shelf', true, 1000000, false, true, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (13, 'west', '', '', 'h100-8', '["train"]', 'GPU', 'H100', 8, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"rack": "7"}', 'unverified', true, NULL, false, false, 9, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.specs VALUES (14, 'east', '', '', 'past-e4d35f06f624', '[]', 'GPU', 'V100', 4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{}', 'off_shelf', false, NULL, false, false, 10, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.spending VALUES ('2026-11', 'alice', 'vision', 'train', 'east', 'GPU', 30000000);
INSERT INTO public.spending VALUES ('2026-12', 'alice', 'vision', 'train', 'east', 'GPU', 6000000);
INSERT INTO public.spending VALUES ('2026-12', 'bob', 'speech', 'inference', 'east', 'CPU', 166944);
INSERT INTO public.spending VALUES ('2026-12', 'carol', 'vision', 'benchmark', 'west', 'CPU', 250000);
INSERT INTO public.spending VALUES ('2026-12', 'alice', 'vision', 'train', 'east', 'CPU', 8333);
INSERT INTO public.spending VALUES ('2026-12', 'carol', 'vision', 'train', 'east', 'CPU', 41806);
INSERT INTO public.stagings VALUES ('e6u0ulqbvn42/0/0/east', 'east', 'e6u0ulqbvn42', 0, 0, '{"source_id":"cpu-4","kinds":["service","notebook","train","inference","benchmark"],"centre":"","queue":"common-pool","accelerator":"CPU","card":null,"cards":0,"cpu":4.0,"memory_bytes":34359738368,"card_memory_bytes":null,"shared_memory_bytes":4294967296,"internet":null,"max_nodes":null,"max_runtime":null,"default_cpu":null,"default_memory_bytes":null,"default_memory_per_cpu_bytes":null,"cpu_step":null,"price":"0.5","detail":{"name":"4 CPUs"},"id":1,"platform":"east","status":"on_shelf","available":true,"unit_price":"0.500000","priced_by_operator":false,"synced":true}', '{}', '{"workspace": "default-workspace"}', '2026-11-30 17:35:06+00', '{"algorithm": "5553a161db324562b29dde99047981f5:V1"}', 0, '2026-12-01 17:36:07+00', NULL);
INSERT INTO public.strays VALUES ('east', 'k54458e0201e422953f57c66e0b3c1a3', 'pcm12y82zzzzzzzzzzzz00000', 'train', NULL, '2026-11-30 17:41:16+00', NULL);
INSERT INTO public.sweeps VALUES ('sweep-4mx4j69nljkr', 'carol', 'sweep', 'sweep', '{"name": "sweep", "key": "sweep", "user": "carol", "image": "img1", "command": "python train.py", "sweep": {"grid": [["lr", ["0.1", "1e-2", "1e-3"]]], "max_parallel": 1, "pause_after_failures": 2}}', '2026-11-30 17:36:09+00', 1, 2, 0, false);
INSERT INTO public.tokens VALUES ('tok-5e9e42c9747afa6e', 'carol', '278317a4175027c40d8dc18a3a0563f5159037f26ca38ccdbab762ff6e50e227', 'a laptop', false, '2026-11-30 12:00:00+00', '2027-02-28 12:00:00+00', '2026-11-30 12:00:00+00');
INSERT INTO public.tokens VALUES ('tok-34fad0d76f519a4d', 'carol', 'cb0c71e3d5f0f54cd5719d10ce441736a2582f6a394cb62982a79e14aa9ed368', NULL, false, '2026-11-30 12:00:00+00', '2027-02-28 12:00:00+00', NULL);
INSERT INTO public.tokens VALUES ('tok-e1ebf9a0b232b906', 'portal', 'bb0981e9a281b49b6551c2873b46225b234d7a6bc59649bb6f50711f12a4a79b', NULL, false, '2026-11-30 12:00:00+00', '2036-11-27 12:00:00+00', NULL);
INSERT INTO public.users VALUES ('carol', 'carol', 'user', false, '2026-11-30 12:00:00+00', NULL);
INSERT INTO public.users VALUES ('vera', 'vera', 'viewer', true, '2026-11-30 12:00:00+00', 'https://id.example.org#7c1e52');
INSERT INTO public.users VALUES ('portal', 'portal', 'service', false, '2026-11-30 12:00:00+00', NULL);
INSERT INTO public.waits VALUES ('8814490a4ee49f7f3c44e892c9724fdb-first', '{"code":"quota","message":"over user bob''s limit of 1 active job: 1 in use by zi90te5qkhoj"}');
INSERT INTO public.waits VALUES ('b769383abcd2d2af8ddba60255e0e470', '{"code":"max_parallel","message":"sweep-4mx4j69nljkr is at its max_parallel of 1"}');
INSERT INTO public.waits VALUES ('068a3e8046f4abb3cf93bc2fc346fd63', '{"code":"cordoned","message":"west is cordoned by operator until 2026-11-30T17:43:21.000Z: new drivers"}');
INSERT INTO public.webhooks VALUES ('upstream', 71, 3, '2026-11-30 17:41:24+00', 'HTTP 503');
INSERT INTO public.workers VALUES ('987b3866084d456799577f073ed65667', 'worker-1', '["pcm.control","pcm.platform.east","pcm.platform.west"]', '2026-11-30 17:41:44+00', '{"pcm.platform.east":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms.east.type":"octopus","platforms.east.auto_shelve":"true","platforms.east.price_factor":"1","platforms.east.sync_interval":"1h","platforms.east.cluster_id":"1001","platforms.east.poll_interval":"1s","platforms.east.request_timeout":"20s","platforms.east.lookup_grace":"10s","platforms.east.rate_limit":"not set","platforms.east.max_active":"not set","platforms.east.max_cards":"not set","platforms.east.url":"https://east.example.org","platforms.east.ca_file":"not set","platforms.east.username":"pcm@example.test","platforms.east.pool":"common-pool","platforms.east.workspace":"default-workspace","platforms.east.log_lag":"2s","platforms.east.output_lag":"1m","platforms.east.addr":"not set","secret_key":""},"pcm.platform.west":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms.west.type":"octopus","platforms.west.auto_shelve":"true","platforms.west.price_factor":"2","platforms.west.sync_interval":"1h","platforms.west.cluster_id":"not set","platforms.west.poll_interval":"1s","platforms.west.request_timeout":"20s","platforms.west.lookup_grace":"10s","platforms.west.rate_limit":"not set","platforms.west.max_active":"not set","platforms.west.url":"https://west.example.org","platforms.west.ca_file":"not set","platforms.west.username":"pcm@example.test","platforms.west.pool":"common-pool","platforms.west.workspace":"default-workspace","platforms.west.log_lag":"2s","platforms.west.output_lag":"1m","platforms.west.addr":"not set","secret_key":""},"pcm.control":{"broker_url":"not set","lease":"20s","timezone":"Asia/Shanghai","require_org":"false","storage":"not set","platforms":"east, west","retention.events":"not set","retention.deliveries":"7d","retention.logs":"not set","retention.snapshots":"30d","retention.outputs":"90d"}}', '{"pcm.control":[],"pcm.platform.east":[],"pcm.platform.west":[]}');
SELECT pg_catalog.setval('public.audit_id_seq', 43, true);
SELECT pg_catalog.setval('public.deliveries_id_seq', 8, true);
SELECT pg_catalog.setval('public.events_id_seq', 79, true);
SELECT pg_catalog.setval('public.findings_id_seq', 1, false);
SELECT pg_catalog.setval('public.jobs_seq_seq', 27, true);
SELECT pg_catalog.setval('public.ledger_id_seq', 8, true);
SELECT pg_catalog.setval('public.pipelines_seq_seq', 1, true);
SELECT pg_catalog.setval('public.queue_changes_id_seq', 45, true);
SELECT pg_catalog.setval('public.queues_id_seq', 10, true);
SELECT pg_catalog.setval('public.specs_id_seq', 14, true);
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
