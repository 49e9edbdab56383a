// The two programs: one lights the surfaces, and one then draws lines along their edges.

export const SURFACE = [
  `#version 300 es
  layout(location = 0) in vec3 place;
  layout(location = 1) in vec4 paint;
  uniform vec4 rows[3], plane;
  uniform vec2 halfPane;
  uniform mat3 axes;
  uniform float radius;
  out vec3 seen, tint;
  out float beyond;
  void main() {
    vec4 point = vec4(place, 1);
    seen = place * axes / radius;
    tint = paint.rgb;
    beyond = dot(plane, point);
    gl_Position = vec4(vec2(dot(rows[0], point), dot(rows[1], point)) / halfPane, -dot(rows[2], point) / 1.5, 1);
  }`,
  `#version 300 es
  precision highp float;
  in vec3 seen, tint;
  in float beyond;
  uniform vec4 colour;
  uniform float hatching;
  out vec4 result;
  void main() {
    // From the neighbouring pixels, so it faces the eye however the file winds its faces.
    vec3 normal = normalize(cross(normalize(dFdx(seen)), normalize(dFdy(seen))));
    if (beyond > 0.0) discard;
    float light = 0.42 + 0.5 * max(dot(normal, vec3(-0.22, 0.58, 0.78)), 0.0) + 0.2 * normal.z + 0.09 * seen.z;
    if (hatching > 0.0) light = mod(gl_FragCoord.x + gl_FragCoord.y, hatching) < hatching / 6.0 ? 0.62 : 0.9;
    result = vec4(pow(colour.rgb * tint, vec3(1.0 / 2.2)) * light, 1) * colour.a;
  }`,
];

// Depth is linear under an orthographic camera, so its second difference is nil but at steps and creases.
export const EDGES = [
  `#version 300 es
  void main() {
    gl_Position = vec4(vec2(gl_VertexID % 2, gl_VertexID / 2) * 4.0 - 1.0, 0, 1);
  }`,
  `#version 300 es
  precision highp float;
  uniform highp sampler2D colours, depths;
  uniform float pixelsADepth;
  out vec4 result;
  float depthAt(int across, int up) {
    ivec2 pixel = clamp(ivec2(gl_FragCoord.xy) + ivec2(across, up), ivec2(0), textureSize(depths, 0) - 1);
    return texelFetch(depths, pixel, 0).r * pixelsADepth;
  }
  float bend(float before, float here, float after) {
    return abs(atan(after - here) - atan(here - before));
  }
  void main() {
    result = texelFetch(colours, ivec2(gl_FragCoord.xy), 0);
    if (result.a < 0.99) return;
    float here = depthAt(0, 0);
    float sharpest = max(bend(depthAt(-1, 0), here, depthAt(1, 0)), bend(depthAt(0, -1), here, depthAt(0, 1)));
    result.rgb *= 1.0 - 0.45 * smoothstep(0.3, 0.9, sharpest);
  }`,
];
