"""Celery's settings, each with its reason. PCM's own are in `pcm.yaml`."""

from kombu import Exchange, Queue

from pcm.broker import EMBEDDED_URL, split_tls
from pcm.config import load_config
from pcm.domain.duties import CONTROL, CONTROL_QUEUE, Duty, queue_name
from pcm.services.dispatch.duty_table import DUTIES

pcm_config = load_config()
_embedded = pcm_config.broker_url is None

# Without these TLS options, kombu would accept any certificate. Flower reads them too.
broker_url, broker_use_ssl = split_tls(pcm_config.broker_url or EMBEDDED_URL)
broker_connection_retry_on_startup = True
broker_connection_max_retries = None
broker_channel_error_retry = True
broker_transport_options = (
    # The in-memory transport has no blocking read, so the worker polls it.
    {"polling_interval": 0.05}
    if _embedded
    else {
        # The message of a public task is the only copy until it is answered. If its worker
        # dies, another worker gets it after 15 s. Workers look for such messages every second,
        # where the default is every 100 s.
        "visibility_timeout": 15,
        "unacked_restore_interval": 1,
        "unacked_restore_throttle": 1,
        # A frozen Redis accepts connections and never answers.
        "socket_timeout": 5,
        "socket_connect_timeout": 2,
        "socket_keepalive": True,
    }
)

# Only the public tasks store a result. What a duty did is in the database, and in Flower.
result_backend = None if _embedded else broker_url
redis_backend_use_ssl = broker_use_ssl
result_expires = 3600
redis_socket_timeout = 5
redis_socket_connect_timeout = 2
task_ignore_result = True

# Whoever reaches the broker is trusted to send jobs, but not to send code.
accept_content = result_accept_content = ["json"]
task_serializer = result_serializer = event_serializer = "json"

task_default_queue = CONTROL_QUEUE
# Each queue gets its own exchange and routing key. By default they would all share those of the
# control queue, and so receive copies of its tasks.
task_queues = [
    Queue(name, Exchange(name), routing_key=name)
    for name in map(queue_name, (CONTROL, *pcm_config.platforms))
]
task_routes = ("workers.routing.route",)

# The work is mostly waiting on sockets, which suits threads. For speed, run a process per core.
# The threads pool ignores Celery's time limits, which is why every call has a time-out of its own.
worker_pool = "threads"
# A duty never takes more threads than its row says, so duties leave 16 for the public tasks.
worker_concurrency = (
    16
    + sum(each.threads for each in DUTIES.control.values())
    + sum(each.threads for each in DUTIES.platform.values()) * len(pcm_config.platforms)
)
worker_prefetch_multiplier = 1
# Duties are safe to repeat and leases decide who does the work, so a running task can go on when
# the connection to the broker is lost.
worker_cancel_long_running_tasks_on_connection_loss = False
worker_disable_rate_limits = True
worker_send_task_events = True

# One tick finds all that is due: polls, spec syncs, stops, time limits and lost wake-ups.
# It is safe to repeat, so two beats may run. Other processes cannot reach the embedded
# broker, so there it ticks faster to notice their jobs.
beat_schedule = {"tick": {"task": Duty.TICK.value, "schedule": 0.25 if _embedded else 1.0}}
beat_scheduler = "workers.beat:Ticker"
