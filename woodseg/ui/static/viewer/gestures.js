// The mouse, fingers and keys in the picture. They move the camera, or are passed to the tools.

import { apart, between } from "./geometry.js";

const CLICK_SLOP_PX = { mouse: 4, pen: 6, touch: 10 };
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export function gestures(viewer, bench) {
  const { element } = viewer,
    down = new Map();
  let press = null; // {start, mode}, where the mode is "click", "drag" or "pan"

  function pointer(event) {
    const { left, top } = element.getBoundingClientRect();
    return {
      at: [event.clientX - left, event.clientY - top],
      shift: event.shiftKey,
      kind: event.pointerType,
    };
  }

  element.onpointerdown = (event) => {
    if (!bench.view) return;
    const now = pointer(event);
    element.setPointerCapture(event.pointerId);
    down.set(event.pointerId, now.at);
    press = { start: now, mode: down.size === 1 && event.button === 0 ? "click" : "pan" };
    if (down.size > 1) bench.tools.lift();
  };

  element.onpointermove = (event) => {
    const now = pointer(event),
      before = down.get(event.pointerId);
    if (!before) return bench.tools.hover(now);
    if (press.mode === "click") {
      if (apart(now.at, press.start.at) < (CLICK_SLOP_PX[now.kind] ?? 4)) return;
      press.mode = bench.tools.pickUp(press.start) ? "drag" : "pan";
    }
    down.set(event.pointerId, now.at);
    if (press.mode === "drag") return bench.tools.hover(now);
    bench.tools.lift();
    const other = [...down].find(([id]) => id !== event.pointerId)?.[1];
    viewer.move((camera) => {
      camera.panBy(now.at.map((at, axis) => (at - before[axis]) / (other ? 2 : 1)));
      if (other)
        camera.zoomBy(
          apart(now.at, other) / (apart(before, other) || 1),
          between(now.at, other, 0.5),
        );
    });
  };

  element.onpointerup = (event) => {
    if (!down.delete(event.pointerId)) return;
    if (press.mode === "click") bench.tools.click(press.start);
    if (press.mode === "drag") bench.tools.putDown(pointer(event));
    if (event.pointerType === "touch") bench.tools.lift();
  };
  element.onpointercancel = (event) => (down.delete(event.pointerId), bench.tools.lift());
  element.onpointerleave = element.onblur = () => down.size || bench.tools.lift();
  element.oncontextmenu = (event) => event.preventDefault();

  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const [x, y] = [event.deltaX, event.deltaY].map(
        (delta) => delta * (event.deltaMode ? 30 : 1),
      );
      // A trackpad's pinch comes as a wheel with Ctrl, in small steps.
      const factor = Math.exp(-Math.min(Math.max(y * (event.ctrlKey ? 5 : 1), -200), 200) / 400);
      viewer.move((camera) =>
        Math.abs(x) > Math.abs(y)
          ? camera.panBy([-x, 0])
          : camera.zoomBy(factor, pointer(event).at),
      );
    },
    { passive: false },
  );

  element.onkeydown = (event) => {
    const { tools } = bench,
      crosshair = { at: viewer.camera.screen.map((side) => side / 2), kind: "keys" };
    if (!bench.view || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in ARROWS) {
      viewer.move((camera) =>
        camera.panBy(
          ARROWS[event.key].map((way) => way * (event.shiftKey ? 60 : event.repeat ? 8 : 3)),
        ),
      );
      tools.hover(crosshair);
    } else if (event.key === " " || event.key === "Enter") {
      if (tools.held) tools.putDown(crosshair);
      else if (event.key === " ")
        tools.pickUp({ ...crosshair, shift: event.shiftKey }) || tools.hover(crosshair);
      else if (tools.pointer?.kind === "keys") tools.click(crosshair);
      else tools.finish() || tools.hover(crosshair);
    } else return;
    event.preventDefault();
  };
}
