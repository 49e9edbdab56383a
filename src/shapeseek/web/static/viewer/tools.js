// The viewer's buttons.

import { button, el } from "../base/dom.js";

const AXES = ["X", "Y", "Z"];

/** They change `settings` and call `redraw`. Call the result's `update` when the scene has changed. */
export function toolsFor(settings, camera, redraw) {
  const updates = [];

  function toggle(text, isOn, turn) {
    const element = button(text, () => {
      turn();
      updates.forEach((update) => update());
      redraw();
    });
    if (isOn) updates.push(() => (element.ariaPressed = String(isOn())));
    return element;
  }

  const group = (label, ...buttons) => el("div", { class: "choices", role: "group", "aria-label": label }, buttons);
  const flag = (text, name) => toggle(text, () => settings[name], () => (settings[name] = !settings[name]));
  const layoutOf = (text, overlay) => toggle(text, () => settings.overlay === overlay, () => (settings.overlay = overlay));
  /** It takes away the half that faces the camera. */
  const cutAlong = (axis) => (settings.section = { axis, at: settings.section?.at ?? 0, side: Math.sign(camera.axes[2][axis]) || 1 });

  const layout = group("Layout", layoutOf("Side by side", false), layoutOf("Overlaid", true));
  const gaps = flag("Gaps", "gaps");
  const section = toggle("Section", () => Boolean(settings.section), () => (settings.section ? (settings.section = null) : cutAlong(0)));
  const slider = el("input", { type: "range", min: -1, max: 1, step: 0.004, "aria-label": "Where the section cuts" });
  slider.oninput = () => {
    settings.section.at = slider.valueAsNumber;
    redraw();
  };
  const cutting = el(
    "div",
    { class: "cutting" },
    group("Axis", AXES.map((name, axis) => toggle(name, () => settings.section?.axis === axis, () => cutAlong(axis)))),
    slider,
    toggle("Flip", null, () => (settings.section.side *= -1)),
  );
  updates.push(() => {
    cutting.hidden = !settings.section;
    slider.value = settings.section?.at ?? 0;
  });

  return {
    element: el("div", { class: "viewer-tools" }, layout, group("Show", flag("Dimensions", "dimensions"), gaps, section), cutting, toggle("Reset view", null, () => camera.reset())),
    update({ aligned, spots }) {
      layout.hidden = !aligned;
      gaps.hidden = !spots.length;
      updates.forEach((update) => update());
    },
  };
}
