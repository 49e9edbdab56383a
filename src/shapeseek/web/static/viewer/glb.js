// Reads the GLB files that shapeseek writes, and no others. Their vertices are in millimetres, with +Z up.

const KINDS = { 5126: Float32Array, 5125: Uint32Array, 5121: Uint8Array };

/** Bodies, each with its measures and its patches of one material; and the spots of the largest changes. */
export function sceneIn(buffer) {
  const textLength = new DataView(buffer).getUint32(12, true);
  const gltf = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 20, textLength)));

  function array(number) {
    if (number === undefined) return null;
    const { bufferView, componentType } = gltf.accessors[number];
    const { byteOffset, byteLength } = gltf.bufferViews[bufferView];
    const Kind = KINDS[componentType];
    return new Kind(buffer, 28 + textLength + byteOffset, byteLength / Kind.BYTES_PER_ELEMENT);
  }

  const patch = ({ attributes, indices, material }) => ({
    kind: gltf.materials[material].name,
    colour: gltf.materials[material].pbrMetallicRoughness.baseColorFactor.slice(0, 3),
    places: array(attributes.POSITION),
    colours: array(attributes.COLOR_0),
    indices: array(indices),
  });
  const bodies = gltf.meshes.map((mesh) => ({ ...mesh.extras, patches: mesh.primitives.map(patch) }));
  return { bodies, spots: gltf.scenes[0].extras.spots ?? [] };
}
