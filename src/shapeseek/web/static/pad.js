// The sketch pad.

export function sketchPad(dialog, onSearch) {
  const canvas = dialog.querySelector("canvas");
  const context = canvas.getContext("2d");
  const searchButton = dialog.querySelector("#pad-search");
  const strokes = [];

  function draw() {
    Object.assign(context, { fillStyle: "white", lineWidth: 6, lineCap: "round", lineJoin: "round" });
    context.fillRect(0, 0, canvas.width, canvas.height);
    for (const stroke of strokes) {
      context.beginPath();
      for (const point of [stroke[0], ...stroke]) context.lineTo(...point);
      context.stroke();
    }
    searchButton.disabled = !strokes.length;
  }

  function extend(event) {
    const scale = canvas.width / canvas.clientWidth;
    strokes.at(-1).push([event.offsetX * scale, event.offsetY * scale]);
    draw();
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    strokes.push([]);
    extend(event);
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && extend(event);
  dialog.querySelector("#pad-undo").onclick = () => draw(strokes.pop());
  dialog.querySelector("#pad-clear").onclick = () => draw(strokes.splice(0));
  searchButton.onclick = () => {
    dialog.close();
    canvas.toBlob((image) => onSearch(new File([image], "sketch.png")));
  };
  draw();
}
