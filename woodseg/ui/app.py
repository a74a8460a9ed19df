"""The page, and serving it."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import gradio as gr
from starlette.routing import Mount

from woodseg.errors import WoodsegError
from woodseg.models.model import model_for
from woodseg.models.outputs import MASK_CLASSES
from woodseg.ui.api import add_endpoints
from woodseg.ui.examples import draw_examples
from woodseg.ui.server.routes import workbench_server
from woodseg.ui.server.sites import Sites
from woodseg.ui.service import KEEP_S, Service, tell_visitor

QUEUE_LENGTH = 64
TASKS = ("rings", "cells")
ROOT_JS = 'const root = window.gradio_config.root.replace(/[/]$/, "") + "/workbench/";'
START_JS = 'import(root + "static/main.js").then(main => main.start(element, root, props.task));'
TABS_JS = 'import(root + "static/tabs.js").then(tabs => tabs.followTabs(%s));'
CSS = """
.gradio-container .app { padding: 0 12px !important; }
.gradio-container .tabitem { padding: 8px 0 0 !important; }
.gradio-container .tabs { gap: 0; }
.gradio-container .tab-wrapper { margin-bottom: 0; }
.gradio-container .tab-container button.selected { color: var(--body-text-color); }
.workbench .html-container { padding: 0; }
.workbench { color-scheme: light; }
.dark .workbench { color-scheme: dark; }
"""
ExtraTab = Callable[[gr.Blocks], None]


def build_app(service: Service, extra_tabs: dict[str, ExtraTab], first: str = "rings") -> gr.Blocks:
    with gr.Blocks(
        title="woodseg", analytics_enabled=False, delete_cache=(600, KEEP_S), fill_width=True
    ) as page:
        with gr.Tabs(selected=first):
            for task in TASKS:
                with gr.Tab(task.title(), id=task):
                    gr.HTML(
                        js_on_load=ROOT_JS + START_JS,
                        apply_default_css=False,
                        elem_id=task,
                        elem_classes="workbench",
                        task=task,
                    )
            for title, fill in extra_tabs.items():
                with gr.Tab(title, id=title.lower()):
                    fill(page)
        add_endpoints(service)
        names = json.dumps([*TASKS, *map(str.lower, extra_tabs)])
        page.load(None, js=f"() => {{ {ROOT_JS} {TABS_JS % names} }}")
    return page.queue(max_size=QUEUE_LENGTH)


def serve(options: Namespace, extra_tabs: dict[str, ExtraTab] | None = None) -> None:
    host = options.host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    on_space = "SPACE_ID" in os.environ
    share = options.share or os.environ.get("GRADIO_SHARE", "").lower() == "true"
    service = Service(public=share or on_space or host not in ("127.0.0.1", "localhost", "::1"))
    if options.folder and service.public:
        raise WoodsegError("an app that others can reach serves no folder")
    if options.out and not options.folder:
        raise WoodsegError("--out is for the results of a FOLDER")
    if os.environ.get("SPACES_ZERO_GPU"):
        import spaces

        from woodseg.inference.zero_gpu import use_zero_gpu

        use_zero_gpu(spaces.GPU, tell_visitor)
    for task in MASK_CLASSES:  # a model that cannot be had should stop the start, not a visitor
        model_for(task, None)
    sites, first = Sites(service), "cells" if options.cells else "rings"
    if options.folder:
        first = sites.serve_folder(options.folder, options.out, first)
    else:
        draw_examples()
    sys.setswitchinterval(0.0005)  # so that an edit does not queue behind a batch at every step
    launch(
        build_app(service, extra_tabs or {}, first),
        sites,
        server_name=host,
        server_port=options.port,
        share=share,
        inbrowser=not (options.no_browser or on_space),
    )


def launch(page: gr.Blocks, sites: Sites, **where: Any) -> None:
    page.launch(
        theme=gr.themes.Default(
            primary_hue="amber",
            font=["system-ui", "sans-serif"],
            font_mono=["ui-monospace", "monospace"],
        ),
        css=CSS,
        max_file_size=sites.service.max_file_bytes,
        footer_links=["api"],
        run_history=False,
        ssr_mode=False,
        app_kwargs={"routes": [Mount("/workbench", workbench_server(sites))]},
        **where,
    )
