"""Endpoints for gradio_client: one image in, its tables out."""

import json
from dataclasses import replace
from typing import Any

import gradio as gr

import woodseg
from woodseg.images import read_image
from woodseg.images.scale import Scale, parse_year
from woodseg.ui.service import Service, explaining


def add_endpoints(service: Service) -> None:
    def measure(
        task: str, file: str, scale: str, model: str, last_year: str
    ) -> list[tuple[Any, dict[str, Any]]]:
        image = read_image(file, max_pixels=service.max_pixels)
        image = replace(image, scale=Scale.parse(scale)) if scale else image
        model = service.model_name(task, model)
        year = parse_year(str(last_year)) if last_year else None
        results: Any = service.in_turn(
            lambda: (
                woodseg.find_all_rings(image, model=model, last_year=year)
                if task == "rings"
                else [woodseg.find_cells(image, model=model, last_year=year)]
            )
        )
        return [
            (
                result,
                {"headline": result.headline, **result.provenance, "table": _records(result.table)},
            )
            for result in results
        ]

    def rings(image: str, scale: str = "", last_year: str = "", model: str = "") -> dict[str, Any]:
        """Measure tree rings. `scale` is text such as "0.16 mm" or "1200 dpi".

        The answer is for the first core on a scan, with any others under `other_cores`.
        """
        with explaining():
            found = measure("rings", image, scale, model, last_year)
        first, *others = (
            answer | {"boundaries": result.boundaries.round(2).tolist()} for result, answer in found
        )
        return first | {"other_cores": others}

    def cells(image: str, scale: str = "", model: str = "", last_year: str = "") -> dict[str, Any]:
        """Measure vessels and fibres. `scale` is text such as "0.85 µm"."""
        with explaining():
            [(result, answer)] = measure("cells", image, scale, model, last_year)
        return answer | {
            "summary": _records(result.summary),
            "by_ring": _records(result.ring_table),
        }

    for endpoint in (rings, cells):
        inputs = [gr.File(visible=False), *(gr.Textbox("", visible=False) for _ in range(3))]
        gr.Button(visible=False).click(
            endpoint, inputs, gr.JSON(visible=False), concurrency_id="api", concurrency_limit=1
        )


def _records(table: Any) -> Any:
    return json.loads(table.to_json(orient="records", double_precision=15))
