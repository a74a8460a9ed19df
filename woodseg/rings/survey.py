"""A first look at the whole image: where the wood is, and at what size to read its rings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from woodseg.maps import Maps, Window
from woodseg.rings.pith import find_pith
from woodseg.rings.rays import Fan

# Takes a window, the pith if known, and the wood's brightness if known.
Look = Callable[[Window, np.ndarray | None, float | None], Maps]

SCENE_PX = 224
SLENDER_ASPECT, CORE_SCENE_PX = 3.5, 44  # the width at which a long image is first seen
SMALLEST_WOOD_PX = 150  # area in the scene
PATCH_PX = 128
NARROW_RING_PX = 10.0  # what the narrower rings are brought to
NARROW_PERCENTILE = 20
MOST_ZOOM = 2.2
FAR_ZOOM = 0.55
FAR_RING_PX = (6, 13)
FAR_MOST = 0.6


@dataclass(frozen=True, eq=False)
class Survey:
    scene: Maps
    wood: np.ndarray  # a mask over `scene` of the one piece of wood to measure
    pith_xy: np.ndarray  # where the rings seem to spread from, if anywhere
    brightness: float

    def box(self, margin: float) -> np.ndarray:
        return _box(self.scene.window, self.wood, margin)

    def reach_px(self, rays: Fan) -> np.ndarray:
        """How far the wood goes along each ray."""
        distances_px = np.linspace(0, np.linalg.norm(np.ptp(self.box(0), axis=0)), 2 * SCENE_PX)
        piece = Maps(self.scene.window, {"wood": self.wood * np.uint8(255)})
        [wood] = piece.sample(("wood",), rays.points(distances_px[None]))
        return distances_px[np.argmax(np.cumsum(wood - 0.4, axis=1), axis=1)]

    @cached_property
    def _share_round_pith(self) -> float:
        """In what share of the directions from the pith there is wood whose rings face away."""
        rays = Fan(self.pith_xy, 72)
        reach_px = self.reach_px(rays)
        halfway_px = reach_px[:, None] * np.linspace(0.2, 0.8, 7)
        x, y = self.scene.sample(("outward_x", "outward_y"), rays.points(halfway_px))
        facing = (np.stack([x, y], 2) * rays.directions(halfway_px)).sum(2).mean(1)
        return float(np.mean((reach_px > 0.16 * reach_px.max()) & (facing > 0)))

    @property
    def is_disc(self) -> bool:
        return self._share_round_pith > 0.85

    @property
    def is_half_disc(self) -> bool:
        return 0.45 < self._share_round_pith <= 0.85 and self.wood.mean() < 0.9


def survey(pixels: np.ndarray, look: Look) -> Survey | None:
    """Find the largest piece of wood, or None if there is none."""
    box = None
    for _ in range(2):
        full = Window.over(pixels.shape, 1, box)
        sides = full.width, full.height
        slender = max(sides) > SLENDER_ASPECT * min(sides)
        zoom = CORE_SCENE_PX / min(sides) if slender else SCENE_PX / np.sqrt(np.prod(sides))
        window = Window.over(pixels.shape, min(zoom, MOST_ZOOM), box)
        scene = look(window, None, None)
        wood = _largest_piece(scene["wood"] > 0.5)
        if wood.sum() < SMALLEST_WOOD_PX:
            return None
        if wood.mean() > 0.35:
            break
        box = _box(window, wood, 0.2)  # small in the frame: look again from nearer
    brightness = float(np.mean(cv2.mean(window.cut(pixels), wood.view(np.uint8))[:3]))
    return Survey(scene, wood, find_pith(scene, wood, reach_px=20), brightness)


def _largest_piece(mask: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    piece = np.zeros(mask.shape, np.uint8)
    if outlines:
        cv2.drawContours(piece, [max(outlines, key=cv2.contourArea)], 0, 1, cv2.FILLED)
    return piece.view(bool)


def _box(window: Window, mask: np.ndarray, margin: float) -> np.ndarray:
    """The box round a mask in image pixels, grown by a share of its longer side."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    corners = np.array([[left, top], [left + width, top + height]]) - 0.5
    return window.to_image(corners + margin * max(width, height) * np.array([[-1], [1]]))


def read_rings(
    shape: tuple[int, ...],
    look: Look,
    zoom: float,
    box: np.ndarray,
    pith_xy: np.ndarray,
    brightness: float,
) -> Maps:
    """Maps at the working zoom, but with the wider rings read from further off.

    There, saw marks and false rings are smaller, and more of a ring's neighbours are in sight.
    """
    near, far = (
        look(Window.over(shape, zoom * share, box), pith_xy, brightness) for share in (1, FAR_ZOOM)
    )
    size = (near.window.width, near.window.height)
    log_width = cv2.blur(far["log_width_px"], (15, 15))
    trust = (
        np.clip(
            (log_width - np.log(FAR_RING_PX[0])) / np.log(FAR_RING_PX[1] / FAR_RING_PX[0]), 0, 1
        )
        * FAR_MOST
    )
    trust = cv2.resize(trust.astype(np.float32), size)
    for name in ("boundary", "latewood", "wood"):
        enlarged = cv2.resize(far.planes[name], size, interpolation=cv2.INTER_CUBIC)
        weight = np.full_like(trust, 0.5) if name == "wood" else trust
        near.planes[name][:] = cv2.blendLinear(near.planes[name], enlarged, 1 - weight, weight)
    near.planes["background"][:] = 255 - near.planes["boundary"]
    return near


def working_zoom(
    shape: tuple[int, ...],
    look: Look,
    centres: np.ndarray,
    pith_xy: np.ndarray | None,
    brightness: float,
    size_px: float,
) -> float:
    """The zoom at which the narrower rings are just well resolved, judged from a few patches.

    The search starts with wood that is `size_px` across shown at 1,000 pixels.
    """
    zoom = min(1000 / size_px, MOST_ZOOM)
    least = min(zoom / (2 if pith_xy is not None else 6), MOST_ZOOM)
    for _ in range(4):
        widths = []
        for centre in centres:
            box = centre + PATCH_PX / 2 / zoom * np.array([[-1], [1]])
            patch = look(Window.over(shape, zoom, box), pith_xy, brightness)
            widths.append(patch["log_width_px"][patch["wood"] > 0.5])
        log_widths = np.concatenate(widths)
        if not log_widths.size:
            break
        change = NARROW_RING_PX / np.exp(np.percentile(log_widths, NARROW_PERCENTILE))
        before, zoom = zoom, float(np.clip(zoom * change, least, MOST_ZOOM))
        if 0.55 < zoom / before < 1.5:
            break
    return zoom
