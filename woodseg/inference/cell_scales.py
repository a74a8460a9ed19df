"""Running the network over a micrograph, at sizes that suit its cells."""

import cv2
import numpy as np

from woodseg.inference.predictor import Predictor
from woodseg.maps import Maps, Window

PATCH_PX = 160
LEAST_WOOD_SHARE = 0.04
MOST_ZOOM = 2.0
FAR_ZOOM = 0.45
SEEN_FROM_AFAR = ("wood", "bark", "pith", "boundary", "past_boundary", "radial_cos2", "radial_sin2")


def measure_pitch(pixels: np.ndarray, predict: Predictor) -> tuple[float, float] | None:
    """The spacing of the radial files in image pixels and the zoom to work at; None if no wood.

    Starts at full size and zooms out: too close a view says so, whereas from too far away vessels
    can pass for fibres.
    """
    zoom, best, scales_px = 1.0, None, predict.config.working_scale_px
    hardwood_px, conifer_px = scales_px["hardwood_pitch"], scales_px["conifer_pitch"]
    for _ in range(6):
        patches = predict(pixels, _patches(pixels.shape, zoom), None, None)
        wood = np.concatenate([(patch["wood"] > 0.5).ravel() for patch in patches])
        if wood.mean() < LEAST_WOOD_SHARE:
            if best or max(pixels.shape) * zoom < 4 * PATCH_PX:
                break
            zoom /= 2.5
            continue
        seen = [(patch, patch["wood"] > 0.5) for patch in patches]
        log_pitch, lumina, vessels = np.transpose(
            [
                (
                    np.median(patch["log_pitch_px"][at]),
                    patch["fibre"][at].sum(),
                    (patch["vessel"][at] > 0.5).sum(),
                )
                for patch, at in seen
                if at.any()
            ]
        )
        # By number and not by area, or the wide cells of a pith would set the scale.
        cells = (lumina + 1) * np.exp(-2 * log_pitch)
        pitch_px = float(np.exp(np.average(log_pitch, weights=cells)))
        hardwood = min(vessels.sum() / wood.sum() / 0.04, 1)
        wanted_px = conifer_px + hardwood * (hardwood_px - conifer_px)
        best = pitch_px / zoom, float(min(zoom * wanted_px / pitch_px, MOST_ZOOM))
        if 0.75 < best[1] / zoom < 1.33:
            break
        zoom = best[1]
    return best


def cell_maps(pixels: np.ndarray, predict: Predictor, window: Window, brightness: float) -> Maps:
    """Maps at the working zoom, corrected by a look from further off.

    Close up, the middle of a wide vessel looks like empty slide, and bark like wood.
    """
    near, far = predict(pixels, [window, window.zoomed(FAR_ZOOM)], None, brightness)
    planes, size = near.planes, (near.window.width, near.window.height)
    inside = cv2.resize(cv2.erode(far.planes["vessel"], np.ones((5, 5), np.uint8)), size)
    # Thin walls between vessels are lost from afar, so they are kept.
    thin_walls = cv2.morphologyEx(planes["background"], cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8))
    filled = cv2.subtract(planes["background"], np.maximum(thin_walls, 255 - inside))
    planes["background"] -= filled
    planes["vessel"][:] = cv2.add(planes["vessel"], filled)
    for name in SEEN_FROM_AFAR:
        planes[name][:] = cv2.addWeighted(
            planes[name], 0.5, cv2.resize(far.planes[name], size), 0.5, 0
        )
    np.maximum(planes["wood"], inside, out=planes["wood"])
    planes["brightness"] = cv2.resize(
        cv2.cvtColor(far.window.cut(pixels), cv2.COLOR_RGB2GRAY), size
    )
    return near


def _patches(shape: tuple[int, ...], zoom: float) -> list[Window]:
    """Up to nine windows spread over the image."""
    counts = np.clip(np.array(shape[1::-1]) * zoom // PATCH_PX, 1, 3).astype(int)
    centres = (np.argwhere(np.ones(counts)) + 0.5) * shape[1::-1] / counts
    return [Window.patch(shape, zoom, centre, PATCH_PX) for centre in centres]
