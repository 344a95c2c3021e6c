"""`groutwall serve`."""

import gc
import logging
import multiprocessing
import os
import shutil
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import uvicorn

from service import settings
from service.api.access import is_loopback
from service.api.logs import JsonLog
from service.api.protocol import BoundedProtocol
from service.commands.parsing import whole_number
from service.core.errors import InputError, ModelError
from service.core.limits import MIB

if TYPE_CHECKING:
    from fastapi import FastAPI

_DRAIN_SECONDS = 25  # inside the 30 s that Kubernetes and the compose file allow


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument(
        "--port", type=whole_number(0, 65535), default=8000, help="default: %(default)s"
    )
    parser.add_argument("--workers", type=whole_number(1, 64), default=1, metavar="N")
    parser.add_argument(
        "--allow-no-key",
        action="store_true",
        help="listen beyond this machine although GROUTWALL_API_KEY is not set",
    )


def run(arguments: Namespace) -> int:
    if not (is_loopback(arguments.host) or settings.api_key() or arguments.allow_no_key):
        raise InputError(
            f"other machines could reach {arguments.host or 'every address'} with no key; "
            f"set {settings.API_KEY}, or pass --allow-no-key"
        )
    os.environ[settings.WORKERS_HOST] = arguments.host
    if arguments.models:
        os.environ[settings.MODELS] = str(arguments.models)  # how worker processes learn it
    # After draining, uvicorn raises the signal again; this makes that a clean exit.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as cleanup:
        app: Any
        if arguments.workers == 1:
            app = worker_app()
        else:
            from service.api.app import create_app

            create_app()  # refuse once and clearly, not in every worker
            pool = cleanup.enter_context(TemporaryDirectory(prefix="groutwall-metrics-"))
            os.environ[settings.METRICS_FOLDER] = pool
            _start_log()
            app = f"{__name__}:{one_of_several.__name__}"
        uvicorn.run(
            app,
            factory=isinstance(app, str),
            host=arguments.host,
            port=arguments.port,
            workers=arguments.workers,
            http=BoundedProtocol,
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
    return 0


def one_of_several() -> "FastAPI":
    threading.Thread(target=_exit_with_the_service, name="orphan", daemon=True).start()
    return worker_app()


def worker_app() -> "FastAPI":
    """The app, in a process tuned to serve it."""
    gc.disable()  # start-up makes many objects and no garbage
    from service.api.app import create_app

    log = _start_log()
    try:
        app = create_app(log=log.write, host=os.environ[settings.WORKERS_HOST])
    except ModelError as error:
        raise ModelError(f"not starting: {error}") from error
    models, events = app.state.groutwall.models, logging.getLogger("groutwall")
    if not models.store.root.exists():
        events.warning("there is no model store at %s yet", models.store.root)
    for model in models.current.values():
        events.info("serving %s (%s)", model.id, model.card.basis)
    gc.freeze()  # so that no collection walks through them again
    gc.set_threshold(50_000)  # a batch makes many objects too, and few cycles
    gc.enable()
    # Freeing so large a block raises glibc's thresholds (mallopt(3), M_MMAP_THRESHOLD), so that a
    # batch reuses the last one's memory, and does not have the kernel clear new pages for it.
    bytes(30 * MIB)
    sys.setswitchinterval(0.0005)  # how long heavy work may keep the event loop waiting
    return app


def _exit_with_the_service() -> None:
    """End this worker if the service is killed outright, or it would keep the port for ever."""
    if service := multiprocessing.parent_process():
        service.join()
        shutil.rmtree(os.environ[settings.METRICS_FOLDER], ignore_errors=True)
        os._exit(1)


def _start_log() -> JsonLog:
    log = JsonLog()
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[log], force=True)
    logging.captureWarnings(True)
    return log
