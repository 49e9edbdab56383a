// The sketch pad.

export function sketchPad(dialog, onSearch) {
  const canvas = dialog.querySelector("canvas");
  const context = canvas.getContext("2d");
  const [undo, clear, search] = ["undo", "clear", "search"].map((name) => dialog.querySelector(`#pad-${name}`));
  /** Each state is a list of strokes, so that clearing can be undone too. */
  const states = [[]];
  /** Each finger draws a stroke of its own. */
  const strokeOf = new Map();

  function draw() {
    Object.assign(context, { fillStyle: "white", lineWidth: 6, lineCap: "round", lineJoin: "round" });
    context.fillRect(0, 0, canvas.width, canvas.height);
    for (const stroke of states.at(-1)) {
      context.beginPath();
      for (const point of [stroke[0], ...stroke]) context.lineTo(...point);
      context.stroke();
    }
    search.disabled = clear.disabled = !states.at(-1).length;
    undo.disabled = states.length === 1;
  }

  function extend(event) {
    const { x, y, width } = canvas.getBoundingClientRect();
    const scale = canvas.width / width;
    strokeOf.get(event.pointerId).push([(event.clientX - x) * scale, (event.clientY - y) * scale]);
    draw();
  }

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    strokeOf.set(event.pointerId, []);
    states.push([...states.at(-1), strokeOf.get(event.pointerId)]);
    extend(event);
  };
  canvas.onpointermove = (event) => strokeOf.has(event.pointerId) && extend(event);
  canvas.onpointerup = canvas.onpointercancel = (event) => strokeOf.delete(event.pointerId);
  undo.onclick = () => {
    states.pop();
    draw();
  };
  clear.onclick = () => {
    states.push([]);
    draw();
  };
  search.onclick = () => {
    dialog.close();
    canvas.toBlob((image) => onSearch(new File([image], "sketch.png")));
  };
  draw();
}
