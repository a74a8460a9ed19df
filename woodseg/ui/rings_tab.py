"""The Rings tab."""

from dataclasses import replace
from typing import Any, ClassVar

import gradio as gr
import numpy as np
import pandas as pd

from woodseg.batch.combine import stem_profile
from woodseg.errors import WoodsegError
from woodseg.rings import edit
from woodseg.rings.rays import Transect
from woodseg.rings.result import Rings
from woodseg.scale import parse_year
from woodseg.ui.session import Session
from woodseg.ui.workbench import Updates, Workbench

RADIUS, PATH = "Measure a radius", "Draw a path"


class RingsTab(Workbench):
    task = "rings"
    result_type = Rings
    upload_label = "A disc, a core, a CT stack or a saved result"
    scale_hint = "0.16 mm, or 1200 dpi"
    usual_ruler = "10 mm"
    legend = (
        "Blue boundaries are clear and pink ones doubtful. A green cross marks the pith, "
        "and a square a core's bark end. Draw a path from the pith end."
    )
    edits: ClassVar = {
        "Add ring": edit.add_ring,
        "Remove ring": edit.remove_ring,
        "Pull boundary": edit.pull_boundary,
        "Confirm ring": edit.confirm_ring,
        "Absent ring": edit.mark_absent,
        "Move pith": edit.move_pith,
    }
    other_tools = (RADIUS, PATH)

    def lay_out_settings(self) -> None:
        self.last_year = gr.Textbox(
            label="Year of the outermost ring", placeholder="such as 2024", max_lines=1
        )

    def lay_out_buttons(self) -> None:
        self.next_doubtful = gr.Button("Next doubtful", size="md", min_width=130)
        self.reverse = gr.Button("Swap bark end", size="md", min_width=130)

    def lay_out_figures(self) -> list[Any]:
        colours = {"ring": "#005aff", "latewood": "#8b4513"}
        self.plot = gr.LinePlot(
            x="ring", y="width", color="part", color_map=colours, height=260, show_label=False
        )
        self.ring_table = gr.Dataframe(
            interactive=False, max_height=420, show_label=False, elem_id="rings-table"
        )
        self.by_height = gr.Dataframe(interactive=False, max_height=420, label="By height")
        return [
            self.plot,
            self.ring_table,
            self.by_height,
            self.next_doubtful,
            self.reverse,
        ]

    def _wire(self) -> None:
        self.shown.append(self.last_year)
        super()._wire()
        self.on(self.last_year.submit, self._date, [self.last_year])
        self.on(self.last_year.blur, self._date, [self.last_year])
        self.on(self.next_doubtful.click, self._look_at_doubtful)
        self.on(self.reverse.click, self._reverse, [self.model], heavy=True)

    def table(self, session: Session) -> pd.DataFrame:
        rings: Rings = session.result
        return rings.table_with(*session.bearings_deg)

    def show_figures(self, session: Session) -> Updates:
        rings, table = session.result, self.table(session)
        when = "year" if "year" in table else "ring"
        parts = {f"width_{rings.unit}": "ring", f"latewood_{rings.unit}": "latewood"}
        widths = (
            table[[when, *parts]]
            .set_axis(["when", *parts.values()], axis=1)
            .melt("when", None, "part", "width")
        )
        by_height = self.extra_tables(session).get("by_height", pd.DataFrame())
        return {
            self.plot: gr.LinePlot(
                widths.dropna(),
                x="when",
                y="width",
                color="part",
                x_title=when,
                y_title=f"width ({rings.unit})",
                y_lim=[0, widths["width"].max() * 1.05],
                x_axis_format="d",
            ),
            self.ring_table: table.round(3),
            self.by_height: gr.update(value=by_height.round(3), visible=not by_height.empty),
            self.next_doubtful: gr.update(visible=bool(rings.doubtful.any())),
            self.reverse: gr.update(visible=not rings.is_disc),
        }

    def show_settings(self, session: Session) -> Updates:
        year = session.result.last_year
        return super().show_settings(session) | {self.last_year: "" if year is None else str(year)}

    def extra_tables(self, session: Session) -> dict[str, pd.DataFrame]:
        slices = enumerate(zip(session.heights_mm, session.results, strict=True), 1)
        rows = [
            {"slice": n, "height_mm": mm, **stem_profile(rings.table)} for n, (mm, rings) in slices
        ]
        return {"by_height": pd.DataFrame(rows)} if len(rows) > 1 else {}

    def extra_lines(self, session: Session) -> list[np.ndarray]:
        rings: Rings = session.result
        if rings.pith_xy is None:
            return []
        spokes = map(rings.radius_at, session.bearings_deg)
        return [
            np.array([rings.pith_xy, rings.boundaries[-1, rays[len(rays) // 2]]]) for rays in spokes
        ]

    def other_click(self, session: Session, tool: str, xy: np.ndarray) -> None:
        if tool == PATH:
            session.clicks.append(xy)
            return
        if session.result.pith_xy is None:
            raise WoodsegError("a radius needs the rings of a whole disc")
        x, y = xy - session.result.pith_xy
        bearing = round(np.degrees(np.arctan2(x, -y))) % 360
        # A click on a radius takes it away again.
        others = [old for old in session.bearings_deg if abs((old - bearing + 180) % 360 - 180) > 3]
        session.bearings_deg = [*others, bearing] if others == session.bearings_deg else others

    def finish_points(self, session: Session, model: str) -> None:
        self._trace_along(session, model, np.array(session.clicks))

    def _reverse(self, session: Session, model: str) -> None:
        if not session.result.maps:  # imported, so the boundaries are someone's own work
            session.push(edit.swap_ends(session.result))
        elif isinstance(rays := session.result.rays, Transect):
            self._trace_along(session, model, rays.path_xy[::-1])

    def _trace_along(self, session: Session, model: str, path_xy: np.ndarray) -> None:
        old = session.result
        rings = self.service.detect(
            "rings", old.image, model, path=path_xy, last_year=old.last_year
        )
        session.push(rings.edited(f"trace along {path_xy.round().astype(int).tolist()}"))

    def _date(self, session: Session, text: str) -> None:
        year = parse_year(text) if text.strip() else None
        if year != session.result.last_year:
            session.change_every_slice(lambda rings: replace(rings, last_year=year))

    def _look_at_doubtful(self, session: Session) -> None:
        rings: Rings = session.result
        if (doubtful := np.flatnonzero(rings.doubtful)).size:
            index = session.last_doubtful = int(
                next(iter(doubtful[doubtful > session.last_doubtful]), doubtful[0])
            )
            seen = rings.boundaries[index][rings.in_frame[index] | ~rings.in_frame[index].any()]
            session.centre_xy, session.zoom = seen[len(seen) // 2], max(session.zoom, 4)
