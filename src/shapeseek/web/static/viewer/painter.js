// All that speaks to WebGL.

import { EDGES, SURFACE } from "./shaders.js";

const NO_PLANE = [0, 0, 0, -1];
// A depth from 0 to 1 spans this many radii.
const DEPTH_RANGE = 3;

export class Painter {
  /** Null if the browser has no WebGL 2. */
  static on(canvas) {
    const gl = canvas.getContext("webgl2", { antialias: false, depth: false });
    const painter = gl && new Painter(gl);
    return painter?.surface && painter.edges ? painter : null;
  }

  constructor(gl) {
    this.gl = gl;
    [this.surface, this.edges] = [SURFACE, EDGES].map((sources) => programOf(gl, sources));
    this.frame = gl.createFramebuffer();
    this.textures = [gl.createTexture(), gl.createTexture()];
    this.cap = { places: new Float32Array(12), indices: new Uint32Array([0, 1, 2, 2, 1, 3]) };
    this.uploaded = new Map();
  }

  /** Browsers allow a page only a few contexts. */
  close() {
    this.gl.getExtension("WEBGL_lose_context")?.loseContext();
  }

  /** Free every patch but these. */
  keepOnly(patches) {
    for (const [patch, { array, buffers }] of this.uploaded) {
      if (patches.includes(patch)) continue;
      buffers.forEach((buffer) => this.gl.deleteBuffer(buffer));
      this.gl.deleteVertexArray(array);
      this.uploaded.delete(patch);
    }
  }

  /** `density` is the canvas's pixels to one of the page's. Each pane has its box, the camera's `rows` and `axes`,
   *  `solid` and `glassy` patches, and perhaps a `section`. */
  paint(panes, width, height, density) {
    const { gl } = this;
    this.#resize(Math.round(width * density), Math.round(height * density));
    const viewport = (pane) => gl.viewport(...[pane.x, height - pane.y - pane.height, pane.width, pane.height].map((each) => Math.round(each * density)));
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.frame);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    gl.useProgram(this.surface.program);
    for (const pane of panes) {
      viewport(pane);
      this.#paintSurfaces(pane, density);
    }
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.bindVertexArray(null);
    gl.useProgram(this.edges.program);
    gl.uniform1i(this.edges.at("depths"), 1);
    for (const pane of panes) {
      viewport(pane);
      const pixelsARadius = Math.hypot(...pane.rows[0].slice(0, 3)) * Math.hypot(...pane.half) * density;
      gl.uniform1f(this.edges.at("pixelsADepth"), DEPTH_RANGE * pixelsARadius);
      gl.drawArrays(gl.TRIANGLES, 0, 3);
    }
  }

  #paintSurfaces({ rows, axes, half, width, height, solid, glassy, section }, density) {
    const { gl, surface: { at } } = this;
    gl.uniform4fv(at("rows"), rows.flat());
    gl.uniformMatrix3fv(at("axes"), false, axes.flat());
    gl.uniform2f(at("halfPane"), width / 2, height / 2);
    gl.uniform1f(at("radius"), Math.hypot(...half));
    gl.uniform4fv(at("plane"), section?.plane ?? NO_PLANE);
    gl.enable(gl.DEPTH_TEST);
    for (const patch of solid) this.#draw(patch, [...patch.colour, 1]);
    if (section) this.#paintCaps(section, density);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.depthMask(false);
    for (const { patch, opacity } of glassy) this.#draw(patch, [...patch.colour, opacity]);
    gl.depthMask(true);
    gl.disable(gl.BLEND);
    gl.disable(gl.DEPTH_TEST);
  }

  /** A ray meets what is left of a closed body an odd number of times where the plane cuts through it. Each
   *  body counts that in a bit of the stencil, and each pattern of bits has a colour. */
  #paintCaps({ plane, corners, bodies, colours }, density) {
    const { gl, surface: { at } } = this;
    gl.enable(gl.STENCIL_TEST);
    gl.disable(gl.DEPTH_TEST);
    gl.colorMask(false, false, false, false);
    gl.stencilFunc(gl.ALWAYS, 0, 0);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.INVERT);
    bodies.forEach((body, number) => {
      gl.stencilMask(1 << number);
      for (const patch of body.patches) this.#draw(patch, [0, 0, 0, 0]);
    });
    gl.stencilMask(255);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.KEEP);
    gl.colorMask(true, true, true, true);
    gl.enable(gl.DEPTH_TEST);
    gl.uniform4fv(at("plane"), NO_PLANE);
    gl.uniform1f(at("hatching"), 9 * density);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#upload(this.cap).buffers[0]);
    gl.bufferSubData(gl.ARRAY_BUFFER, 0, new Float32Array(corners.flat()));
    for (const [bits, colour] of colours) {
      gl.stencilFunc(gl.EQUAL, bits, 255);
      this.#draw(this.cap, [...colour, 1]);
    }
    gl.uniform1f(at("hatching"), 0);
    gl.uniform4fv(at("plane"), plane);
    gl.disable(gl.STENCIL_TEST);
  }

  #draw(patch, colour) {
    const { gl } = this;
    gl.bindVertexArray(this.#upload(patch).array);
    gl.vertexAttrib4f(1, 1, 1, 1, 1);
    gl.uniform4fv(this.surface.at("colour"), colour);
    gl.drawElements(gl.TRIANGLES, patch.indices.length, gl.UNSIGNED_INT, 0);
  }

  #upload(patch) {
    if (this.uploaded.has(patch)) return this.uploaded.get(patch);
    const { gl } = this;
    const [array, buffers] = [gl.createVertexArray(), []];
    const send = (target, data) => {
      buffers.push(gl.createBuffer());
      gl.bindBuffer(target, buffers.at(-1));
      gl.bufferData(target, data, gl.STATIC_DRAW);
    };
    gl.bindVertexArray(array);
    send(gl.ARRAY_BUFFER, patch.places);
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    if (patch.colours) {
      send(gl.ARRAY_BUFFER, patch.colours);
      gl.enableVertexAttribArray(1);
      gl.vertexAttribPointer(1, 4, gl.UNSIGNED_BYTE, true, 0, 0);
    }
    send(gl.ELEMENT_ARRAY_BUFFER, patch.indices);
    return this.uploaded.set(patch, { array, buffers }).get(patch);
  }

  #resize(width, height) {
    const { gl } = this;
    if (this.size === `${width} ${height}`) return;
    this.size = `${width} ${height}`;
    Object.assign(gl.canvas, { width, height });
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.frame);
    const layouts = [
      [gl.COLOR_ATTACHMENT0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE],
      [gl.DEPTH_STENCIL_ATTACHMENT, gl.DEPTH24_STENCIL8, gl.DEPTH_STENCIL, gl.UNSIGNED_INT_24_8],
    ];
    layouts.forEach(([attachment, storage, format, type], unit) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, this.textures[unit]);
      gl.texImage2D(gl.TEXTURE_2D, 0, storage, width, height, 0, format, type, null);
      for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, this.textures[unit], 0);
    });
  }
}

/** Null if the driver cannot build it. */
function programOf(gl, sources) {
  const program = gl.createProgram();
  [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((kind, place) => {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, sources[place]);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  });
  gl.linkProgram(program);
  const places = {};
  const at = (name) => (places[name] ??= gl.getUniformLocation(program, name));
  return gl.getProgramParameter(program, gl.LINK_STATUS) ? { program, at } : null;
}
